#pragma once

#include <bitset>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace benchlane::server {

// When a schedule is due: cron's five fields, on the wall clock of a zone.
class Cron {
 public:
  // Refuses one that would never be due.
  static absl::StatusOr<Cron> Parse(const std::string& fields, const std::string& zone);

  // The first such instant after `time`. A time of day that daylight saving skips is due at the
  // change, and one that it repeats only the first time round.
  absl::Time NextAfter(absl::Time time) const;

 private:
  using Field = std::bitset<60>;

  bool IsDueOn(absl::CivilDay day) const;

  Field minutes_, hours_, days_, months_, weekdays_;
  // As in cron: if both the days and the weekdays are restricted, either will do.
  bool either_day_ = false;
  absl::TimeZone zone_;
};

}  // namespace benchlane::server
