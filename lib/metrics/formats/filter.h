#pragma once

#include <string>

#include "benchlane/v1/spec.pb.h"

namespace benchlane::metrics {

// The value of $BENCHLANE_FILTER that makes the case's harness run at least these benchmarks. Empty
// if it takes none, if it would not know one of the names, or if the filter would be too long.
std::string FilterFor(const v1::CaseSpec& spec,
                      const google::protobuf::RepeatedPtrField<std::string>& benchmarks);

}  // namespace benchlane::metrics
