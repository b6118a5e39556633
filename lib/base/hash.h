#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace benchlane {

class Sha256 {
 public:
  Sha256();
  void Add(absl::string_view bytes);
  // The hash in lower-case hex. Call it once.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256Hex(absl::string_view bytes);

// Whether `text` is lower-case hex of that many bytes, and so safe as a file name.
bool IsHex(absl::string_view text, size_t bytes);
inline bool IsSha256(absl::string_view text) { return IsHex(text, 32); }

// That many unguessable bytes, at most 256, in hex.
std::string RandomHex(size_t bytes);

}  // namespace benchlane
