#pragma once

#include "benchlane/v1/verdict.pb.h"

namespace benchlane::verdict {

// What the gate makes of the judgement's rows and parity. `whole`: no case is known to be gone.
v1::GateResult DecideGate(v1::Gate gate, const v1::Judgement& judgement, bool whole);

}  // namespace benchlane::verdict
