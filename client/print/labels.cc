#include "client/print/labels.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "lib/base/text.h"
#include "lib/rpc/names.h"
#include "re2/re2.h"

namespace benchlane::client {

std::string FormatParams(const Params& params) {
  return absl::StrJoin(params, " ", [](std::string* out, const v1::Param& param) {
    const bool plain = !param.value().empty() && param.value().find(' ') == std::string::npos;
    const std::string value = Shorten(param.value(), 60);
    absl::StrAppend(out, param.name(), "=", plain ? value : "\"" + value + "\"");
  });
}

std::string NameCase(int64_t number, const Params& params) {
  return absl::StrCat("case ", number, params.empty() ? "" : " (" + FormatParams(params) + ")");
}

std::string NameRunKind(const v1::Run& run) {
  return absl::StrCat(rpc::NameOf(run.kind()), " ",
                      run.stage().empty() ? absl::StrCat(run.repeat() + 1) : run.stage(),
                      run.variant().empty() ? "" : " (" + run.variant() + ")");
}

std::string FormatDevices(const std::string& model, int count) {
  return model.empty() ? Count(count, "device") : absl::StrCat(count, " x ", model);
}

std::string FormatLane(const std::string& agent, const Devices& devices, int nodes) {
  if (devices.empty()) return agent;
  return absl::StrCat(agent, " ", devices[0].vendor(), ":",
                      absl::StrJoin(devices, ",",
                                    [](std::string* out, const v1::Device& device) {
                                      absl::StrAppend(out, device.index());
                                    }),
                      nodes > 1 ? " and " + Count(nodes - 1, "more node") : "");
}

std::string DescribeLoss(const v1::Attempt& attempt) {
  return attempt.set_aside() ? "was " + attempt.reason() : "was lost: " + attempt.reason();
}

std::string DescribeContention(const v1::Contention& met) {
  std::vector<std::string> parts;
  if (met.has_others_cpus()) {
    parts.push_back(absl::StrFormat("other processes kept %.1f of its %s busy", met.others_cpus(),
                                    Count(met.cpu_count(), "CPU")));
  }
  if (met.steal_pct() >= 0.05) {
    parts.push_back(absl::StrFormat("a hypervisor took %.1f%% of their time", met.steal_pct()));
  }
  return absl::StrJoin(parts, ", and ");
}

std::string FormatCommit(const std::string& commit, bool dirty) {
  return commit.empty() ? "" : commit.substr(0, 8) + (dirty ? "+dirty" : "");
}

std::string SummariseJob(const v1::Job& job) {
  if (job.origin_kind() == v1::ORIGIN_IMPORT) {
    return absl::StrCat("job ", job.id(), " (", job.name(), ") is an import, which ",
                        job.finished_at_ms() == 0 ? "has not ended" : "has no runs");
  }
  const bool ended = job.finished_at_ms() != 0;
  std::string text =
      absl::StrCat("job ", job.id(), " (", job.name(), ") ", ended ? "" : "is ",
                   job.cancelling() && !ended ? "being cancelled" : rpc::NameOf(job.state()));
  if (job.cases() == 1) return text;
  absl::StrAppend(&text, ": ", job.cases_succeeded(), " of ", job.cases(), " cases succeeded");
  if (job.cases_failed() > 0) absl::StrAppend(&text, ", ", job.cases_failed(), " failed");
  if (job.cases_cancelled() > 0) absl::StrAppend(&text, ", ", job.cases_cancelled(), " cancelled");
  return text;
}

std::string FormatTime(int64_t ms) {
  if (ms == 0) return "";
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixMillis(ms), absl::LocalTimeZone());
}

std::string FormatElapsed(int64_t from_ms, int64_t to_ms) {
  if (from_ms == 0 || to_ms < from_ms) return "";
  return FormatSpan(absl::Milliseconds(to_ms - from_ms));
}

std::vector<std::string> LastLines(const std::string& tail, size_t count) {
  static const LazyRE2 kEscapes = {R"(\x1b\[[0-?]*[ -/]*[@-~]|\x00)"};
  std::string text = ToUtf8(tail);
  RE2::GlobalReplace(&text, *kEscapes, "");
  std::vector<std::string> lines;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    line.remove_prefix(line.rfind('\r') + 1);  // With no carriage return this is 0.
    if (!line.empty()) lines.push_back(Shorten(absl::StrReplaceAll(line, {{"\t", "    "}}), 400));
  }
  if (lines.size() > count) lines.erase(lines.begin(), lines.end() - count);
  return lines;
}

const v1::Attempt& LastAttempt(const v1::Run& run) {
  return run.attempts().empty() ? v1::Attempt::default_instance() : *run.attempts().rbegin();
}

const v1::Task& FirstTask(const v1::Attempt& attempt) {
  return attempt.tasks().empty() ? v1::Task::default_instance() : attempt.tasks(0);
}

}  // namespace benchlane::client
