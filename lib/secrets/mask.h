#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::secrets {

// A shorter value would turn up in output by chance, and masking it would garble numbers.
inline constexpr size_t kMinSecretBytes = 8;

// Hides the values of a job's secrets: as they are, as JSON and URLs spell them, and each line of
// one that has several. Every byte becomes a "*", so that sizes and offsets stay as they were.
class Mask {
 public:
  Mask() = default;
  explicit Mask(const google::protobuf::RepeatedPtrField<v1::Binding>& secrets);

  // Returns whether there was anything to hide.
  bool Apply(std::string& text) const;

  // ReadAt, of the file as it would be with the mask applied to all of it. Sets `hid` if there was
  // anything to hide, and otherwise leaves it.
  absl::StatusOr<std::string> Read(int fd, int64_t offset, size_t limit, bool& hid) const;

  // Of a file that has `size` bytes and may grow: how many are masked as they will be in the end.
  // The rest could be the start of a secret.
  absl::StatusOr<int64_t> SettledSize(int fd, int64_t size) const;

 private:
  std::vector<std::string> patterns_;
  // One less than the longest.
  int64_t reach_ = 0;
};

}  // namespace benchlane::secrets
