#include "lib/spec/rule_fields.h"

#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/load/counters.h"
#include "lib/spec/comparison.h"
#include "lib/spec/limits.h"

namespace benchlane::spec {
namespace {

absl::StatusOr<v1::Reduce> ReadReduce(const Node& field, Scope& scope) {
  // Each key takes a leading part of the list.
  constexpr auto kWords = std::to_array<absl::string_view>(
      {"mean", "median", "min", "max", "sum", "first", "last", "trimmed_mean"});
  constexpr std::array kValues = {v1::REDUCE_MEAN, v1::REDUCE_MEDIAN,      v1::REDUCE_MIN,
                                  v1::REDUCE_MAX,  v1::REDUCE_SUM,         v1::REDUCE_FIRST,
                                  v1::REDUCE_LAST, v1::REDUCE_TRIMMED_MEAN};
  const size_t count = field.key == "across" ? 4 : field.key == "across_files" ? 7 : kWords.size();
  ASSIGN_OR_RETURN(const size_t choice, scope.Choice(field, field.key, {kWords.data(), count}));
  return kValues[choice];
}

// `reduce` and `across` also take a percentile, such as p99.9.
absl::Status ReadJoin(const Node& field, Scope& scope, v1::MetricRule& rule) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(field));
  const bool is_across = field.key == "across";
  v1::Reduce reduce = v1::REDUCE_PERCENTILE;
  if (text.size() < 2 || absl::ascii_tolower(text[0]) != 'p' || !absl::ascii_isdigit(text[1])) {
    const absl::StatusOr<v1::Reduce> word = ReadReduce(field, scope);
    if (!word.ok()) return Invalid(word.status().message(), " (or a percentile, such as p99)");
    reduce = *word;
  } else if (double percentile = 0;
             absl::SimpleAtod(text.substr(1), &percentile) && percentile > 0 && percentile < 100) {
    is_across ? rule.set_across_percentile(percentile) : rule.set_reduce_percentile(percentile);
  } else {
    return field.where.Error(Quoted(field.key), " is ", Quoted(text),
                             "; a percentile lies between 0 and 100, as in p50 or p99.9");
  }
  is_across ? rule.set_across(reduce) : rule.set_reduce(reduce);
  return absl::OkStatus();
}

absl::Status ReadSkip(const Node& field, Scope& scope, v1::MetricRule& rule) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(field));
  rule.set_auto_skip(text == "auto");
  if (rule.auto_skip()) return absl::OkStatus();
  const absl::StatusOr<int> count = scope.Integer(field, 0, metrics::kMaxStepsPerMetric);
  if (!count.ok()) return Invalid(count.status().message(), ", or auto");
  rule.set_skip(*count);
  return absl::OkStatus();
}

absl::StatusOr<double> ReadScale(const Node& field, Scope& scope) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(field));
  double scale = 0;
  if (absl::SimpleAtod(text, &scale) && std::isfinite(scale) && scale != 0) return scale;
  return field.where.Error(R"("scale" is )", Quoted(text),
                           "; give a number other than 0, such as 0.001");
}

absl::StatusOr<std::string> ReadFrom(const Node& field, Scope& scope) {
  ASSIGN_OR_RETURN(std::string glob, scope.Text(field));
  if (glob.empty() || glob.front() == '/' || absl::StrContains("/" + glob + "/", "/../")) {
    return field.where.Error(R"("from" is )", Quoted(glob),
                             R"(; give a glob of returned files, relative and with no "..")");
  }
  return glob;
}

absl::StatusOr<int> ReadMetricNode(const Node& field, Scope& scope) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(field));
  if (text == "last") return -1;
  absl::StatusOr<int> rank = scope.Integer(field, 0, kMaxNodes - 1);
  return rank.ok() ? rank : Invalid(rank.status().message(), ", or last");
}

}  // namespace

absl::Status ReadRuleField(const Node& field, Scope& scope, v1::MetricRule& rule) {
  const std::string& key = field.key;
  if (key == "after") {
    rule.set_after(field.text);
  } else if (key == "regex") {
    rule.set_regex(field.text);
  } else if (key == "ignore") {
    rule.set_ignore(field.text);
  } else if (key == "decimal") {
    ASSIGN_OR_RETURN(const size_t choice, scope.Choice(field, key, {".", ","}));
    rule.set_decimal(choice == 0 ? "." : ",");
  } else if (key == "skip") {
    return ReadSkip(field, scope, rule);
  } else if (key == "reduce" || key == "across") {
    return ReadJoin(field, scope, rule);
  } else if (key == "minus") {
    rule.set_minus(field.text);
  } else if (key == "from") {
    ASSIGN_OR_RETURN(*rule.mutable_from(), ReadFrom(field, scope));
  } else if (key == "unit" || key == "hint") {
    ASSIGN_OR_RETURN(*(key == "unit" ? rule.mutable_unit() : rule.mutable_hint()),
                     scope.Label(field));
  } else if (key == "counter" || key == "per") {
    ASSIGN_OR_RETURN(const std::string series, scope.Label(field));
    if (!metrics::IsCounterName(series)) {
      return field.where.Error(Quoted(key), " is ", Quoted(series), "; give a name such as ",
                               R"(requests_total, or 'requests_total{code="200"}')");
    }
    *(key == "per" ? rule.mutable_per() : rule.mutable_counter()) = series;
  } else if (key == "node") {
    ASSIGN_OR_RETURN(const int rank, ReadMetricNode(field, scope));
    rule.set_node(rank);
  } else if (key == "scale") {
    ASSIGN_OR_RETURN(const double scale, ReadScale(field, scope));
    rule.set_scale(scale);
  } else if (key == "tolerance") {
    ASSIGN_OR_RETURN(const double tolerance, ReadTolerance(field, scope));
    rule.set_tolerance(tolerance);
  } else if (key == "better") {
    ASSIGN_OR_RETURN(const size_t choice, scope.Choice(field, key, {"higher", "lower"}));
    rule.set_better(choice == 0 ? v1::BETTER_HIGHER : v1::BETTER_LOWER);
  } else if (key == "min_count" || key == "max_count") {
    ASSIGN_OR_RETURN(const int count, scope.Integer(field, 0, metrics::kMaxStepsPerMetric));
    if (key == "min_count") rule.set_min_count(count);
    if (key == "max_count") rule.set_max_count(count);
  } else if (key == "per_device" || key == "optional" || key == "hidden" || key == "headline") {
    ASSIGN_OR_RETURN(const bool flag, scope.Boolean(field));
    if (key == "per_device") rule.set_per_device(flag);
    if (key == "optional") rule.set_optional(flag);
    if (key == "hidden") rule.set_hidden(flag);
    if (key == "headline") rule.set_headline(flag);
  } else {
    ASSIGN_OR_RETURN(const v1::Reduce reduce, ReadReduce(field, scope));
    rule.set_across_files(reduce);
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
