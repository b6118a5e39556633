#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/metrics/formats/line_decoder.h"
#include "lib/metrics/limits.h"

namespace benchlane::metrics {
namespace {

std::string Trimmed(absl::string_view text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

// `min = 1 ms, max = 2 ms` is an object.
Document ValueAfterLabel(absl::string_view text) {
  if (!absl::StrContains(text, " = ")) return Trimmed(text);
  Document parts = Document::object();
  for (const absl::string_view part : absl::StrSplit(text, ", ")) {
    const std::pair<absl::string_view, absl::string_view> sides = absl::StrSplit(part, " = ");
    parts.emplace(Trimmed(sides.first), Trimmed(sides.second));
  }
  return parts;
}

// A block is one document of its `LABEL: VALUE` lines, where a label's first value counts. They are
// also found under the last line before them that has no colon.
class BlockDecoder final : public LineDecoder {
 public:
  using LineDecoder::LineDecoder;

 private:
  void Open(absl::string_view head) override {
    block_ = Document::object();
    heading_.clear();
    lines_ = 0;
    Take(head, false);
  }

  void Take(absl::string_view line, bool /*after_blank*/) override {
    if (line.size() > kMaxBlockLineBytes) return;
    if (++lines_ > kMaxLabelsOfABlock) return Leave();
    const size_t colon = line.find(':');
    if (colon == absl::string_view::npos) {
      heading_ = Trimmed(line);
      return;
    }
    const std::string label = Trimmed(line.substr(0, colon));
    const Document value = ValueAfterLabel(line.substr(colon + 1));
    block_.emplace(label, value);
    if (heading_.empty()) return;
    Document& section = *block_.emplace(heading_, Document::object()).first;
    if (section.is_object()) section.emplace(label, value);
  }

  void Close() override { Emit(std::move(block_)); }

  Document block_;
  std::string heading_;
  size_t lines_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> MakeBlockDecoder(const v1::ResultFormat& format, Decoder::Sink sink) {
  return std::make_unique<BlockDecoder>(format, std::move(sink));
}

}  // namespace benchlane::metrics
