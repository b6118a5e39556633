#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "lib/base/status.h"
#include "lib/spec/node.h"
#include "lib/spec/params.h"

namespace benchlane::spec {

// Reads a job's fields with one case's parameters in place of their names.
class Scope {
 public:
  Scope(const ParamTable& params, ParamValues values)
      : params_(params), values_(std::move(values)) {}

  const ParamTable& params() const { return params_; }
  // The variant's value of a parameter, else the case's, or null.
  const std::string* Value(int index);
  // The variant whose fields are being read. Null, as at first, for those that all variants share,
  // which may name nothing that a variant sets.
  const Variant* variant() const { return variant_; }
  void set_variant(const Variant* variant) { variant_ = variant; }
  // Parameters that go before all others, as a profile's do. None at first.
  absl::Span<const Node> overrides() const { return overrides_; }
  void set_overrides(absl::Span<const Node> overrides) { overrides_ = overrides; }
  const std::string* Override(absl::string_view name) const;

  // The entries of `load`. Only the agent knows their values. None at first.
  void set_load_axes(absl::Span<const Node> axes) { load_axes_ = axes; }
  bool IsLoadAxis(absl::string_view name) const;

  // A scalar with `$name`, `${name}` and `$$` replaced.
  absl::StatusOr<std::string> Text(const Node& node);
  // The same as a template, which leaves the agent's and the run's variables to the agent.
  absl::StatusOr<std::string> Template(const Node& node);
  // Text that is shown in tables: short, and with no control characters.
  absl::StatusOr<std::string> Label(const Node& node);

  absl::StatusOr<int> Integer(const Node& node, int min, int max);
  absl::StatusOr<bool> Boolean(const Node& node);
  absl::StatusOr<int64_t> Milliseconds(const Node& node);
  // Which of `words` it is. `noun` says what they are.
  absl::StatusOr<size_t> Choice(const Node& node, absl::string_view noun,
                                absl::Span<const absl::string_view> words);

  // How often a parameter that differs between cases has been read.
  int64_t varying_reads() const { return varying_reads_; }
  // The bytes of text read or made so far.
  size_t work() const { return work_; }

 private:
  absl::StatusOr<std::string> Substitute(const Node& node, bool as_template);
  absl::StatusOr<std::string> Resolve(const Node& node, absl::string_view name, bool as_template);

  const ParamTable& params_;
  ParamValues values_;
  const Variant* variant_ = nullptr;
  absl::Span<const Node> overrides_;
  absl::Span<const Node> load_axes_;
  int64_t varying_reads_ = 0;
  size_t work_ = 0;
};

// A part of a case. If reading it touched no parameter that varies, the next case reuses it.
template <typename T>
class Reused {
 public:
  // `read` returns a StatusOr<T> from the same nodes on every call.
  template <typename Read>
  absl::StatusOr<const T*> Get(const Scope& scope, Read read) {
    if (!reusable_) {
      const int64_t before = scope.varying_reads();
      ASSIGN_OR_RETURN(value_, read());
      reusable_ = scope.varying_reads() == before;
    }
    return &value_;
  }

 private:
  T value_;
  bool reusable_ = false;
};

}  // namespace benchlane::spec
