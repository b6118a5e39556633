#pragma once

#include <zlib.h>

#include <string>

#include "lib/base/file.h"

namespace benchlane::trace {

// Inflates a gzip stream of any number of members. What comes before a cut or damage is kept.
class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  // Fails only if `sink` does.
  absl::Status Add(absl::string_view bytes, const ByteSink& sink);

  // The stream is not gzip's, or its checksum is wrong: what it gave cannot be trusted.
  bool damaged() const { return damaged_; }
  // It has stopped at the end of a member.
  bool whole() const { return between_members_; }

 private:
  z_stream stream_{};
  std::string out_;
  bool between_members_ = false;
  bool damaged_ = false;
};

}  // namespace benchlane::trace
