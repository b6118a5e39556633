#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// What a job would run: for people a row for each case, for programs a record for each run.
absl::StatusOr<std::string> RenderDryRun(const v1::JobDefinition& definition, Format format);

// As RenderDryRun, with each case as `adjust` leaves it. People too get every run's whole command.
absl::StatusOr<std::string> RenderCommands(const v1::JobDefinition& definition, Format format,
                                           const std::function<void(v1::CaseSpec&)>& adjust);

}  // namespace benchlane::client
