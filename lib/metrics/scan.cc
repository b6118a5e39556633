#include "lib/metrics/scan.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/base/glob.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/lines.h"
#include "lib/metrics/mark_evidence.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/searcher.h"
#include "lib/metrics/thinning.h"

namespace benchlane::metrics {
namespace {

// Enough of the line before a record to show its epoch and step.
constexpr size_t kPreviousBytes = 256;

struct RuleReader {
  Evidence* metric;
  Pattern pattern;
  std::optional<Glob> from;
  // What its regex has named so far, and those names in order.
  std::map<std::string, Evidence> named;
  std::vector<std::string> names;
};

// An entry for one of the names changes only the keys that it gives.
Evidence* NamedMetricOf(RuleReader& reader, absl::string_view held,
                        const std::vector<Evidence>& all) {
  const std::string name = absl::StrReplaceAll(reader.metric->rule.name(), {{"*", held}});
  if (const auto found = reader.named.find(name); found != reader.named.end()) {
    return &found->second;
  }
  const auto own = std::ranges::find(all, name, [](const Evidence& e) { return e.rule.name(); });
  if (!IsMetricName(name) || IsSideMetric(name) || (own != all.end() && HasPattern(own->rule))) {
    return nullptr;
  }
  if (reader.names.size() == kMaxNamedMetrics) {
    ScannedValues& scanned = reader.metric->scanned.back();
    scanned.over_limit = true;
    scanned.fault =
        absl::StrCat("its regex names more metrics than the limit of ", kMaxNamedMetrics);
    return nullptr;
  }
  v1::MetricRule rule = reader.metric->rule;
  rule.set_name(name);
  if (own != all.end()) rule.MergeFrom(own->rule);
  reader.names.push_back(name);
  return &reader.named.emplace(name, Evidence{rule}).first->second;
}

// The way of some rules through one log or file.
class Pass {
 public:
  Pass(std::vector<Searcher> searchers, bool any_regex, bool finds_warm_ups)
      : searchers_(std::move(searchers)), any_regex_(any_regex), finds_warm_ups_(finds_warm_ups) {}
  Pass(const Pass&) = delete;

  const std::vector<Searcher>& searchers() const { return searchers_; }
  void Add(absl::string_view bytes) { splitter_.Add(bytes); }

  void Finish() {
    splitter_.Finish();
    for (Searcher& searcher : searchers_) searcher.Finish(point_anywhere_);
  }

 private:
  void Read(Line line) {
    // A regex's `.` does not match a byte that is not UTF-8.
    if (any_regex_ && !line.ascii && !IsUtf8(line.text)) {
      repaired_ = ToUtf8(line.text);
      line.text = repaired_;
    }
    point_anywhere_ = point_anywhere_ || ShowsDecimalPoint(line.text);
    for (Searcher& searcher : searchers_) searcher.Read(line, previous_);
    if (!finds_warm_ups_) return;
    const absl::string_view head = line.text.substr(0, kPreviousBytes);
    const bool names_epoch = absl::StrContains(head, "poch");
    if (names_epoch || !previous_names_epoch_) previous_.assign(head.data(), head.size());
    previous_names_epoch_ |= names_epoch;
  }

  std::vector<Searcher> searchers_;
  const bool any_regex_;
  const bool finds_warm_ups_;
  LineSplitter splitter_{[this](const Line& line) { Read(line); }};
  std::string repaired_;
  std::string previous_;
  bool previous_names_epoch_ = false;
  bool point_anywhere_ = false;
};

v1::Curve CurveOf(const StepCollector& collector, size_t most_steps) {
  const Evidence& metric = collector.metric();
  const std::vector<double>& values = metric.scanned.back().steps;
  v1::Curve curve;
  curve.set_metric(metric.rule.name());
  curve.set_unit(ToUtf8(collector.unit()));
  curve.set_scaled(metric.rule.has_scale() || metric.rule.per_device());
  curve.set_count(std::ssize(values));
  for (const size_t step : StepsToDraw(values, most_steps)) {
    curve.add_steps(static_cast<int64_t>(step));
    curve.add_values(values[step]);
  }
  return curve;
}

// Files may each name other metrics, but one that names none lacks them all.
void AddFilesWithoutNames(RuleReader& reader) {
  std::set<std::string> giving;
  for (const auto& [name, metric] : reader.named) {
    for (const ScannedValues& scanned : metric.scanned) giving.insert(scanned.place);
  }
  const std::vector<ScannedValues>& files = reader.metric->scanned;
  const auto lacking = std::ranges::find_if(
      files, [&](const ScannedValues& file) { return !giving.contains(file.place); });
  if (lacking == files.end()) return;
  for (auto& [name, metric] : reader.named) metric.scanned.push_back(*lacking);
}

std::vector<Evidence> WithNamedMetrics(std::vector<Evidence>& all,
                                       std::vector<RuleReader>& readers) {
  std::vector<Evidence> joined;
  for (Evidence& metric : all) {
    const auto reader = std::ranges::find(readers, &metric, &RuleReader::metric);
    if (reader == readers.end() && std::ranges::any_of(readers, [&](const RuleReader& each) {
          return each.named.contains(metric.rule.name());
        })) {
      continue;
    }
    if (reader == readers.end() || reader->names.empty() ||
        std::ranges::any_of(metric.scanned, &ScannedValues::over_limit)) {
      joined.push_back(std::move(metric));
      continue;
    }
    for (const std::string& name : reader->names) {
      joined.push_back(std::move(reader->named.at(name)));
    }
  }
  return joined;
}

}  // namespace

class TextScan::Readers {
 public:
  explicit Readers(const std::vector<v1::MetricRule>& rules) {
    for (const v1::MetricRule& rule : rules) {
      if (HasPattern(rule) || !IsBuiltInMetric(rule.name())) all_.push_back({rule});
    }
    for (Evidence& metric : all_) {
      if (!HasPattern(metric.rule)) continue;
      absl::StatusOr<Pattern> pattern = Pattern::Compile(metric.rule);
      if (!pattern.ok()) {
        metric.scanned.push_back({.fault = std::string{pattern.status().message()}});
        continue;
      }
      any_regex_ |= pattern->is_regex();
      finds_warm_ups_ |= metric.rule.auto_skip();
      readers_.push_back({&metric, *std::move(pattern)});
      if (!metric.rule.from().empty()) readers_.back().from.emplace(metric.rule.from());
    }
    log_ = Begin(nullptr);
  }

  Pass& log() { return *log_; }
  size_t steps() const { return steps_; }

  absl::StatusOr<std::vector<Evidence>> Finish(const std::vector<ReturnedFile>& returned) {
    log_->Finish();
    std::vector<const ReturnedFile*> files;
    files.reserve(returned.size());
    for (const ReturnedFile& file : returned) files.push_back(&file);
    std::sort(files.begin(), files.end(), [](auto* a, auto* b) { return a->name < b->name; });
    for (const ReturnedFile* file : files) {
      const std::unique_ptr<Pass> pass = Begin(file);
      if (pass->searchers().empty() || !file->bytes) continue;
      RETURN_IF_ERROR(file->bytes([&](absl::string_view bytes) {
        pass->Add(bytes);
        return absl::OkStatus();
      }));
      pass->Finish();
    }
    for (RuleReader& reader : readers_) AddFilesWithoutNames(reader);
    return WithNamedMetrics(all_, readers_);
  }

 private:
  // A null `file` is the log.
  std::unique_ptr<Pass> Begin(const ReturnedFile* file) {
    std::vector<Searcher> searchers;
    searchers.reserve(readers_.size());
    for (RuleReader& reader : readers_) {
      const std::optional<Glob>& from = reader.from;
      if (from.has_value() ? file == nullptr || !from->Matches(file->name) : file != nullptr) {
        continue;
      }
      searchers.emplace_back(
          *reader.metric, reader.pattern,
          [&reader, this](absl::string_view held) { return NamedMetricOf(reader, held, all_); },
          file == nullptr ? "the log" : Quoted(file->name), steps_);
    }
    return std::make_unique<Pass>(std::move(searchers), any_regex_, finds_warm_ups_);
  }

  std::vector<Evidence> all_;
  std::vector<RuleReader> readers_;
  bool any_regex_ = false;
  bool finds_warm_ups_ = false;
  size_t steps_ = 0;
  std::unique_ptr<Pass> log_;
};

TextScan::TextScan(const std::vector<v1::MetricRule>& rules)
    : readers_(std::make_unique<Readers>(rules)) {}

TextScan::~TextScan() = default;

bool TextScan::reads_log() const { return !readers_->log().searchers().empty(); }

void TextScan::AddLog(absl::string_view bytes) { readers_->log().Add(bytes); }

size_t TextScan::steps() const { return readers_->steps(); }

std::vector<v1::Curve> TextScan::Curves(size_t most_curves, size_t most_steps) const {
  std::vector<v1::Curve> curves;
  for (const Searcher& searcher : readers_->log().searchers()) {
    for (const auto& [name, collector] : searcher.collectors()) {
      if (curves.size() == most_curves) return curves;
      const v1::MetricRule& rule = collector.metric().rule;
      if (collector.HasSureSteps() && !rule.hidden() && rule.minus().empty())
        curves.push_back(CurveOf(collector, most_steps));
    }
  }
  return curves;
}

absl::StatusOr<std::vector<Evidence>> TextScan::Finish(const std::vector<ReturnedFile>& files) {
  return readers_->Finish(files);
}

}  // namespace benchlane::metrics
