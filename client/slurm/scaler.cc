#include "client/slurm/scaler.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/base/text.h"
#include "lib/spec/lane.h"

namespace benchlane::client::slurm {
namespace {

constexpr absl::Duration kFirstPause = absl::Seconds(30);
constexpr absl::Duration kLongestPause = absl::Hours(1);

const v1::PoolAgent* AgentIn(const std::string& allocation, const v1::SyncPoolResponse& server) {
  const auto agent = std::ranges::find(server.agents(), allocation, &v1::PoolAgent::allocation);
  return agent == server.agents().end() ? nullptr : &*agent;
}

}  // namespace

absl::Duration Scaler::Pause::length() const {
  return std::min(kFirstPause * (1 << std::clamp(strikes - 1, 0, 10)), kLongestPause);
}

void Scaler::Pause::Strike(absl::Duration now) {
  if (now < until) return;  // Allocations that were asked for together count as one.
  ++strikes;
  until = now + length();
}

void Scaler::NoteSubmitted(const std::string& id) { tracked_[id] = {chosen_}; }

void Scaler::NoteFailure(const std::string& why, absl::Duration now) {
  pool_pause_.Strike(now);
  last_failure_ = why;
}

void Scaler::Review(const v1::SyncPoolResponse& server, const std::vector<Allocation>& allocations,
                    absl::Duration now, Decision& decision) {
  Heads heads;
  for (const v1::Demand& demand : server.demands()) heads[demand.key()] = demand.first_case_id();
  const auto still_waits = [&](const auto& head) {
    return heads.contains(head.first) && heads.at(head.first) == head.second;
  };
  std::erase_if(head_pauses_, [&](const auto& entry) { return !still_waits(entry.first); });
  for (const Allocation& allocation : allocations) {
    if (allocation.live()) tracked_.try_emplace(allocation.id, Tracked{heads});  // Adopted.
  }
  for (const v1::PoolAgent& agent : server.agents()) {
    models_.insert(agent.models().begin(), agent.models().end());
    const auto tracked = tracked_.find(agent.allocation());
    if (tracked == tracked_.end() || agent.lanes() == 0) continue;
    if (!std::exchange(tracked->second.worked, true)) pool_pause_.strikes = 0;
  }
  std::erase_if(tracked_, [&](const auto& entry) {
    const auto listed = std::ranges::find(allocations, entry.first, &Allocation::id);
    if (listed != allocations.end() && listed->live()) return false;
    const Allocation& ended = decision.ended.emplace_back(
        listed != allocations.end() ? *listed
                                    : Allocation{entry.first, Allocation::kEnded, "gone"});
    if (ended.state == Allocation::kFailed) {
      NoteFailure(absl::StrCat("job ", ended.id, " ended as ", ended.detail), now);
    } else if (!entry.second.worked) {
      for (const auto& head : entry.second.heads) {
        if (still_waits(head)) head_pauses_[head].Strike(now);
      }
    }
    if (ended.detail == "COMPLETED" && now >= pool_pause_.until) pool_pause_.strikes = 0;
    return true;
  });
}

bool Scaler::KnowsModel(const v1::Demand& demand) const {
  if (!demand.pinned_model().empty()) return models_.contains(demand.pinned_model());
  const std::string part = absl::AsciiStrToLower(demand.resources().model());
  return part.empty() || std::ranges::any_of(models_, [&](const std::string& model) {
           return absl::StrContains(absl::AsciiStrToLower(model), part);
         });
}

std::vector<v1::Demand> Scaler::Choose(const v1::SyncPoolResponse& server, absl::Duration now,
                                       Decision& decision) {
  std::vector<v1::Demand> wanted;
  chosen_.clear();
  for (const v1::Demand& demand : server.demands()) {
    const auto pause = head_pauses_.find({demand.key(), demand.first_case_id()});
    std::string refusal = WhyUnfit(shape_, demand);
    if (!refusal.empty()) {
      refusal.insert(0, "cannot take it: ");
    } else if (pause != head_pauses_.end() && now < pause->second.until) {
      refusal = absl::StrCat("pauses for ", FormatSpan(pause->second.length()),
                             ": an allocation ended without it",
                             KnowsModel(demand) || models_.empty()
                                 ? ""
                                 : "; its agents had " + absl::StrJoin(models_, ", "));
    }
    if (!refusal.empty()) {
      decision.notes[demand.key()] = refusal;
      decision.refused.insert(demand.key());
      continue;
    }
    chosen_[demand.key()] = demand.first_case_id();
    wanted.push_back(demand);
    if (pause != head_pauses_.end() || !KnowsModel(demand)) wanted.back().set_cases(1);
  }
  return wanted;
}

bool Scaler::IsSpare(const Allocation& allocation, const v1::SyncPoolResponse& server,
                     const std::vector<v1::Demand>& wanted) const {
  if (allocation.state > Allocation::kRunning) return false;
  const v1::PoolAgent* agent = AgentIn(allocation.id, server);
  // One that has done nothing stands for all: another would do no better.
  if (!tracked_.at(allocation.id).worked) return true;
  if (agent == nullptr || agent->lanes() > 0 || !agent->available()) return false;
  return std::ranges::any_of(wanted, [&](const v1::Demand& demand) {
    return !agent->has_remaining_ms() || demand.longest_ms() <= agent->remaining_ms();
  });
}

std::string Scaler::DescribeProgress(const std::vector<const Allocation*>& spare, int submit,
                                     absl::Duration now) const {
  const auto pending = std::ranges::find(spare, Allocation::kPending, &Allocation::state);
  if (pending != spare.end()) {
    return absl::StrCat("has job ", (*pending)->id, " pending (", (*pending)->detail, ")");
  }
  if (submit > 0) return "is asking for an allocation";
  if (now < pool_pause_.until) {
    return absl::StrCat("pauses for ", FormatSpan(pool_pause_.length()), ": ", last_failure_);
  }
  return spare.empty() ? absl::StrCat("is at its --max-nodes of ", shape_.max_nodes)
                       : absl::StrCat("has job ", spare[0]->id, " running");
}

Decision Scaler::Decide(const v1::SyncPoolResponse& server,
                        const std::vector<Allocation>& allocations, absl::Duration now) {
  Decision decision;
  Review(server, allocations, now, decision);
  std::vector<v1::Demand> wanted = Choose(server, now, decision);
  std::vector<const Allocation*> spare;
  for (const Allocation& allocation : allocations) {
    if (IsSpare(allocation, server, wanted)) spare.push_back(&allocation);
  }

  const int64_t needed = NodesFor(shape_, wanted);
  int64_t allowed = needed;
  if (pool_pause_.strikes > 0 && !wanted.empty()) allowed = spec::NodeCount(wanted[0].resources());
  if (now < pool_pause_.until) allowed = 0;
  const int64_t room = shape_.max_nodes - std::ranges::count_if(allocations, &Allocation::live);
  decision.submit =
      static_cast<int>(std::max<int64_t>(std::min(allowed - std::ssize(spare), room), 0));

  int64_t surplus = std::ssize(spare) - needed;
  surplus_since_ = surplus > 0 ? std::optional(surplus_since_.value_or(now)) : std::nullopt;
  if (surplus_since_ && now - *surplus_since_ >= idle_) {
    // The newest, which have waited least.
    for (auto each = spare.rbegin(); each != spare.rend() && surplus > 0; ++each) {
      if ((*each)->state != Allocation::kPending) continue;
      decision.cancel.push_back((*each)->id);
      tracked_.at((*each)->id).heads.clear();
      --surplus;
    }
  }
  const std::string progress = DescribeProgress(spare, decision.submit, now);
  for (const v1::Demand& demand : wanted) decision.notes[demand.key()] = progress;
  return decision;
}

}  // namespace benchlane::client::slurm
