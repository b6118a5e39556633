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
    enum class Kind { kAxis, kConstant, kCaseOnly };
    std::string name;
    Kind kind = Kind::kConstant;
    Where where;
    // An axis's values, or a constant's one.
    std::vector<std::string> values;
    // `--set` gave `values`.
    bool set = false;
    // Its value, or whether it has one, differs between cases.
    bool varies = false;
  };

  // Adds the parameter that `node`'s key names, which the table does not have yet.
  absl::Status Add(const Node& node, Param::Kind kind);

  // The parameter's index, or -1.
  int Find(absl::string_view name) const;
  std::vector<std::string> Names() const;

  int size() const { return static_cast<int>(params_.size()); }
  const Param& operator[](int index) const { return params_[index]; }
  Param& operator[](int index) { return params_[index]; }

 private:
  std::vector<Param> params_;
  absl::flat_hash_map<std::string, int> indexes_;
};

// One case's values, in the table's order; null for a parameter that the case lacks.
using ParamValues = std::vector<const std::string*>;

// Refuses a value that could not reach a command.
absl::Status CheckParamValue(const Where& where, absl::string_view name, absl::string_view value);

}  // namespace benchlane::spec
