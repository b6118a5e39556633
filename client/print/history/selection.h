#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

// The flags that pick results, series and changes.
namespace benchlane::client {

struct Selection {
  std::string name;
  std::vector<std::string> where;
  std::vector<std::string> metrics;
  std::string since;
};

// Each is NAME=VALUE, as given to `flag`.
absl::StatusOr<google::protobuf::RepeatedPtrField<v1::Param>> ParseAssignments(
    absl::string_view flag, const std::vector<std::string>& assignments);

// A duration back from now, or a date, in milliseconds since 1970. 0 for "".
absl::StatusOr<int64_t> ParseSinceMs(const std::string& text);

template <typename Request>
absl::StatusOr<Request> RequestFor(const Selection& selection) {
  Request request;
  request.set_name(ToUtf8(selection.name));
  for (const std::string& metric : selection.metrics) request.add_metrics(ToUtf8(metric));
  ASSIGN_OR_RETURN(*request.mutable_where(), ParseAssignments("--where", selection.where));
  ASSIGN_OR_RETURN(const int64_t since_ms, ParseSinceMs(selection.since));
  request.set_since_ms(since_ms);
  return request;
}

}  // namespace benchlane::client
