// How busy other processes kept a command's CPUs: all the time that those CPUs worked, less the
// time of the command's own tree.
#pragma once

#include "absl/time/time.h"
#include "agent/supervisor/cpus.h"
#include "benchlane/v1/telemetry.pb.h"

namespace benchlane::agent {

// Running totals over a set of CPUs.
struct CpuTimes {
  absl::Duration busy, stolen, all;
  // Of this process and its descendants, on whichever CPU.
  absl::Duration own;
};

// Sums the lines of `cpus` in the text of /proc/stat, whose unit is `tick`.
CpuTimes ParseCpuTimes(absl::string_view stat, const Cpus& cpus, absl::Duration tick);

// Only descendants that were waited for count as own, unless `living_too`, which reads all of
// /proc.
CpuTimes ReadCpuTimes(const Cpus& cpus, bool living_too);

// Adds the two figures to the count of CPUs, unless the span is too short for the kernel's ticks or
// the command worked on other CPUs.
void SetContention(const CpuTimes& before, const CpuTimes& after, v1::Contention& contention);

}  // namespace benchlane::agent
