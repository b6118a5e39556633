#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"
#include "lib/metrics/metrics.h"
#include "lib/trace/read_options.h"

namespace benchlane::trace {

// Analyses a trace, plain or compressed, in one pass and in bounded memory. The form is
// told from the content. A trace with no device work and no operators has no `kind`.
//
// NOT_FOUND: it is no trace. INVALID_ARGUMENT: it may be one, but cannot be used, and the message
// says why. DATA_LOSS: the source failed, and the message is its own.
absl::StatusOr<v1::Profile> ReadTrace(const metrics::ByteSource& source,
                                      const ReadOptions& options = {});

// The same, for files that share one limit on their uncompressed bytes.
absl::StatusOr<v1::Profile> ReadTrace(const metrics::ByteSource& source, const ReadOptions& options,
                                      int64_t& bytes_left);

// Whether the file is nothing to speak of where it lies among traces. One that is empty, or shows
// "traceEvents" or "deviceProperties", may be what is left of a rank's trace, so it never is.
bool IsOtherJson(const absl::StatusOr<v1::Profile>& result);

}  // namespace benchlane::trace
