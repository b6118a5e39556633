#include "client/view/words.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "lib/base/text.h"
#include "lib/format/devices.h"
#include "lib/rpc/names.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

Json DevicesJson(const Devices& devices) {
  Json list = Json::array();
  for (const v1::Device& device : devices) list.push_back(DeviceJson(device));
  return list;
}

Json ContentionJson(const v1::Task& task) {
  if (!task.has_contention()) return nullptr;
  const v1::Contention& met = task.contention();
  return {{"cpus", met.cpus()},
          {"pinned", met.pinned()},
          {"others_cpus", met.has_others_cpus() ? JsonNumber(met.others_cpus()) : Json()},
          {"steal_pct", met.has_steal_pct() ? JsonNumber(met.steal_pct()) : Json()}};
}

Json TaskJson(const v1::Task& task) {
  return {{"agent", task.agent()},
          {"host", task.host().hostname()},
          {"cpu", task.host().cpu()},
          {"kernel", task.host().kernel()},
          {"devices", DevicesJson(task.devices())},
          {"contention", ContentionJson(task)}};
}

Json AttemptJson(const v1::Attempt& attempt) {
  Json record = {{"number", attempt.number()},
                 {"state", rpc::NameOf(attempt.state())},
                 {"reason", TextJson(attempt.reason())},
                 {"disturbances", TextsJson(attempt.disturbances())}};
  record.update(TaskJson(FirstTask(attempt)));
  record["started_at"] = TimeJson(attempt.started_at_ms());
  record["finished_at"] = TimeJson(attempt.finished_at_ms());
  record["nodes"] = Json::array();
  for (const v1::Task& task : attempt.tasks()) {
    Json node = {{"rank", task.node_rank()},
                 {"exit_code", task.has_exit_code() ? Json(task.exit_code()) : Json()}};
    node.update(TaskJson(task));
    record["nodes"].push_back(std::move(node));
  }
  return record;
}

}  // namespace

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
  return absl::StartsWith(attempt.reason(), "set aside") ? "was " + attempt.reason()
                                                         : "was lost: " + attempt.reason();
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
  if (job.origin() == "import") {
    return absl::StrCat("job ", job.id(), " (", job.name(), ") is an import, which has no runs");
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

Json ParamsJson(const Params& params) {
  Json object = Json::object();
  for (const v1::Param& param : params) object[param.name()] = param.value();
  return object;
}

Json TimeJson(int64_t ms) {
  if (ms == 0) return nullptr;
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(ms), absl::UTCTimeZone());
}

Json TextJson(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json TextsJson(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  return std::vector<std::string>(texts.begin(), texts.end());
}

Json JobJson(const v1::Job& job) {
  return {{"id", job.id()},
          {"name", job.name()},
          {"state", rpc::NameOf(job.state())},
          {"user", job.user()},
          {"origin", job.origin()},
          {"parent", job.parent_id() == 0 ? Json() : Json(job.parent_id())},
          {"priority", job.priority()},
          {"cases_total", job.cases()},
          {"cases_succeeded", job.cases_succeeded()},
          {"cases_failed", job.cases_failed()},
          {"cases_cancelled", job.cases_cancelled()},
          {"source", TextJson(job.source().manifest())},
          {"commit", TextJson(job.source().commit())},
          {"dirty", job.source().dirty()},
          {"baseline_commit", TextJson(job.baseline().commit())},
          {"pruned", job.pruned()},
          {"created_at", TimeJson(job.created_at_ms())},
          {"started_at", TimeJson(job.started_at_ms())},
          {"finished_at", TimeJson(job.finished_at_ms())}};
}

Json CaseJson(const v1::Case& item) {
  return {{"case", item.number()},
          {"params", ParamsJson(item.params())},
          {"state", rpc::NameOf(item.state())},
          {"reason", TextJson(item.reason())},
          {"agent", TextJson(item.agent())},
          {"device_model", item.devices().empty() ? Json() : Json(item.devices(0).model())},
          {"devices", item.devices_size() * std::max(item.nodes_size(), 1)},
          {"nodes", TextsJson(item.nodes())},
          {"runs_done", item.runs_done()},
          {"runs_planned", item.runs_planned()},
          {"failed_run", item.failed_run_id() == 0 ? Json() : Json(item.failed_run_id())}};
}

Json RunJson(const v1::Run& run) {
  const v1::Attempt& attempt = LastAttempt(run);
  const v1::Task& task = FirstTask(attempt);
  Json attempts = Json::array();
  for (const v1::Attempt& each : run.attempts()) attempts.push_back(AttemptJson(each));
  return {{"id", run.id()},
          {"kind", rpc::NameOf(run.kind())},
          {"state", rpc::NameOf(run.state())},
          {"case", run.case_number()},
          {"params", ParamsJson(run.params())},
          {"variant", run.variant()},
          {"repeat", run.stage().empty() ? run.repeat() : 0},
          {"stage", TextJson(run.stage())},
          {"agent", task.agent()},
          {"exit_code", task.has_exit_code() ? Json(task.exit_code()) : Json()},
          {"reason", TextJson(attempt.reason())},
          {"notes", TextsJson(attempt.notes())},
          {"disturbances", TextsJson(attempt.disturbances())},
          {"wall_time", task.has_wall_seconds() ? Json(task.wall_seconds()) : Json()},
          {"superseded", run.superseded()},
          {"commit", TextJson(run.source().commit())},
          {"dirty", run.source().dirty()},
          {"attempts", attempts}};
}

const v1::Attempt& LastAttempt(const v1::Run& run) {
  return run.attempts().empty() ? v1::Attempt::default_instance() : *run.attempts().rbegin();
}

const v1::Task& FirstTask(const v1::Attempt& attempt) {
  return attempt.tasks().empty() ? v1::Task::default_instance() : attempt.tasks(0);
}

}  // namespace benchlane::client
