#include "server/fleet/pools.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/stats/compare.h"
#include "lib/vendors/vendors.h"
#include "server/scheduling/budget.h"

namespace benchlane::server {
namespace {

constexpr size_t kMaxPools = 100;
constexpr int kMaxPoolNotes = 1000;

std::string KeyOfDemand(const disk::Demand& demand) {
  return Sha256Hex(demand.SerializeAsString()).substr(0, 16);
}

// It sorts before every agent's id, so that an agent's obstacle is the one that a wait names.
std::string OfferIdOf(const std::string& pool) { return "#" + pool; }

Offer OfferOfPool(const v1::SyncPoolRequest& request) {
  Offer offer{.unavailable = "such agents are started on demand"};
  offer.machine.mutable_host()->set_address("unknown");
  *offer.machine.mutable_labels() = request.labels();
  for (int index = 0; index < request.accelerators() + request.cpu_slots(); ++index) {
    v1::Device& device = *offer.machine.mutable_inventory()->add_devices();
    device.set_vendor(index < request.accelerators() ? request.vendor() : "cpu");
    device.set_model(device.vendor() + " (on demand)");
  }
  return offer;
}

absl::Duration LongestRun(const v1::Command& command) {
  return absl::Milliseconds(command.timeout_ms()) + absl::Milliseconds(command.wind_up_ms()) +
         absl::Milliseconds(command.service().timeout_ms());
}

}  // namespace

absl::Duration LongestLane(const v1::CaseSpec& spec) {
  const v1::AutoRepeat& range = spec.auto_repeat();
  absl::Duration total, block;
  for (const v1::VariantSpec& variant : spec.variants()) {
    for (const v1::Stage& stage : variant.prepare()) total += LongestRun(stage.command());
    block += LongestRun(variant.command());
    total += LongestRun(variant.profile()) * spec.profile_repeat();
  }
  const absl::Duration by_count = block * (spec.warmup() + spec.repeat());
  if (range.budget_ms() == 0) return total + by_count;
  // No budget cuts the pairs that an interval needs, and the last block may overrun it.
  const int least = std::max(range.min(), static_cast<int>(stats::kTiesToTrust));
  const absl::Duration budget =
      range.budget_grows()
          ? std::min(block * (spec.warmup() + kPairsOfAGrownBudget), kLongestGrownBudget)
          : absl::ZeroDuration();
  return total + std::min(by_count, std::max({block * (spec.warmup() + least), budget + block,
                                              absl::Milliseconds(range.budget_ms()) + block}));
}

std::vector<v1::Demand> DemandsOf(const Scheduler& scheduler) {
  std::map<std::string, v1::Demand> by_key;
  scheduler.ForEachQueue([&](const db::Claim& head, int64_t cases) {
    const disk::Demand demand = scheduler.DemandOf(head);
    const std::string key = KeyOfDemand(demand);
    v1::Demand& entry = by_key[key];
    entry.set_cases(entry.cases() + cases);
    if (entry.first_case_id() != 0 && entry.first_case_id() < head.case_id) return;
    entry.set_key(key);
    *entry.mutable_resources() = demand.resources();
    entry.set_pinned_model(demand.pinned_model());
    entry.set_resumes(!demand.agents().empty());
    entry.set_longest_ms(demand.longest_ms());
    entry.set_first_job_id(head.job_id);
    entry.set_first_case_id(head.case_id);
  });
  std::vector<v1::Demand> demands;
  demands.reserve(by_key.size());
  for (auto& [key, demand] : by_key) demands.push_back(std::move(demand));
  std::ranges::sort(demands, {}, &v1::Demand::first_case_id);
  return demands;
}

absl::StatusOr<bool> PoolNotes::Set(const v1::SyncPoolRequest& request, Scheduler& scheduler) {
  const std::string& name = request.pool();
  if (name.empty() || name.size() > 100 || Printable(name) != name ||
      absl::StrContains(name, '/')) {
    return Invalid("a pool's name is 1 to 100 printable characters, and has no /");
  }
  if (request.notes_size() > kMaxPoolNotes) {
    return Invalid("a pool may give at most ", kMaxPoolNotes, " notes");
  }
  const auto is_count = [](int count) { return count >= 0 && count <= 1024; };
  if (!is_count(request.accelerators()) || !is_count(request.cpu_slots())) {
    return Invalid("a pool's agents have 0 to 1024 accelerators, and as many CPU slots");
  }
  if (request.accelerators() > 0 && vendors::Find(request.vendor()) == nullptr) {
    return Invalid("the vendor of a pool's accelerators, ", Quoted(request.vendor()),
                   ", is unknown");
  }
  if (pools_.size() >= kMaxPools && !pools_.contains(name)) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the server is at its limit of ", kMaxPools, " pools"));
  }
  std::map<std::string, std::string> notes;
  for (const auto& [key, note] : request.notes()) {
    notes[key.substr(0, 64)] = Printable(Shorten(note, 500));
  }
  Pool& pool = pools_[name];
  pool.lasts = std::min(absl::Milliseconds(request.lasts_ms()), absl::Hours(1));
  const Offer offer = OfferOfPool(request);
  const auto known = scheduler.offers().find(OfferIdOf(name));
  const bool is_new =
      known == scheduler.offers().end() ||
      known->second.machine.SerializeAsString() != offer.machine.SerializeAsString();
  if (is_new) scheduler.SetOffer(OfferIdOf(name), offer);
  return std::exchange(pool.notes, notes) != notes || is_new;
}

bool PoolNotes::Age(absl::Duration elapsed, Scheduler& scheduler) {
  for (auto& [name, pool] : pools_) pool.lasts -= elapsed;
  return std::erase_if(pools_, [&](const auto& pool) {
           if (pool.second.lasts >= absl::ZeroDuration()) return false;
           scheduler.RemoveOffer(OfferIdOf(pool.first));
           return true;
         }) > 0;
}

std::string PoolNotes::About(const disk::Demand& demand) const {
  const std::string key = KeyOfDemand(demand);
  std::string text;
  for (const auto& [name, pool] : pools_) {
    const auto note = pool.notes.find(key);
    if (note != pool.notes.end()) absl::StrAppend(&text, "; ", note->second);
  }
  return text;
}

}  // namespace benchlane::server
