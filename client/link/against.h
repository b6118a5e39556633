#pragma once

#include "absl/functional/function_ref.h"
#include "client/link/job_request.h"
#include "lib/source/snapshot.h"

// The baseline of `--against`. `folder` is the job's source, with no link in its path.
namespace benchlane::client {

// Writes the ref's files into a temporary folder, which lasts while `use` runs.
absl::Status WithBaseline(const JobRequest& request, const fs::path& folder,
                          absl::FunctionRef<absl::Status(source::Snapshot&)> use);

// An absolute path into `folder` leads both sides to today's files. It is refused in the PYTHONPATH
// of `environment`, which the runs inherit, and warned of where it may only name their input.
absl::Status CheckSidesStayApart(const v1::JobDefinition& definition,
                                 const google::protobuf::RepeatedPtrField<v1::Binding>& environment,
                                 const fs::path& folder, const v1::Manifest& shipped);

}  // namespace benchlane::client
