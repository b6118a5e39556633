#include "lib/trace/read.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/base/utf16.h"
#include "lib/trace/decompress.h"
#include "lib/trace/formats.h"
#include "lib/trace/summarise.h"

namespace benchlane::trace {
namespace {

// Holds back the start of a stream until there is enough of it to tell its form.
class Head {
 public:
  explicit Head(ByteSink sink) : sink_(std::move(sink)) {}

  absl::Status Add(absl::string_view bytes) {
    if (passed_) return sink_(bytes);
    const size_t taken = std::min(bytes.size(), kBytes - held_.size());
    held_.append(bytes.data(), taken);
    if (held_.size() < kBytes) return absl::OkStatus();
    RETURN_IF_ERROR(Flush());
    return sink_(bytes.substr(taken));
  }

  absl::Status Flush() { return std::exchange(passed_, true) ? absl::OkStatus() : sink_(held_); }

 private:
  static constexpr size_t kBytes = 4096;
  ByteSink sink_;
  std::string held_;
  bool passed_ = false;
};

// Hands uncompressed text to the reader of its form.
class TraceText {
 public:
  TraceText(Recording& recording, int64_t& bytes_left)
      : recording_(recording), bytes_left_(bytes_left) {}

  absl::Status Add(absl::string_view bytes) {
    bytes_left_ -= std::ssize(bytes);
    if (bytes_left_ < 0) return Invalid("it passes the limit of ", FormatBytes(kMaxTraceBytes));
    if (empty() && !bytes.empty()) RETURN_IF_ERROR(Choose(bytes));
    return empty() ? absl::OkStatus() : reader_->Add(bytes);
  }

  bool empty() const { return reader_ == nullptr; }

  absl::Status Finish() { return empty() ? Invalid("it is empty") : reader_->Finish(); }

 private:
  absl::Status Choose(absl::string_view& head) {
    const bool wide = head.size() >= 4 && ((head[0] == 0 && head[1] != 0 && head[2] == 0) ||
                                           (head[1] == 0 && head[2] != 0 && head[3] == 0));
    RETURN_IF_ERROR(RefuseUtf16("it", wide ? "\xff\xfe" : head));
    absl::ConsumePrefix(&head, "\xef\xbb\xbf");
    reader_ = MakeTraceReader(head, recording_);
    return absl::OkStatus();
  }

  Recording& recording_;
  int64_t& bytes_left_;
  std::unique_ptr<TraceReader> reader_;
};

absl::Status Record(const metrics::ByteSource& source, int64_t& bytes_left, Recording& recording) {
  TraceText text(recording, bytes_left);
  Head text_head([&](absl::string_view bytes) { return text.Add(bytes); });
  const ByteSink to_text = [&](absl::string_view bytes) { return text_head.Add(bytes); };
  std::unique_ptr<Decompressor> packed;
  bool first = true;
  Head file_head([&](absl::string_view bytes) -> absl::Status {
    if (std::exchange(first, false)) packed = MakeDecompressor(bytes);
    return packed ? packed->Add(bytes, to_text) : to_text(bytes);
  });
  // A refusal is kept apart, so that the source adds nothing to its words.
  absl::Status refusal;
  const absl::Status read =
      source([&](absl::string_view bytes) { return refusal = file_head.Add(bytes); });
  RETURN_IF_ERROR(refusal);
  if (!read.ok()) return absl::DataLossError(read.message());
  RETURN_IF_ERROR(file_head.Flush());
  recording.cut_short = packed && !packed->whole();
  absl::Status status = text_head.Flush();
  if (status.ok()) status = text.Finish();
  if (packed && !packed->whole() && (absl::IsNotFound(status) || text.empty())) {
    return Invalid("its ", packed->format(), " data ends before any event; copy it again");
  }
  return status;
}

}  // namespace

absl::StatusOr<v1::Profile> ReadTrace(const metrics::ByteSource& source,
                                      const ReadOptions& options) {
  int64_t bytes_left = kMaxTraceBytes;
  return ReadTrace(source, options, bytes_left);
}

absl::StatusOr<v1::Profile> ReadTrace(const metrics::ByteSource& source, const ReadOptions& options,
                                      int64_t& bytes_left) {
  Recording recording;
  recording.options = options;
  RETURN_IF_ERROR(Record(source, bytes_left, recording));
  ASSIGN_OR_RETURN(v1::Profile profile, Summarise(recording));
  if (recording.undeclared && !profile.cut_short() && !profile.has_all() &&
      profile.operators().empty() && !recording.launched) {
    return NotFound("not a trace: it lists no kernels and no operators");
  }
  return profile;
}

bool IsOtherJson(const absl::StatusOr<v1::Profile>& result) {
  return absl::IsNotFound(result.status());
}

}  // namespace benchlane::trace
