#pragma once

#include <string>
#include <utility>

#include "benchlane/v1/evidence.pb.h"

namespace benchlane::metrics {

inline v1::Doubt MakeDoubt(v1::Doubt::Kind kind, std::string text, double reach = 0) {
  v1::Doubt doubt;
  doubt.set_kind(kind);
  doubt.set_text(std::move(text));
  doubt.set_reach(reach);
  return doubt;
}

// For a result or an attempt, whose notes are the texts of its doubts.
template <typename Message>
void AddDoubt(const v1::Doubt& doubt, Message& to) {
  to.add_notes(doubt.text());
  *to.add_doubts() = doubt;
}

}  // namespace benchlane::metrics
