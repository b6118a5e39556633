#include "server/core/judge.h"

#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"

namespace benchlane::server {
namespace {

std::string DescribeExit(const v1::Outcome& outcome) {
  // A shell reports a child's signal as an exit code above 128.
  const int signal = outcome.signal() != 0 ? outcome.signal() : outcome.exit_code() - 128;
  const char* name = signal > 0 ? sigabbrev_np(signal) : nullptr;
  const char* hint = signal == SIGKILL ? ", often for lack of memory" : "";
  if (outcome.signal() != 0 && name != nullptr) return absl::StrCat("killed by SIG", name, hint);
  std::string text = absl::StrCat("exit code ", outcome.exit_code());
  if (name != nullptr) absl::StrAppend(&text, " (SIG", name, hint, ")");
  if (outcome.exit_code() == 127) text += " (command not found)";
  return text;
}

std::pair<v1::State, std::string> StateAndReason(const v1::Outcome& outcome,
                                                 const v1::Command& command) {
  const bool began = outcome.has_wall_ns();
  switch (outcome.ending()) {
    case v1::Outcome::ENDING_EXITED:
      if (!began) {
        return {v1::STATE_FAILED, "setup ended before the command began: " + DescribeExit(outcome)};
      }
      if (outcome.has_exit_code() && outcome.exit_code() == 0) return {v1::STATE_SUCCEEDED, ""};
      return {v1::STATE_FAILED, DescribeExit(outcome)};
    case v1::Outcome::ENDING_TIMED_OUT:
      if (began && command.timeout_succeeds()) return {v1::STATE_SUCCEEDED, ""};
      return {v1::STATE_TIMED_OUT,
              absl::StrCat(began ? "" : "setup ", "timed out after ",
                           FormatSpan(absl::Milliseconds(command.timeout_ms())))};
    case v1::Outcome::ENDING_SILENT:
      return {v1::STATE_TIMED_OUT,
              "printed nothing for " + FormatSpan(absl::Milliseconds(command.silence_ms()))};
    case v1::Outcome::ENDING_STOPPED:
      return {v1::STATE_CANCELLED, ""};
    case v1::Outcome::ENDING_FAULT:
      return {v1::STATE_LOST, Shorten(outcome.reason(), 1000)};
    default:
      return {v1::STATE_FAILED, Shorten(outcome.reason(), 1000)};
  }
}

}  // namespace

db::AttemptEnd JudgeOutcome(const v1::Outcome& outcome, const v1::Command& command) {
  db::AttemptEnd end;
  std::tie(end.state, end.reason) = StateAndReason(outcome, command);
  if (outcome.has_exit_code()) end.exit_code = outcome.exit_code();
  if (outcome.has_wall_ns()) end.wall_ns = outcome.wall_ns();
  for (const std::string& note : outcome.notes()) {
    if (end.notes.size() < 20) end.notes.push_back(Printable(Shorten(note, 500)));
  }
  if (end.state == v1::STATE_SUCCEEDED && outcome.ending() == v1::Outcome::ENDING_TIMED_OUT) {
    end.notes.emplace_back("ended by its timeout, as on_timeout allows");
  }
  return end;
}

void AddBuiltInMetrics(const v1::Outcome& outcome, const std::vector<v1::MetricRule>& rules,
                       std::vector<analysis::MetricValue>& metrics) {
  const auto add = [&](const char* name, double value, const char* unit) {
    analysis::MetricValue& metric = metrics.emplace_back();
    metric = {name, value, {value}, unit, v1::BETTER_LOWER};
    for (const v1::MetricRule& rule : rules) {
      if (rule.name() != name) continue;
      metric.across = rule.across();
      if (rule.better() != v1::BETTER_UNSPECIFIED) metric.better = rule.better();
    }
  };
  add("wall_time", static_cast<double>(outcome.wall_ns()) / 1e9, "s");
  add("peak_rss", static_cast<double>(outcome.peak_rss_kb()) / 1024, "MiB");
}

}  // namespace benchlane::server
