#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/stats/compare.h"
#include "lib/verdict/pairing.h"

// What a duet can judge. docs/comparing.md has the reasons.
namespace benchlane::verdict {

// Each run of a duet has these metrics, in seconds. They are those of v1::Turns.
inline constexpr char kDuetElapsed[] = "duet_elapsed";
inline constexpr char kDuetIdle[] = "duet_idle";
inline constexpr char kDuetBlocked[] = "duet_blocked";
inline constexpr char kDuetOverlapped[] = "duet_overlapped";
inline constexpr char kDuetUnsure[] = "duet_unsure";

inline bool IsDuet(const v1::CaseSpec& spec) {
  return spec.compare().duet() && spec.variants_size() > 1;
}

// Refuses a case that could not run as a duet, or whose metrics a duet could not judge.
absl::Status CheckSuitsADuet(const v1::CaseSpec& spec);

// Whether the command may have timed it by the clock, which runs on through a duet's pauses.
bool IsSelfTimed(const std::string& metric, const std::string& unit);

// Why the ratio of these sides, of which at least one ran in a duet, would mislead; or "".
std::string WhyDuetMisleads(const Match& match, const std::string& metric, const std::string& unit);

// The share by which the side's time may be longer than it was reckoned to be.
double UnsureShareOf(const Side& side);

// Widens the interval of a duet's row by its sides' `unsure` and, for a self-timed metric, towards
// 1 by what the pauses can add to a difference.
stats::Interval AllowForDuet(const v1::VerdictRow& row, stats::Interval interval);

}  // namespace benchlane::verdict
