#pragma once

#include <algorithm>

#include "benchlane/v1/spec.pb.h"

namespace benchlane::metrics {

// Whether, for each name in `where`, `params` has one of the values given for it.
inline bool MatchesWhere(const google::protobuf::RepeatedPtrField<v1::Param>& params,
                         const google::protobuf::RepeatedPtrField<v1::Param>& where) {
  return std::ranges::all_of(where, [&](const v1::Param& condition) {
    const auto param = std::ranges::find(params, condition.name(), &v1::Param::name);
    return param != params.end() && std::ranges::any_of(where, [&](const v1::Param& option) {
             return option.name() == param->name() && option.value() == param->value();
           });
  });
}

}  // namespace benchlane::metrics
