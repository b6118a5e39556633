#include "lib/spec/format_keys.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/names.h"
#include "lib/spec/limits.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

using Format = v1::ResultFormat;
using FormatTexts = google::protobuf::RepeatedPtrField<std::string>;

constexpr auto kFormatKeys = std::to_array<absl::string_view>(
    {"type",      "like",    "from",     "has",       "rows",    "start",   "end",
     "separator", "context", "axes",     "benchmark", "varying", "repeats", "same",
     "fields",    "ignore",  "failed",   "skipped",   "reason",  "filter",  "date",
     "commit",    "dirty",   "fallback", "lossy"});
constexpr size_t kMaxTextsOfAKey = 64;

absl::Status ReadTexts(const Node& node, FormatTexts& texts) {
  if (node.kind == Node::Kind::kMap) {
    return node.where.Error(Quoted(node.key), R"( takes text; put a template in quotes: "{name}")");
  }
  RETURN_IF_ERROR(ExpectScalars(node));
  for (const Node& item : node.items()) {
    if (item.text.empty() || item.text.size() > kMaxPatternBytes ||
        node.items().size() > kMaxTextsOfAKey) {
      return item.where.Error(Quoted(node.key), " takes up to ", kMaxTextsOfAKey, " texts of 1 to ",
                              kMaxPatternBytes, " bytes");
    }
    texts.Add(std::string(item.text));
  }
  return absl::OkStatus();
}

absl::Status CheckRegex(const Node& node, const std::string& pattern) {
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok())
    return node.where.Error("bad regex (", Printable(Shorten(regex.error(), 120)), ")");
  if (node.key != "context" || !regex.NamedCapturingGroups().empty()) return absl::OkStatus();
  return node.where.Error(R"("context" has no named group, such as (?P<model>\S+))");
}

// The place of the word among `words`.
absl::StatusOr<int> ReadWord(const Node& node, const std::vector<std::string>& words) {
  RETURN_IF_ERROR(ExpectScalar(node));
  const auto found = std::ranges::find(words, node.text);
  if (found != words.end()) return static_cast<int>(found - words.begin());
  return node.where.Unknown(node.key, " ", Quoted(node.text), Suggest(node.text, words));
}

absl::Status ReadTest(const Node& node, absl::string_view text, Format::Test& test) {
  static const LazyRE2 kComparison = {"(.+?) (==?|!=|<=?|>=?|!?~) (.+)"};
  static const LazyRE2 kPathAlone = {R"((?:[^<>=~[]|\[[^\]]*\])+)"};
  static const std::map<std::string, Format::Test::Operator> operators = {
      {"=", test.OPERATOR_EQUAL},      {"==", test.OPERATOR_EQUAL},
      {"!=", test.OPERATOR_UNEQUAL},   {"<", test.OPERATOR_LESS},
      {"<=", test.OPERATOR_AT_MOST},   {">", test.OPERATOR_MORE},
      {">=", test.OPERATOR_AT_LEAST},  {"~", test.OPERATOR_MATCHES},
      {"!~", test.OPERATOR_MISMATCHES}};
  if (std::string op; RE2::FullMatch(std::string(text), *kComparison, test.mutable_path(), &op,
                                     test.mutable_value())) {
    test.set_op(operators.at(op));
    static const LazyRE2 kInQuotes = {R"re(^(?:"(.*)"|'(.*)')$)re"};
    RE2::Replace(test.mutable_value(), *kInQuotes, R"(\1\2)");
    return op.back() == '~' ? CheckRegex(node, test.value()) : absl::OkStatus();
  }
  if (absl::ConsumePrefix(&text, "no ")) test.set_op(test.OPERATOR_ABSENT);
  test.set_path(std::string(text));
  if (RE2::FullMatch(test.path(), *kPathAlone)) return absl::OkStatus();
  return node.where.Error(Quoted(text), R"( is no condition; write it like "status != ok")");
}

absl::Status ReadConditions(const Node& node,
                            google::protobuf::RepeatedPtrField<Format::Condition>& conditions) {
  FormatTexts texts;
  RETURN_IF_ERROR(ReadTexts(node, texts));
  for (const std::string& text : texts) {
    if (absl::StrContains(text, " or ") && !absl::StrContains(text, "~ "))
      return node.where.Error(Quoted(text), R"( has "or"; give a list, of which any may hold)");
    Format::Condition& condition = *conditions.Add();
    for (const absl::string_view test : absl::StrSplit(text, " and "))
      RETURN_IF_ERROR(ReadTest(node, test, *condition.add_tests()));
  }
  return absl::OkStatus();
}

// A path, a list of them, or {path, unit}. One with nothing after it is taken away.
absl::Status ReadFormatFields(const Node& fields, Format& format) {
  RETURN_IF_ERROR(ExpectMap(fields));
  for (const Node& node : fields.children()) {
    if (node.kind == Node::Kind::kEmpty) continue;
    if (!metrics::IsMetricName(node.key) || metrics::IsSideMetric(node.key))
      return node.where.Error(Quoted(node.key), " cannot name a metric of a format; rename it");
    Format::Field& field = *format.add_fields();
    field.set_name(node.key);
    const bool is_map = node.kind == Node::Kind::kMap;
    if (is_map) RETURN_IF_ERROR(ExpectKeys(node, {"path", "unit"}));
    if (const Node* paths = is_map ? node.Find("path") : &node)
      RETURN_IF_ERROR(ReadTexts(*paths, *field.mutable_paths()));
    if (field.paths().empty()) field.add_paths(node.key);
    if (const Node* unit = is_map ? node.Find("unit") : nullptr) {
      RETURN_IF_ERROR(ExpectScalar(*unit));
      field.set_unit(unit->text);
    }
    for (const std::string& path : field.paths()) {
      if (std::ranges::count(path, '*') == std::ranges::count(node.key, '*')) continue;
      return node.where.Error("a * of a path stands for one in the metric's name, and ",
                              Quoted(node.key), " and ", Quoted(path), " differ in that");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadFormatKey(const Node& node, Format& format) {
  const std::map<absl::string_view, FormatTexts*> lists = {
      {"has", format.mutable_has()},         {"context", format.mutable_context()},
      {"varying", format.mutable_varying()}, {"benchmark", format.mutable_benchmark()},
      {"same", format.mutable_same()},       {"reason", format.mutable_reason()},
      {"date", format.mutable_date()},       {"commit", format.mutable_commit()}};
  const std::string& key = node.key;
  if (lists.contains(key)) return ReadTexts(node, *lists.at(key));
  if (key == "fields") return ReadFormatFields(node, format);
  if (key == "ignore") return ReadConditions(node, *format.mutable_ignore());
  if (key == "failed") return ReadConditions(node, *format.mutable_failed());
  if (key == "lossy") return ReadConditions(node, *format.mutable_lossy());
  if (key == "skipped") return ReadConditions(node, *format.mutable_skipped());
  if (key == "fallback") return ReadConditions(node, *format.mutable_fallback());
  if (key == "dirty") return ReadConditions(node, *format.mutable_dirty());
  if (node.kind == Node::Kind::kEmpty) return absl::OkStatus();
  RETURN_IF_ERROR(ExpectScalar(node));
  if (node.text.size() > kMaxPatternBytes)
    return node.where.Error(Quoted(key), " is over ", kMaxPatternBytes, " bytes");
  if (key == "from") format.set_from(node.text);
  if (key == "rows") format.set_rows(node.text);
  if (key == "start") format.set_start(node.text);
  if (key == "end") format.set_end(node.text);
  if (key == "separator") format.set_separator(node.text);
  if (key == "type") {
    ASSIGN_OR_RETURN(const int place,
                     ReadWord(node, {"json", "csv", "table", "block", "tensorboard"}));
    format.set_type(static_cast<Format::Type>(place + 1));
  } else if (key == "repeats") {
    ASSIGN_OR_RETURN(const int place, ReadWord(node, {"steps", "last", "apart"}));
    format.set_repeats(static_cast<Format::Repeats>(place));
  } else if (key == "filter") {
    ASSIGN_OR_RETURN(const int place,
                     ReadWord(node, {"none", "regex", "lines", "pytest", "nvbench"}));
    format.set_filter(static_cast<Format::Filter>(place));
  } else if (key == "axes") {
    int count = -1;
    if (node.text != "auto" && (!absl::SimpleAtoi(node.text, &count) || count < 1))
      return node.where.Error(R"("axes" is )", Quoted(node.text), "; give a count, or auto");
    format.set_axes(count);
  }
  return absl::OkStatus();
}

absl::Status CheckKeysSuitType(const Node& node, const Format& format) {
  const bool is_table = format.type() == Format::TYPE_TABLE;
  const bool has_cells = is_table || format.type() == Format::TYPE_CSV;
  const bool has_lines = has_cells || format.type() == Format::TYPE_BLOCK;
  for (const auto& [key, suits] : {std::pair("start", has_lines),
                                   {"end", has_lines},
                                   {"context", has_lines},
                                   {"separator", is_table},
                                   {"axes", has_cells},
                                   {"rows", has_cells || format.type() == Format::TYPE_JSON}}) {
    const Node* given = node.Find(key);
    if (given == nullptr || given->kind == Node::Kind::kEmpty) continue;
    if (!suits)
      return given->where.Error(Quoted(key), " is not for the type ", node.Find("type")->text);
    for (const Node& item : given->items()) {
      if (has_lines) RETURN_IF_ERROR(CheckRegex(item, item.text));
    }
  }
  if (format.start().empty() && has_lines && format.type() != Format::TYPE_CSV) {
    return node.where.Error(Quoted(node.key), R"( needs "start", a regex of its first line)");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ResultFormat> ReadFormatKeys(const Node& node) {
  RETURN_IF_ERROR(ExpectKeys(node, kFormatKeys));
  Format format;
  format.set_name(node.key);
  for (const Node& key : node.children()) RETURN_IF_ERROR(ReadFormatKey(key, format));
  if (format.type() == Format::TYPE_UNSPECIFIED || format.fields().empty()) {
    return node.where.Error("the format ", Quoted(node.key), R"( needs a "type" and "fields", )",
                            "unless it changes one of a preset that the job names");
  }
  RETURN_IF_ERROR(CheckKeysSuitType(node, format));
  for (const std::string& name : format.benchmark()) {
    if (name.find_first_of("{ ") != std::string::npos) continue;
    return node.Find("benchmark")
        ->where.Error("every row would be called ", Quoted(name),
                      R"(; put a field in braces, as in "{)", name, R"(}")");
  }
  return format;
}

}  // namespace benchlane::spec
