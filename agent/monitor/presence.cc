#include "agent/monitor/presence.h"

#include <algorithm>

namespace benchlane::agent {

void Presence::Add(const watch::DeviceSample& sample, bool shows_load) {
  if (sample.health().empty()) return;
  ++samples_;
  const v1::Reading& reading = sample.reading();
  had_process_ |= sample.table().had_own();
  may_have_had_process_ |=
      had_process_ || !sample.has_table() ||
      std::ranges::count(sample.table().processes(), watch::Process::OWNER_UNKNOWN,
                         &watch::Process::owner) > 0;
  worked_ |= reading.utilisation_pct() >= 10;
  may_have_worked_ |=
      reading.utilisation_pct() > 0 || !reading.has_utilisation_pct() || !shows_load;
}

bool Presence::WasIdle(const std::vector<Presence>& lane) const {
  constexpr int kLeastSamples = 3;
  if (samples_ < kLeastSamples) return false;
  // A framework may open every device and compute on one. The load on one that it never opened is a
  // desktop's, if the driver does list the command's processes elsewhere.
  if (may_have_had_process_)
    return !may_have_worked_ && std::ranges::any_of(lane, &Presence::worked_);
  return !may_have_worked_ || std::ranges::any_of(lane, &Presence::had_process_);
}

}  // namespace benchlane::agent
