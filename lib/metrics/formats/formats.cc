#include "lib/metrics/formats/formats.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "absl/strings/str_cat.h"
#include "lib/base/glob.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/formats/decoder.h"
#include "lib/metrics/formats/gathering.h"
#include "lib/metrics/formats/metrics_json.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/name_glob.h"

namespace benchlane::metrics {
namespace {

// One format's rows, from all the sources that it has been given.
class FormatReader {
 public:
  explicit FormatReader(const v1::ResultFormat& format) : format_(format), reader_(format) {
    if (!format.from().empty()) from_.emplace(format.from());
  }

  const v1::ResultFormat& format() const { return format_; }
  bool found() const { return !rows_.empty() || !fault_.empty(); }

  bool Takes(const std::string& file) const {
    return file != kMetricsJson && format_.from() != "log" && (!from_ || from_->Matches(file));
  }

  // CSV has nothing but its `start` to be found by among other lines.
  bool TakesLog() const {
    return format_.from() == "log" ||
           (!from_ && format_.type() != format_.TYPE_TENSORBOARD &&
            (format_.type() != format_.TYPE_CSV || !format_.start().empty()));
  }

  void Begin(absl::string_view file) {
    file_ = file;
    const auto sink = [this](const Document& document, int part) { return Take(document, part); };
    decoder_ = format_.type() == format_.TYPE_JSON          ? MakeJsonDecoder(format_, sink)
               : format_.type() == format_.TYPE_BLOCK       ? MakeBlockDecoder(format_, sink)
               : format_.type() == format_.TYPE_TENSORBOARD ? MakeTensorBoardDecoder(sink)
                                                            : MakeTableDecoder(format_, sink);
  }

  // Returns whether it wants more.
  bool Add(absl::string_view bytes) {
    if (decoder_->done() || !fault_.empty()) return false;
    decoder_->Add(bytes);
    return true;
  }

  void End() {
    if (!decoder_->done()) decoder_->Finish();
    if (!decoder_->fault().empty()) Fail(decoder_->fault());
  }

  void Report(Gathering& gathering, FormatResults& results) {
    if (!found()) return;
    const bool first = results.answered.empty();
    results.answered.insert(OwnerOf(format_));
    if (!fault_.empty()) return gathering.Refuse(fault_);
    provenance_.settings = NameBenchmarks(format_, rows_);
    if (first) results.provenance = provenance_;
    gathering.Add(format_, std::move(rows_));
  }

 private:
  void Fail(absl::string_view what) {
    if (fault_.empty()) fault_ = absl::StrCat(PlaceOf(file_), " ", what);
  }

  bool Take(const Document& document, int part) {
    if (!fault_.empty() || !reader_.Recognises(document)) return false;
    const bool is_json = format_.type() == format_.TYPE_JSON;
    for (const Row& row : RowsOf(document, is_json ? format_.rows() : "", file_)) {
      absl::StatusOr<std::optional<RowContent>> content = reader_.Read(row);
      if (!content.ok()) Fail(content.status().message());
      if (!content.ok() || !*content) continue;
      // Only a name shows that a row without values was meant to have some.
      if ((*content)->values.empty() && !(*content)->mishap && (*content)->loss.empty() &&
          (*content)->name.empty())
        continue;
      steps_ += (*content)->values.size();
      size_t name_bytes = (*content)->name.size() + (*content)->identity.size();
      for (const std::string& setting : (*content)->settings) name_bytes += setting.size();
      if (rows_.size() == kMaxRowsPerFormat || steps_ > kMaxStepsPerMetric ||
          name_bytes > kMaxBlockLineBytes) {
        Fail(absl::StrCat("is past the limit of ", kMaxRowsPerFormat, " rows, ", kMaxStepsPerMetric,
                          " values, or ", kMaxBlockLineBytes, " bytes in a name"));
        break;
      }
      if (rows_.empty() || format_.repeats() == format_.REPEATS_LAST)
        provenance_ = reader_.ProvenanceOf(row);
      rows_.push_back({**std::move(content), file_, part});
    }
    return true;
  }

  const v1::ResultFormat& format_;
  std::optional<Glob> from_;
  RowReader reader_;
  std::unique_ptr<Decoder> decoder_;
  absl::string_view file_;
  std::vector<PlacedRow> rows_;
  size_t steps_ = 0;
  std::string fault_;
  Provenance provenance_;
};

// In one pass, which ends when no reader wants more.
absl::Status Feed(absl::string_view file, const ByteSource& source,
                  const std::vector<FormatReader*>& readers, size_t most_bytes = SIZE_MAX) {
  if (readers.empty() || !source) return absl::OkStatus();
  for (FormatReader* reader : readers) reader->Begin(file);
  bool enough = false;
  const absl::Status status = source([&](absl::string_view bytes) {
    bytes = bytes.substr(0, most_bytes);
    most_bytes -= bytes.size();
    bool wanted = false;
    for (FormatReader* reader : readers) wanted |= reader->Add(bytes);
    enough = !wanted || most_bytes == 0;
    return enough ? absl::CancelledError() : absl::OkStatus();
  });
  if (!enough) RETURN_IF_ERROR(status);
  for (FormatReader* reader : readers) reader->End();
  return absl::OkStatus();
}

template <typename Predicate>
std::vector<FormatReader*> ReadersThat(std::deque<FormatReader>& all, Predicate suits) {
  std::vector<FormatReader*> readers;
  for (FormatReader& reader : all) {
    if (suits(reader)) readers.push_back(&reader);
  }
  return readers;
}

}  // namespace

MetricValue ValueOfMishap(const std::vector<v1::MetricRule>& rules, const Mishap& mishap) {
  MetricValue value{.name = mishap.metric, .value = NAN, .labels = mishap.labels};
  if (const v1::MetricRule* rule = RuleOf(rules, mishap.metric)) {
    value.unit = rule->unit();
    value.better = rule->better();
    value.across = rule->across();
    value.across_percentile = rule->across_percentile();
  }
  v1::Doubt& doubt = value.doubts.emplace_back(mishap.doubt);
  doubt.set_text((doubt.kind() == doubt.KIND_FAILED ? "failed: " : "was skipped: ") + doubt.text());
  return value;
}

absl::StatusOr<FormatResults> ReadFormats(const Formats& formats,
                                          const std::vector<v1::MetricRule>& rules,
                                          const RunOutput& output) {
  std::deque<FormatReader> readers(formats.begin(), formats.end());
  std::map<std::string, const ReturnedFile*> by_name;
  for (const ReturnedFile& file : output.files) by_name[file.name] = &file;
  for (const auto& entry : by_name) {
    const auto takes = [&](const FormatReader& reader) { return reader.Takes(entry.first); };
    RETURN_IF_ERROR(Feed(entry.first, entry.second->bytes, ReadersThat(readers, takes)));
  }
  std::set<std::string> served;
  for (const FormatReader& reader : readers) {
    if (reader.found()) served.insert(OwnerOf(reader.format()));
  }
  RETURN_IF_ERROR(Feed("", output.log, ReadersThat(readers, [&](const FormatReader& reader) {
                         return reader.TakesLog() && !served.contains(OwnerOf(reader.format()));
                       })));
  FormatResults results;
  Gathering gathering(rules, results);
  for (FormatReader& reader : readers) reader.Report(gathering, results);
  gathering.Finish(output.allow_failures);
  return results;
}

absl::StatusOr<std::string> RecognisePreset(const Formats& formats, const ReturnedFile& file,
                                            size_t most_bytes) {
  std::deque<FormatReader> all(formats.begin(), formats.end());
  // One that goes by the file's name alone would take any table for its own.
  const std::vector<FormatReader*> readers =
      ReadersThat(all, [](const FormatReader& reader) { return reader.format().from().empty(); });
  RETURN_IF_ERROR(Feed(file.name, file.bytes, readers, most_bytes));
  const auto found = std::ranges::find_if(readers, &FormatReader::found);
  return found == readers.end() ? "" : (*found)->format().preset();
}

}  // namespace benchlane::metrics
