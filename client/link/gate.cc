#include "client/link/gate.h"

#include "lib/base/status.h"
#include "lib/verdict/judged_metrics.h"

namespace benchlane::client {

absl::Status CheckGate(const v1::CaseSpec& spec, Gate gate) {
  if (gate == Gate::kNone) return absl::OkStatus();
  if (spec.variants_size() < 2) {
    return Invalid("--gate needs a comparison: give the job `variants`, or use --against REF");
  }
  RETURN_IF_ERROR(verdict::CheckGateHasAMetric(spec));
  if (gate == Gate::kStrict || spec.repeat() > 1) return absl::OkStatus();
  return Invalid("--gate could never close on one pair of runs; raise `repeat`, or make it auto");
}

}  // namespace benchlane::client
