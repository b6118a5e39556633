#include "server/coordinator/task_outcome.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/base/exit_text.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "server/scheduling/contention.h"

namespace benchlane::server {
namespace {

std::pair<v1::State, std::string> StateAndReason(const v1::Outcome& outcome,
                                                 const v1::Command& command) {
  const bool began = outcome.has_wall_ns();
  const std::string exit = DescribeExit(
      outcome.signal() != 0 ? 128 + outcome.signal() : outcome.exit_code(), outcome.signal() != 0);
  switch (outcome.ending()) {
    case v1::Outcome::ENDING_EXITED:
      if (!began) {
        return {v1::STATE_FAILED, "setup ended before the command began: " + exit};
      }
      if (outcome.has_exit_code() && outcome.exit_code() == 0) return {v1::STATE_SUCCEEDED, ""};
      return {v1::STATE_FAILED, exit};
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

bool HasFailed(const EndedNode* node) {
  return node->end.state() == v1::STATE_FAILED || node->end.state() == v1::STATE_TIMED_OUT;
}

// At a timeout that is a normal end, the first node to stop takes its peers' connections with it.
bool FellAtTimeout(const EndedNode& node, const std::vector<EndedNode>& nodes) {
  return !node.gives_metrics && node.end.state() != v1::STATE_LOST &&
         std::ranges::any_of(nodes, [&](const EndedNode& other) {
           return other.end.time_was_up() && node.end.wall_ns() >= other.end.wall_ns() / 10 * 9;
         });
}

// The first node had finished. Another one is then stopped, or falls when the first one's part of
// the service ends. They started together, give or take the slack.
bool ServedToTheEnd(const EndedNode& node, const EndedNode& first) {
  constexpr int64_t kSlackNs = 2'000'000'000;
  if (!first.end.has_ready_ns() || first.end.state() != v1::STATE_SUCCEEDED) return false;
  return node.end.state() == v1::STATE_CANCELLED ||
         (node.end.state() == v1::STATE_FAILED &&
          node.end.wall_ns() + kSlackNs >= first.end.ready_ns() + first.end.wall_ns());
}

std::string OnNode(const EndedNode& node, const std::string& text) {
  return node.label.empty() ? text : absl::StrCat(node.label, ": ", text);
}

void Blame(std::vector<const EndedNode*> culprits, db::AttemptEnd& attempt) {
  // They started together, so the shortest is the likely cause.
  std::ranges::stable_sort(culprits, {}, [](const EndedNode* node) { return node->end.wall_ns(); });
  attempt.state = culprits[0]->end.state();
  attempt.blamed_rank = culprits[0]->rank;
  attempt.reason = Shorten(absl::StrJoin(culprits, "; then ",
                                         [](std::string* out, const EndedNode* node) {
                                           *out += OnNode(*node, node->end.reason());
                                         }),
                           1000);
}

}  // namespace

void AddDoubt(v1::Doubt::Kind kind, absl::string_view text, disk::TaskEnd& end) {
  if (end.doubts_size() < 20)
    *end.add_doubts() = metrics::MakeDoubt(kind, Printable(Shorten(text, 500)));
}

disk::TaskEnd OutcomeOfTask(const v1::Outcome& outcome, const v1::Telemetry& telemetry,
                            const v1::Command& command) {
  disk::TaskEnd end;
  auto [state, reason] = StateAndReason(outcome, command);
  for (v1::Disturbance disturbance : telemetry.disturbances()) {
    disturbance.set_text(Printable(Shorten(disturbance.text(), 300)));
    if (disturbance.kind() != v1::Disturbance::KIND_DEVICE_FAULT) {
      if (end.disturbances_size() < 10) *end.add_disturbances() = std::move(disturbance);
    } else if (state != v1::STATE_LOST) {
      state = v1::STATE_LOST;
      reason = disturbance.text();
    }
  }
  end.set_state(state);
  end.set_reason(reason);
  if (outcome.has_exit_code()) end.set_exit_code(outcome.exit_code());
  if (outcome.has_wall_ns()) end.set_wall_ns(outcome.wall_ns());
  end.set_peak_rss_kb(outcome.peak_rss_kb());
  if (outcome.has_peak_memory_kb()) end.set_peak_memory_kb(outcome.peak_memory_kb());
  if (outcome.has_cpu_ns()) end.set_cpu_ns(outcome.cpu_ns());
  if (outcome.has_contention()) *end.mutable_contention() = outcome.contention();
  if (outcome.has_turns()) *end.mutable_turns() = outcome.turns();
  if (outcome.sweep().has_ready_ns()) end.set_ready_ns(outcome.sweep().ready_ns());
  *end.mutable_devices() = telemetry.devices();
  for (const std::string& note : outcome.notes()) {
    if (end.notes_size() < 20) end.add_notes(Printable(Shorten(note, 500)));
  }
  if (state == v1::STATE_SUCCEEDED && outcome.ending() == v1::Outcome::ENDING_TIMED_OUT) {
    end.set_time_was_up(true);
    end.add_notes("ended by its timeout, as on_timeout allows");
  }
  return end;
}

db::AttemptEnd OutcomeOfAttempt(const std::vector<EndedNode>& nodes) {
  db::AttemptEnd attempt{v1::STATE_SUCCEEDED};
  std::vector<const EndedNode*> lost;
  std::vector<const EndedNode*> failed;
  bool spared_all = true;
  for (const EndedNode& node : nodes) {
    const auto add = [&](v1::Doubt doubt) {
      doubt.set_text(OnNode(node, doubt.text()));
      if (attempt.doubts.size() < 40 || doubt.reach() > 0)
        attempt.doubts.push_back(std::move(doubt));
    };
    for (const std::string& note : node.end.notes())
      add(metrics::MakeDoubt(v1::Doubt::KIND_RUN, note));
    for (const v1::Doubt& doubt : node.end.doubts()) add(doubt);
    if (const std::optional<v1::Doubt> doubt = ContentionOfTask(node.end)) add(*doubt);
    for (const v1::Disturbance& met : node.end.disturbances()) {
      if (attempt.disturbances.size() < 10)
        attempt.disturbances.push_back(OnNode(node, met.text()));
    }
    if (node.end.state() == v1::STATE_LOST) lost.push_back(&node);
    if (HasFailed(&node)) failed.push_back(&node);
    spared_all &= node.end.state() == v1::STATE_SUCCEEDED || FellAtTimeout(node, nodes) ||
                  ServedToTheEnd(node, nodes[0]);
  }
  if (spared_all) return attempt;
  attempt.state = v1::STATE_CANCELLED;
  if (!lost.empty() || !failed.empty()) Blame(lost.empty() ? failed : lost, attempt);
  return attempt;
}

bool IsSpoiled(const db::AttemptEnd& attempt, const std::vector<EndedNode>& nodes) {
  if (attempt.state == v1::STATE_SUCCEEDED) return !attempt.disturbances.empty();
  // A foreign process can take the memory or the time that a run needs.
  return (attempt.state == v1::STATE_FAILED || attempt.state == v1::STATE_TIMED_OUT) &&
         std::ranges::any_of(nodes, [](const EndedNode& node) {
           return std::ranges::count(node.end.disturbances(), v1::Disturbance::KIND_FOREIGN_PROCESS,
                                     &v1::Disturbance::kind) != 0;
         });
}

}  // namespace benchlane::server
