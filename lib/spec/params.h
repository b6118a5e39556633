#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// The parameter that holds the variant's name.
inline constexpr absl::string_view kVariantParam = "variant";

// Every parameter that any case of a job has.
class ParamTable {
 public:
  struct Param {
    enum class Kind { kAxis, kConstant, kCaseOnly, kVariantOnly };
    std::string name;
    Kind kind = Kind::kConstant;
    Where where;
    // An axis's values, or a constant's one.
    std::vector<std::string> values;
    // `--set` gave `values`.
    bool set = false;
    // Its value, or whether it has one, differs between cases.
    bool varies = false;
    // A variant sets it. Then neither a case nor `--set` does.
    bool set_by_variant = false;
    bool differs_between_variants = false;
  };

  // Adds the parameter that `node`'s key names, which the table does not have yet.
  absl::Status Add(const Node& node, Param::Kind kind);

  // The parameter's index, or -1.
  int Find(absl::string_view name) const;
  std::vector<std::string> Names() const;

  // Whether the job has variants, so that `$variant` is not the same in all of a case's runs.
  bool has_variants() const { return has_variants_; }
  void set_has_variants() { has_variants_ = true; }

  int size() const { return static_cast<int>(params_.size()); }
  const Param& operator[](int index) const { return params_[index]; }
  Param& operator[](int index) { return params_[index]; }

 private:
  std::vector<Param> params_;
  absl::flat_hash_map<std::string, int> indexes_;
  bool has_variants_ = false;
};

// One case's values, in the table's order; null for a parameter that the case lacks.
using ParamValues = std::vector<const std::string*>;

// One side of a comparison. A job without variants has one, with no name.
struct Variant {
  std::string name;
  // By index, the value of every parameter that any variant sets.
  absl::flat_hash_map<int, std::string> values;
};

// Refuses a key that cannot name a parameter.
absl::Status CheckParamName(const Node& node);

// Refuses a value that could not reach a command.
absl::Status CheckParamValue(const Where& where, absl::string_view name, absl::string_view value);

}  // namespace benchlane::spec
