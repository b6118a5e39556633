#include "client/init/log_survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostLabels = 200;
constexpr size_t kMostProposed = 12;
constexpr size_t kLongestLine = 2000;

constexpr char kRateUnit[] = R"([A-Za-z]+/(?:s|sec|second)\b)";
constexpr char kTimeUnit[] = R"((?:ns|us|µs|ms|s|secs?|seconds)\b)";

// One label's values, or those of a rate that has no label.
struct Sighting {
  std::string label;
  std::string unit;
  size_t first_seen = 0;
  int count = 0;
  double first = 0;
  double last = 0;
  bool never_fell = true;
};

std::string MetricNameOf(std::string words) {
  RE2::GlobalReplace(&words, R"(/(?:s|sec|second)\b)", "_per_second");
  RE2::GlobalReplace(&words, R"([^A-Za-z0-9]+)", "_");
  RE2::GlobalReplace(&words, "^_|_$", "");
  return absl::AsciiStrToLower(words);
}

std::vector<Sighting> SightingsIn(absl::string_view log) {
  static const LazyRE2 kColours = {R"(\x1b\[[0-?]*[ -/]*[@-~])"};
  // Up to three words, a colon, an equals sign or a blank, a number and perhaps a unit.
  static const RE2 kField(absl::StrCat(
      R"((?:\b((?:[A-Za-z][\w/]* ){0,2}[A-Za-z][\w/]*(?: ?\([a-z/]+\))?['"]?(?: ?[:=]| )) *['"]?)?)",
      R"((-?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?) ?()", kRateUnit, "|", kTimeUnit, ")?"));
  std::map<std::string, Sighting> found;
  for (const absl::string_view raw : absl::StrSplit(log, absl::ByAnyChar("\r\n"))) {
    std::string line = ToUtf8(raw.substr(0, kLongestLine));
    RE2::GlobalReplace(&line, *kColours, "");
    re2::StringPiece rest = line;
    for (std::string label, digits, unit;
         RE2::FindAndConsume(&rest, kField, &label, &digits, &unit);) {
      RE2::Replace(&label, R"(^(?:(?:INFO|DEBUG|WARNING|root|__main__) )+)", "");
      absl::StripAsciiWhitespace(&label);
      const std::string key = label.empty() && RE2::FullMatch(unit, kRateUnit) ? unit : label;
      double value = 0;
      if (key.empty() || (found.size() == kMostLabels && !found.contains(key)) ||
          !absl::SimpleAtod(absl::StrReplaceAll(digits, {{",", ""}}), &value))
        continue;
      Sighting& own = found.try_emplace(key, Sighting{label, unit, found.size(), 0, value, value})
                          .first->second;
      ++own.count;
      own.never_fell &= value >= own.last;
      own.last = value;
    }
  }
  std::vector<Sighting> all(found.size());
  for (const auto& [key, sighting] : found) all[sighting.first_seen] = sighting;
  return all;
}

}  // namespace

std::string YamlText(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'";
}

std::string DirectionOf(const std::string& name, const std::string& unit) {
  const std::string words = absl::StrReplaceAll(MetricNameOf(name), {{"_", " "}});
  const auto says = [&](const char* pattern) {
    return RE2::PartialMatch(words, absl::StrCat(R"(\b(?:)", pattern, R"()\b)"));
  };
  if (says("eta|remaining|left|timeout|timestamp|stamp|limit|interval|start|end|seed|waiting|sleep|"
           "warmup"))
    return "";
  if (RE2::FullMatch(unit, kRateUnit)) return "higher";
  if (RE2::FullMatch(unit, kTimeUnit)) return "lower";
  if (says("per (?:s|sec|second)|throughput|ips|fps|qps|tps|sps|wps|[gt]flops|mfu"))
    return "higher";
  return says("time|latency|elapsed|duration|took|runtime|ms|seconds") ? "lower" : "";
}

std::vector<ProposedMetric> SurveyLog(absl::string_view log) {
  std::vector<ProposedMetric> proposed;
  for (const Sighting& seen : SightingsIn(log)) {
    const std::string name = MetricNameOf(seen.label.empty() ? seen.unit : seen.label);
    const std::string better = DirectionOf(name, seen.unit);
    const bool is_loss = RE2::PartialMatch(name, "(?:^|_)(?:loss|acc|accuracy)$");
    // A word before one bare number is more often prose than a field.
    const bool is_field =
        seen.count > 2 || !seen.unit.empty() || RE2::PartialMatch(seen.label, "[:=]$");
    if (!is_field || (better.empty() && !is_loss) || proposed.size() == kMostProposed ||
        std::ranges::count(proposed, name, &ProposedMetric::name) > 0)
      continue;
    // tqdm turns a slow rate round.
    const std::string unit = seen.unit == "it/s" ? "(?:it/s|s/it)" : seen.unit;
    std::string keys = seen.label.empty()
                           ? "regex: " + YamlText(absl::StrCat(R"(([\d.,]+ ?)", unit, R"()\b)"))
                           : "after: " + YamlText(seen.label);
    // A time that has only grown, and by much, counts from the start.
    const bool running_total = better == "lower" && seen.never_fell && seen.last > 1.3 * seen.first;
    if (better.empty() || running_total) {
      keys += ", reduce: last";
    } else if (seen.count > 2) {
      keys += ", skip: auto";
    }
    if (!better.empty() && !seen.unit.empty())
      keys += ", unit: " + (absl::StartsWith(seen.unit, "sec") ? "s" : seen.unit);
    if (!better.empty()) keys += ", better: " + better;
    proposed.push_back({name, "{" + keys + "}", !better.empty()});
  }
  return proposed;
}

}  // namespace benchlane::client
