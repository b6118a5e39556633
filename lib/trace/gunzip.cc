#include "lib/trace/gunzip.h"

#include "lib/base/status.h"

namespace benchlane::trace {

Gunzip::Gunzip() : out_(size_t{256} << 10, '\0') {
  constexpr int kGzipOnly = 16;
  CHECK(inflateInit2(&stream_, kGzipOnly + MAX_WBITS) == Z_OK);
}

absl::Status Gunzip::Add(absl::string_view bytes, const ByteSink& sink) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = bytes.size();
  while (!damaged_) {
    if (between_members_) {
      // Archivers pad the end with zeros.
      for (; stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
      if (stream_.avail_in == 0) break;
      inflateReset(&stream_);
    }
    stream_.next_out = reinterpret_cast<Bytef*>(out_.data());
    stream_.avail_out = out_.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    between_members_ = result == Z_STREAM_END;
    damaged_ = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR;
    RETURN_IF_ERROR(sink(absl::string_view(out_.data(), out_.size() - stream_.avail_out)));
    if (stream_.avail_in == 0 && stream_.avail_out > 0) break;
  }
  return absl::OkStatus();
}

}  // namespace benchlane::trace
