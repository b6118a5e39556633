#include "lib/metrics/formats/metrics_json.h"

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/formats/non_finite.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/names.h"
#include "lib/metrics/number.h"

namespace benchlane::metrics {
namespace {

// Takes the parser's events, so that no tree is built however the file nests.
class JsonCollector : public nlohmann::json::json_sax_t {
 public:
  explicit JsonCollector(FileMetrics& out) : out_(out) {}

  bool null() override { return Reject("null"); }
  bool boolean(bool value) override { return Reject(value ? "true" : "false"); }
  bool binary(binary_t& /*value*/) override { return Reject("bytes"); }
  bool number_integer(number_integer_t value) override { return Keep(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    return Keep(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return Keep(value); }

  bool string(string_t& text) override {
    const Number number = ReadNumber(text);
    if (number.kind == Number::Kind::kValue && number.length == text.size()) {
      return Keep(number.value);
    }
    return Reject(absl::StrCat("the text ", Quoted(text)));
  }

  bool start_object(size_t /*size*/) override { return Enter(depth_ == 0, "an object"); }
  bool start_array(size_t /*size*/) override { return Enter(depth_ == 1, "a nested list"); }
  bool end_object() override { return Leave(); }
  bool end_array() override { return Leave(); }

  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    if (!IsMetricName(name)) {
      return Stop("has the key ", Quoted(name), "; a metric's name is 1 to ", kMaxMetricNameBytes,
                  " bytes of printable text");
    }
    const auto [entry, is_new] = keys_.try_emplace(name, Key{out_.metrics.size()});
    if (is_new && out_.metrics.size() == kMaxMetricsJsonKeys) {
      return Stop("has more than ", kMaxMetricsJsonKeys, " keys; write a series as one list");
    }
    if (std::exchange(entry->second.last_object, objects_) == objects_) {
      return Stop("has the key ", Quoted(name), " twice; write several values as one list");
    }
    if (is_new) out_.metrics.push_back({.name = name, .place = kMetricsJson});
    current_ = entry->second.place;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    absl::string_view what = error.what();
    what.remove_prefix(what.find(' ') + 1);  // The library's own error code.
    return Stop("is not valid JSON: ", Printable(Shorten(what, 240)));
  }

 private:
  template <typename... Parts>
  bool Stop(const Parts&... parts) {
    out_.fault = absl::StrCat(kMetricsJson, " ", parts...);
    out_.metrics.clear();
    return false;
  }

  bool Reject(absl::string_view what) {
    if (depth_ == 0 && objects_ > 0) return Stop("is not valid JSON: ", what, " follows an object");
    if (depth_ == 0) return Stop(R"(is not an object; write it like {"name": 1.5})");
    std::string& fault = out_.metrics[current_].fault;
    if (fault.empty()) {
      fault = absl::StrCat(kMetricsJson, " gives ", what, "; write a number or a list of numbers");
    }
    return true;
  }

  bool Keep(double value) {
    if (depth_ == 0) return Reject("a number");
    FileMetric& metric = out_.metrics[current_];
    if (metric.steps.size() < kMaxStepsPerMetric) {
      metric.steps.push_back(value);
    } else if (metric.fault.empty()) {
      metric.fault = absl::StrCat(kMetricsJson, " gives more values than the limit of ",
                                  kMaxStepsPerMetric, "; write fewer");
    }
    return true;
  }

  bool Enter(bool allowed, absl::string_view what) {
    const bool go_on = allowed || Reject(what);
    objects_ += depth_++ == 0;
    return go_on;
  }

  bool Leave() {
    --depth_;
    return true;
  }

  struct Key {
    size_t place = 0;
    int64_t last_object = 0;
  };

  FileMetrics& out_;
  std::map<std::string, Key> keys_;
  size_t current_ = 0;
  int64_t objects_ = 0;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<FileMetrics> ReadMetricsJson(const ByteSource& source) {
  FileMetrics out;
  std::string text;
  const absl::Status status = source([&](absl::string_view bytes) {
    if (text.size() + bytes.size() > kMaxMetricsJsonBytes) {
      out.fault = absl::StrCat(kMetricsJson, " is over the limit of ",
                               FormatBytes(kMaxMetricsJsonBytes), "; write fewer values");
      return absl::OutOfRangeError(out.fault);
    }
    absl::StrAppend(&text, bytes);
    return absl::OkStatus();
  });
  if (!out.fault.empty()) return out;
  RETURN_IF_ERROR(status);
  JsonCollector collector(out);
  std::istringstream objects(QuoteNonFinite(text));
  do {
    if (!nlohmann::json::sax_parse(objects, &collector, nlohmann::json::input_format_t::json,
                                   /*strict=*/false))
      return out;
    std::string rest;
    if (std::getline(objects, rest) && !absl::StripAsciiWhitespace(rest).empty()) {
      return FileMetrics{
          .fault = absl::StrCat(kMetricsJson, " is not valid JSON: ", Quoted(rest),
                                " follows an object; expected end of input or a new line")};
    }
  } while (!(objects >> std::ws).eof());
  return out;
}

}  // namespace benchlane::metrics
