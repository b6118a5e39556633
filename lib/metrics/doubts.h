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

// The doubt that says that a benchmark failed, else one that says that it was skipped, else null.
template <typename Doubts>
const v1::Doubt* MishapAmong(const Doubts& doubts) {
  const v1::Doubt* skipped = nullptr;
  for (const v1::Doubt& doubt : doubts) {
    if (doubt.kind() == v1::Doubt::KIND_FAILED) return &doubt;
    if (doubt.kind() == v1::Doubt::KIND_SKIPPED) skipped = &doubt;
  }
  return skipped;
}

// For a result or an attempt, whose notes are the texts of its doubts.
template <typename Message>
void AddDoubt(const v1::Doubt& doubt, Message& to) {
  to.add_notes(doubt.text());
  *to.add_doubts() = doubt;
}

}  // namespace benchlane::metrics
