#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "lib/metrics/formats/decoder.h"
#include "lib/metrics/formats/non_finite.h"
#include "lib/metrics/limits.h"

namespace benchlane::metrics {
namespace {

constexpr size_t kMaxJsonDepth = 64;

// The keys that a format's paths may name.
class NamedKeys {
 public:
  explicit NamedKeys(const v1::ResultFormat& format) {
    Add(format.rows());
    for (const auto* texts : {&format.has(), &format.benchmark(), &format.varying(), &format.same(),
                              &format.reason(), &format.date(), &format.commit()}) {
      for (const std::string& text : *texts) Add(text);
    }
    for (const v1::ResultFormat::Field& field : format.fields()) {
      Add(field.unit());
      for (const std::string& path : field.paths()) Add(path);
    }
    for (const auto* conditions : {&format.ignore(), &format.failed(), &format.lossy(),
                                   &format.skipped(), &format.dirty(), &format.fallback()}) {
      for (const v1::ResultFormat::Condition& condition : *conditions) {
        for (const v1::ResultFormat::Test& test : condition.tests()) {
          Add(test.path());
          if (test.op() < test.OPERATOR_MATCHES) Add(test.value());
        }
      }
    }
  }

  // `key` is as the file spells it, so one with an escape may be any.
  bool Has(absl::string_view key) {
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
    const bool named = absl::StrContains(key, '\\') || absl::StrContains(steps_, Dotted(key)) ||
                       std::ranges::any_of(globs_, [&](const auto& glob) {
                         return MatchStar(glob, key).has_value();
                       });
    if (answers_.size() < kMaxLabelsOfABlock && key.size() < kMaxMetricNameBytes)
      answers_.emplace(key, named);
    return named;
  }

 private:
  static std::string Dotted(absl::string_view text) {
    return absl::StrReplaceAll(
        absl::StrCat(".", text, "."),
        {{"[", "."}, {"]", "."}, {"=", "."}, {"{", "."}, {"}", "."}, {"^", "."}});
  }

  void Add(absl::string_view text) {
    const std::string dotted = Dotted(text);
    steps_ += dotted;
    for (const absl::string_view step : absl::StrSplit(dotted, '.')) {
      if (absl::StrContains(step, '*')) globs_.emplace_back(step);
    }
  }

  std::string steps_;
  std::vector<std::string> globs_;
  absl::flat_hash_map<std::string, bool> answers_;
};

// Cuts out each object that begins a line or stands in a list that does, less the members that the
// format does not name. Those may be a million timings, or the environment.
class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const v1::ResultFormat& format, Sink sink)
      : format_(format), sink_(std::move(sink)), keys_(format) {}

  void Add(absl::string_view bytes) override {
    for (size_t i = 0; i < bytes.size() && !done(); ++i) {
      const char byte = bytes[i];
      if (open_.empty()) {
        Seek(byte);
      } else if (in_string_) {
        ContinueString(byte);
      } else if (!absl::ascii_isspace(byte)) {
        ContinueObject(byte);
      }
    }
    if (kept_.size() > kMaxKeptJsonBytes)
      Abandon("has over " + FormatBytes(kMaxKeptJsonBytes) + " under the keys that are read");
  }

  void Finish() override {
    if (!open_.empty()) Abandon("ends in the middle of its JSON");
  }

 private:
  void Seek(char byte) {
    if (byte == '{' && may_begin_) {
      ContinueObject(byte);
    } else if (byte == '\n' || byte == '\r') {
      may_begin_ = true;
    } else if (may_begin_) {
      may_begin_ = absl::StrContains(" \t[,\xef\xbb\xbf", byte);
    }
  }

  void Keep(char byte) {
    if (dropping_at_ == 0) kept_ += byte;
  }

  void ContinueString(char byte) {
    if (byte == '\n') return Abandon("has a line that ends inside a JSON string");
    Keep(byte);
    if (std::exchange(escaped_, false)) return;
    escaped_ = byte == '\\';
    in_string_ = byte != '"';
    if (in_string_ || !std::exchange(awaits_key_, false) || dropping_at_ != 0) return;
    if (keys_.Has(absl::string_view(kept_).substr(key_at_ + 1, kept_.size() - key_at_ - 2))) return;
    kept_.resize(key_at_);
    kept_ += R"("":0)";
    dropping_at_ = open_.size();
  }

  void ContinueObject(char byte) {
    if (awaits_key_ && byte != '"' && byte != '}') return Abandon("is not valid JSON");
    if ((byte == ',' || byte == '}') && open_.size() == dropping_at_) dropping_at_ = 0;
    key_at_ = kept_.size();
    Keep(byte);
    if (byte == '"') {
      in_string_ = true;
    } else if (byte == '{' || byte == '[') {
      open_ += byte;
      awaits_key_ = byte == '{';
      if (open_.size() > kMaxJsonDepth) Abandon("nests its JSON too deeply");
    } else if (byte == ',') {
      awaits_key_ = open_.back() == '{';
    } else if (byte == '}' || byte == ']') {
      open_.pop_back();
      awaits_key_ = false;
      if (open_.empty()) EndObject();
    }
  }

  void EndObject() {
    const Document document =
        Document::parse(QuoteNonFinite(ToUtf8(kept_)), nullptr, /*allow_exceptions=*/false);
    if (document.is_discarded()) return Abandon("is not valid JSON");
    recognised_ |= sink_(document, 0);
    kept_.clear();
    dropping_at_ = 0;
  }

  bool HasKeysOfFormat() const {
    const auto is_there = [&](absl::string_view path) {
      return absl::StrContains(kept_,
                               absl::StrCat("\"", path.substr(0, path.find_first_of(".[}")), "\""));
    };
    if (!format_.has().empty() && !recognised_) return std::ranges::all_of(format_.has(), is_there);
    if (!format_.from().empty() && format_.from() != "log") return true;
    if (!format_.rows().empty()) return is_there(format_.rows());
    return std::ranges::any_of(format_.has(), is_there) ||
           std::ranges::any_of(
               format_.fields(),
               [&](const auto& field) { return std::ranges::any_of(field.paths(), is_there); }) ||
           std::ranges::any_of(format_.benchmark(), [&](const std::string& name) {
             return is_there(name.substr(name.find('{') + 1));
           });
  }

  // Other programs' output may look like JSON too, so it is a fault only with the format's keys.
  void Abandon(std::string why) {
    if (HasKeysOfFormat()) Stop(std::move(why));
    kept_.clear();
    open_.clear();
    dropping_at_ = 0;
    in_string_ = escaped_ = awaits_key_ = false;
  }

  const v1::ResultFormat& format_;
  Sink sink_;
  NamedKeys keys_;
  std::string kept_;
  // The brackets that are open.
  std::string open_;
  // The depth of the member that is being left out, or 0.
  size_t dropping_at_ = 0;
  size_t key_at_ = 0;
  bool recognised_ = false;
  bool may_begin_ = true;
  bool awaits_key_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace

std::unique_ptr<Decoder> MakeJsonDecoder(const v1::ResultFormat& format, Decoder::Sink sink) {
  return std::make_unique<JsonDecoder>(format, std::move(sink));
}

}  // namespace benchlane::metrics
