#pragma once

#include <cstdint>
#include <string>

#include "benchlane/disk/records.pb.h"
#include "lib/base/process.h"
#include "lib/metrics/labels.h"

// A launch is completed once, before its points are known. Its variables and arguments have blanks
// where the points differ.
namespace benchlane::agent {

// Gives each axis and $BENCHLANE_SEED a blank, and $BENCHLANE_OUT one at its end.
void LeaveBlanks(const v1::Load& load, Environment& variables);

// `folder` is inside $BENCHLANE_OUT, or empty. Variables that need an axis that `labels` lacks are
// left out.
disk::Launch FillBlanks(disk::Launch launch, const metrics::Labels& labels,
                        const std::string& folder, uint32_t seed);

}  // namespace benchlane::agent
