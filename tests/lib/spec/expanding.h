#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "lib/spec/job.h"
#include "tests/support/testing.h"

namespace benchlane::spec {

using Words = std::vector<std::string>;

struct Expanded {
  JobOutline outline;
  std::vector<v1::CaseSpec> cases;

  const v1::VariantSpec& variant(int index = 0) const { return cases.at(index).variants(0); }
  const v1::Command& command(int index = 0) const { return variant(index).command(); }
};

// The first file is job.yaml, and each later one with.yaml.
inline v1::JobDefinition Define(const Words& files, const Words& sets = {}) {
  v1::JobDefinition definition;
  for (const std::string& text : files) {
    v1::JobDefinition::File& file = *definition.add_files();
    file.set_name(definition.files_size() == 1 ? "job.yaml" : "with.yaml");
    file.set_text(text);
  }
  for (const std::string& set : sets) definition.add_sets(set);
  return definition;
}

inline absl::StatusOr<Expanded> TryExpand(const v1::JobDefinition& definition) {
  Expanded out;
  const auto keep = [&](const v1::CaseSpec& spec) {
    out.cases.push_back(spec);
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(out.outline, ExpandJob(definition, keep));
  EXPECT_EQ(out.outline.case_count, out.cases.size());
  return out;
}

inline Expanded Expand(const std::string& text, const Words& sets = {}) {
  return Must(TryExpand(Define({text}, sets)));
}

inline std::string Refusal(const std::string& text, const Words& sets = {}) {
  const auto outline =
      ExpandJob(Define({text}, sets), [](const v1::CaseSpec&) { return absl::OkStatus(); });
  EXPECT_EQ(outline.status().code(), absl::StatusCode::kInvalidArgument) << text.substr(0, 200);
  return ErrorOf(outline);
}

// Parameters or bindings as "a=1 b=2".
template <typename Pairs>
std::string Spell(const Pairs& pairs) {
  return absl::StrJoin(pairs, " ", [](std::string* out, const auto& pair) {
    absl::StrAppend(out, pair.name(), "=", pair.value());
  });
}

inline Words CasesOf(const Expanded& job) {
  Words cases;
  for (const v1::CaseSpec& spec : job.cases) cases.push_back(Spell(spec.params()));
  return cases;
}

}  // namespace benchlane::spec
