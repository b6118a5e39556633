#include "client/print/progress.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/print/labels.h"
#include "lib/base/text.h"
#include "lib/format/listing.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

double FractionOf(const v1::Case& item) {
  return static_cast<double>(item.runs_done()) / std::max(1, item.runs_planned());
}

int64_t EndedCases(const v1::Job& job) {
  return job.cases_succeeded() + job.cases_failed() + job.cases_cancelled();
}

absl::Duration Since(int64_t ms, const v1::JobProgress& progress, absl::Duration age) {
  return absl::Floor(
      std::max(absl::Milliseconds(progress.now_ms() - ms), absl::ZeroDuration()) + age,
      absl::Seconds(1));
}

std::string Seconds(absl::Duration span) {
  return span < absl::Seconds(1) ? "0s" : FormatSpan(span);
}

// Such as "loss █▆▃▂▁ 0.2310".
std::string DescribeCurve(const v1::Curve& curve) {
  double least = INFINITY, greatest = -INFINITY;
  for (const double value : curve.values()) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  std::string line, last;
  for (const double value : curve.values()) {
    line += std::isfinite(value) ? SparkOf(value, least, greatest) : "×";
    last = FormatNumber(value);
  }
  const std::string unit = curve.scaled() ? "as printed" : curve.unit();
  return absl::StrCat(curve.metric(), " ", line, " ", last, unit.empty() ? "" : " ", unit);
}

}  // namespace

double FractionDone(const v1::JobProgress& progress) {
  auto done = static_cast<double>(EndedCases(progress.job()));
  for (const v1::Case& item : progress.running()) done += FractionOf(item);
  return done / static_cast<double>(std::max<int64_t>(1, progress.job().cases()));
}

std::string Bar(double fraction, int width) {
  const int filled = std::clamp(static_cast<int>(fraction * width), 0, width);
  return absl::StrCat("[", std::string(filled, '#'), std::string(width - filled, '.'), "]");
}

void Pace::Note(const v1::JobProgress& progress) {
  const bool preparing = std::ranges::any_of(
      progress.running(), [](const v1::Case& item) { return !item.stage().empty(); });
  if (std::exchange(preparing_, preparing) || preparing) {
    since_ms_ = progress.now_ms();
    done_by_then_ = FractionDone(progress);
  }
}

std::optional<absl::Duration> Pace::TimeLeft(const v1::JobProgress& progress,
                                             absl::Duration age) const {
  const double done = FractionDone(progress);
  const absl::Duration spent =
      absl::Milliseconds(progress.now_ms() - std::max(since_ms_, progress.job().started_at_ms()));
  if (done <= done_by_then_ || progress.running().empty() || spent <= absl::ZeroDuration())
    return std::nullopt;
  return std::max(spent * ((1 - done) / (done - done_by_then_)) - age, absl::ZeroDuration());
}

std::string WhyStalled(const v1::JobProgress& progress) {
  const auto& running = progress.running();
  if (std::ranges::any_of(running, [](const v1::Case& item) { return item.reason().empty(); }))
    return "";
  const v1::Case& item = running.empty() ? progress.waiting() : running[0];
  return item.reason().empty() ? "" : absl::StrCat("case ", item.number(), ": ", item.reason());
}

std::vector<std::string> ProgressLines(const v1::JobProgress& progress, const Pace& pace,
                                       absl::Duration age, int most_cases, size_t columns) {
  const v1::Job& job = progress.job();
  std::string head = absl::StrCat(Bar(FractionDone(progress), 24), " ", EndedCases(job), "/",
                                  job.cases(), " cases");
  if (job.cases_failed() > 0) absl::StrAppend(&head, ", ", job.cases_failed(), " failed");
  if (job.started_at_ms() != 0) {
    absl::StrAppend(&head, ", ", Seconds(Since(job.started_at_ms(), progress, age)));
  }
  if (const std::optional<absl::Duration> left = pace.TimeLeft(progress, age)) {
    absl::StrAppend(&head, ", about ", Seconds(absl::Ceil(*left, absl::Seconds(1))), " left");
  }
  std::vector<std::string> lines = {head};
  const int shown = std::min(most_cases, progress.running_size());
  for (int i = 0; i < shown; ++i) {
    const v1::Case& item = progress.running(i);
    const std::string doing = !item.reason().empty() ? item.reason()
                              : item.stage().empty() ? rpc::NameOf(item.run_kind())
                                                     : "prepare " + item.stage();
    lines.push_back(absl::StrCat("  ", Bar(FractionOf(item), 10), " ", item.runs_done(), "/",
                                 item.runs_planned(), " ", doing, ", ",
                                 Seconds(Since(item.started_at_ms(), progress, age)), ", ",
                                 NameCase(item.number(), item.params()), " on ",
                                 FormatLane(item.agent(), item.devices(), item.nodes_size())));
    if (item.has_interim() && 2 * shown <= most_cases)
      lines.push_back("    " + DescribeInterim(item.interim()));
    if (item.curves().empty() || (item.has_interim() ? 3 : 2) * shown > most_cases) continue;
    std::string& line = lines.emplace_back(absl::StrCat("    run ", item.run_id(), ":"));
    // A number that the terminal's edge cut short would be another number.
    for (const v1::Curve& curve : item.curves()) {
      const std::string more = "  " + DescribeCurve(curve);
      if (DisplayWidth(line + more) < columns) line += more;
    }
  }
  if (progress.running_count() > shown) {
    lines.push_back(absl::StrCat("  and ", progress.running_count() - shown, " more running"));
  }
  if (progress.has_waiting()) {
    lines.push_back(
        absl::StrCat("  case ", progress.waiting().number(), ": ", progress.waiting().reason()));
  }
  return lines;
}

std::string DescribeInterim(const v1::Interim& interim) {
  const auto seconds = [](int64_t ms) {
    return Seconds(absl::Floor(absl::Milliseconds(ms), absl::Seconds(1)));
  };
  return absl::StrFormat("%d pairs in %s%s: %s of %s is %.3f times the baseline's (%.3f to %.3f)",
                         interim.pairs(), seconds(interim.spent_ms()),
                         interim.budget_ms() == 0 ? "" : " of " + seconds(interim.budget_ms()),
                         interim.metric(), interim.variant(), interim.ratio(), interim.low(),
                         interim.high());
}

std::string FinishedLine(const v1::Case& item, int64_t position, int64_t cases) {
  return absl::StrCat(
      "[", position, "/", cases, "] ", NameCase(item.number(), item.params()), " ",
      rpc::NameOf(item.state()), " in ",
      FormatElapsed(item.started_at_ms(), std::max(item.started_at_ms(), item.finished_at_ms())),
      " on ", FormatLane(item.agent(), item.devices(), item.nodes_size()),
      item.reason().empty() ? "" : ": " + item.reason());
}

}  // namespace benchlane::client
