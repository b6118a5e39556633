#include "client/init/log_survey.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostLabels = 200;
constexpr size_t kMostKindsOfLine = 4;
constexpr size_t kLeadingWords = 4;
constexpr size_t kMostProposed = 12;
constexpr size_t kLongestLine = 2000;

constexpr char kRateUnit[] = R"([A-Za-z]+/(?:s|sec|second|ms|min)\b)";
constexpr char kTimeUnit[] = R"((?:ns|us|µs|ms|s|secs?|seconds)\b)";
constexpr char kTimeOfStep[] = R"((?:ns|us|ms|s)/(?:step|batch|iter|it)\b)";

using Words = std::vector<std::string>;

bool IsAmong(const Words& words, const std::string& word) {
  return std::ranges::count(words, word) > 0;
}

// A field's values on one kind of line.
struct Sighting {
  std::string unit;
  int count = 0;
  double first = 0;
  double last = 0;
  bool never_fell = true;
};

// A label, or a unit that stands for one. Training and evaluation often print the same, so its
// lines are told apart by the first words before it.
struct Field {
  std::string label;
  std::string unit;
  std::map<Words, Sighting> kinds;
};

std::string MetricNameOf(std::string words) {
  RE2::GlobalReplace(&words, "([a-z])([A-Z])", R"(\1_\2)");
  RE2::GlobalReplace(&words, R"(/(?:s|sec|second)\b)", "_per_second");
  RE2::GlobalReplace(&words, R"(/(ms|min|step|batch|iter)\b)", R"(_per_\1)");
  RE2::GlobalReplace(&words, R"([^A-Za-z0-9]+)", "_");
  RE2::GlobalReplace(&words, "^_|_$", "");
  return absl::AsciiStrToLower(words);
}

Words LeadingWords(re2::StringPiece text) {
  static const LazyRE2 kWord = {R"(\b([A-Za-z]{2,})\b)"};
  static const LazyRE2 kSaysNothing = {
      "INFO|DEBUG|WARNING|root|nan|inf|[AP]M|Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|"
      "Jul|"
      "Aug|Sep|Oct|Nov|Dec|ms|us|days?"};
  Words words;
  for (std::string word;
       words.size() < kLeadingWords && RE2::FindAndConsume(&text, *kWord, &word);) {
    if (!RE2::FullMatch(word, *kSaysNothing)) words.push_back(word);
  }
  return words;
}

std::vector<Field> FieldsIn(absl::string_view log) {
  static const LazyRE2 kColours = {R"(\x1b\[[0-?]*[ -/]*[@-~])"};
  static const LazyRE2 kLevel = {R"(^(?:(?:INFO|DEBUG|WARNING|root|__main__) )+)"};
  static const RE2 kSpeaksForItself(absl::StrCat(kRateUnit, "|", kTimeOfStep));
  // Up to three words, a colon, an equals sign or a blank, a number and perhaps a unit.
  static const RE2 kField(absl::StrCat(
      R"(((?:\b((?:[A-Za-z][\w/]* ){0,2}[A-Za-z][\w/]*(?: ?\([a-z/]+\))?['"]?(?: ?[:=]| )) *['"]?)?)",
      R"((-?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?) ?()", kTimeOfStep, "|", kRateUnit, "|",
      kTimeUnit, ")?)"));
  std::vector<Field> fields;
  std::map<std::string, size_t> places;
  for (const absl::string_view raw : absl::StrSplit(log, absl::ByAnyChar("\r\n"))) {
    std::string line = ToUtf8(raw.substr(0, kLongestLine));
    RE2::GlobalReplace(&line, *kColours, "");
    re2::StringPiece rest = line, whole;
    for (std::string label, digits, unit;
         RE2::FindAndConsume(&rest, kField, &whole, &label, &digits, &unit);) {
      RE2::Replace(&label, *kLevel, "");
      absl::StripAsciiWhitespace(&label);
      // tqdm turns a slow rate round, and Keras picks a unit for each line.
      if (unit == "s/it") unit = "it/s";
      if (const size_t slash = unit.find('/');
          slash != std::string::npos && label.empty() && !RE2::FullMatch(unit, kRateUnit))
        unit = "ms" + unit.substr(slash);
      const std::string key =
          label.empty() && RE2::FullMatch(unit, kSpeaksForItself) ? unit : label;
      double value = 0;
      if (key.empty() || (fields.size() == kMostLabels && !places.contains(key)) ||
          !absl::SimpleAtod(absl::StrReplaceAll(digits, {{",", ""}}), &value))
        continue;
      if (places.try_emplace(key, fields.size()).second) fields.push_back({label, unit});
      std::map<Words, Sighting>& kinds = fields[places[key]].kinds;
      if (kinds.size() > kMostKindsOfLine) continue;
      const Words kind =
          LeadingWords({line.data(), static_cast<size_t>(whole.data() - line.data())});
      Sighting& own = kinds.try_emplace(kind, Sighting{unit, 0, value, value}).first->second;
      ++own.count;
      own.never_fell &= value >= own.last;
      own.last = value;
    }
  }
  return fields;
}

struct Picker {
  // What tells its lines from the field's others. May be empty.
  std::string word;
  std::string keys;
};

// The keys that take the field from this kind of line alone, if any can.
std::optional<Picker> PickerOf(const Field& field, const Words& kind) {
  Words own = kind;
  std::set<std::string> foreign;
  bool can_ignore = true;
  for (const auto& [other, sighting] : field.kinds) {
    if (other == kind) continue;
    std::erase_if(own, [&other = other](const std::string& word) { return IsAmong(other, word); });
    const auto mark =
        std::ranges::find_if(other, [&](const auto& word) { return !IsAmong(kind, word); });
    can_ignore &= mark != other.end();
    if (mark != other.end()) foreign.insert(*mark);
  }
  if (!can_ignore && own.empty()) return std::nullopt;
  const std::string unit = field.unit == "it/s"                  ? "(?:it/s|s/it)"
                           : absl::StartsWith(field.unit, "ms/") ? "[num]?s" + field.unit.substr(2)
                                                                 : field.unit;
  const std::string value = field.label.empty()
                                ? absl::StrCat(R"(([\d.,]+ ?)", unit, R"()\b)")
                                : absl::StrCat(R"(\b)", RE2::QuoteMeta(field.label), R"( *(\S+))");
  Picker picker{field.kinds.size() == 1 || own.empty() ? "" : own[0]};
  if (!can_ignore) {
    picker.keys = "regex: " + YamlText(absl::StrCat(R"(\b)", picker.word, R"(\b.*?)", value));
    return picker;
  }
  picker.keys =
      field.label.empty() ? "regex: " + YamlText(value) : "after: " + YamlText(field.label);
  if (!foreign.empty())
    picker.keys += ", ignore: " + YamlText(R"(\b(?:)" + absl::StrJoin(foreign, "|") + R"()\b)");
  return picker;
}

std::string KeysAfterPattern(const Sighting& seen, const std::string& name,
                             const std::string& better) {
  const bool running_total = better == "lower" && seen.never_fell &&
                             (IsRunningTotal(name) || seen.last > 0.6 * seen.count * seen.first);
  if (better.empty()) return ", reduce: last";
  std::string keys = seen.count == 1 ? "" : running_total ? ", reduce: last" : ", skip: auto";
  std::string unit = better == "lower" ? seen.unit.substr(0, seen.unit.find('/')) : seen.unit;
  if (absl::StartsWith(unit, "sec")) unit = "s";
  return absl::StrCat(keys, unit.empty() ? "" : ", unit: ", unit, ", better: ", better);
}

bool NameSays(const std::string& name, const char* pattern) {
  return RE2::PartialMatch(MetricNameOf(name), absl::StrCat("(?:^|_)(?:", pattern, ")(?:_|$)"));
}

}  // namespace

std::string YamlText(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'";
}

bool IsRunningTotal(const std::string& name) { return NameSays(name, "total|elapsed|cumulative"); }

std::string DirectionOf(const std::string& name, const std::string& unit) {
  if (NameSays(name,
               "eta|remaining|left|timeout|timestamp|stamp|limit|interval|start|end|seed|"
               "waiting|sleep|warmup"))
    return "";
  if (RE2::FullMatch(unit, kTimeOfStep) || RE2::FullMatch(unit, kTimeUnit)) return "lower";
  if (RE2::FullMatch(unit, kRateUnit) ||
      NameSays(name,
               "per_(?:[num]?s|sec|second|min|minute|hour)|throughput|ips|fps|qps|tps|sps|wps|"
               "[gt]flops|mfu"))
    return "higher";
  // "tokens_ms" may be a rate or a time.
  if (NameSays(name, "(?:token|sample|image|step|iter)s_(?:ms|s|sec|seconds)")) return "";
  return NameSays(name, "time|latency|elapsed|duration|took|runtime|ms|seconds") ? "lower" : "";
}

std::vector<ProposedMetric> SurveyLog(absl::string_view log) {
  std::vector<ProposedMetric> proposed;
  for (const Field& field : FieldsIn(log)) {
    const std::string stem = MetricNameOf(field.label.empty() ? field.unit : field.label);
    if (field.kinds.size() > kMostKindsOfLine) continue;
    for (const auto& [kind, seen] : field.kinds) {
      const std::string better = DirectionOf(stem, seen.unit);
      // A word before one bare number is more often prose than a field.
      const bool is_field =
          seen.count > 2 || !seen.unit.empty() || RE2::PartialMatch(field.label, "[:=]$");
      if (!is_field ||
          (better.empty() && !RE2::PartialMatch(stem, "(?:^|_)(?:loss|acc|accuracy)$")))
        continue;
      const std::optional<Picker> picker = PickerOf(field, kind);
      if (!picker) continue;
      const std::string name = MetricNameOf(picker->word + " " + stem);
      if (proposed.size() == kMostProposed ||
          std::ranges::count(proposed, name, &ProposedMetric::name) > 0)
        continue;
      proposed.push_back(
          {name, "{" + picker->keys + KeysAfterPattern(seen, stem, better) + "}", !better.empty()});
    }
  }
  return proposed;
}

}  // namespace benchlane::client
