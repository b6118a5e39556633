#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"
#include "lib/analysis/metrics.h"

namespace benchlane::trace {

// Analyses a Kineto or Ascend trace, plain or gzipped, in one pass and in bounded memory. The form
// is told from the content. A trace with no device work and no operators has no `kind`.
//
// NOT_FOUND: it is no trace. INVALID_ARGUMENT: it may be one, but cannot be used, and the message
// says why. The source's own errors come back as they are, and may have those codes too.
absl::StatusOr<v1::Profile> ReadTrace(const analysis::ByteSource& source);

}  // namespace benchlane::trace
