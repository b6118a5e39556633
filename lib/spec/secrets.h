#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/params.h"

// The `secrets` key, and keeping credentials out of the rest of a job. No error repeats a value.
namespace benchlane::spec {

using SecretNames = google::protobuf::RepeatedPtrField<std::string>;
using SecretValues = google::protobuf::RepeatedPtrField<v1::Binding>;

// The names under the job's `secrets`, each once.
absl::StatusOr<SecretNames> ReadSecretNames(const Node& job, const ParamTable& params);

// Refuses a definition that plainly holds a credential, since definitions are stored for all to
// read. For new ones only: a job or schedule that is stored already goes on working.
absl::Status CheckHoldsNoCredential(const v1::JobDefinition& definition);

// Refuses unless `values` has one that can be masked for each of `names` and no other, and the
// definition spells none of them out.
absl::Status CheckSecretValues(const SecretNames& names, const SecretValues& values,
                               const v1::JobDefinition& definition);

}  // namespace benchlane::spec
