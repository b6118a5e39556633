#include "lib/metrics/evaluate.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/kept_steps.h"
#include "lib/stats/reduce.h"
#include "lib/stats/resolution.h"

namespace benchlane::metrics {
namespace {

// A value whose factor is not applied yet, so that two time stamps subtract without rounding.
struct Scaled {
  double base = 0;
  double factor = 1;
  // Of `value()`.
  double tick = 0;

  double value() const { return base * factor; }
  Scaled Minus(const Scaled& other) const {
    return factor == other.factor ? Scaled{base - other.base, factor, tick + other.tick}
                                  : Scaled{value() - other.value(), 1, tick + other.tick};
  }
};

std::string WhyAbsent(const v1::MetricRule& rule, const ScannedValues& scanned) {
  if (!rule.counter().empty()) {
    return absl::StrCat("the service gave no counter ", Quoted(rule.counter()),
                        rule.per().empty() ? "" : ", or no rise of " + Quoted(rule.per()));
  }
  std::string why = absl::StrCat(scanned.place, " has no ");
  if (scanned.ignored_line > 0) {
    return absl::StrCat(why,
                        "value for it but on lines that its \"ignore\" leaves out, such as line ",
                        scanned.ignored_line);
  }
  if (!rule.hint().empty()) return absl::StrCat(why, "value for it; ", Printable(rule.hint()));
  if (!rule.regex().empty()) return absl::StrCat(why, "line that matches ", Quoted(rule.regex()));
  if (rule.after().empty()) {
    return absl::StrCat(why, R"(value for it; write it there, or give it "after" or "regex")");
  }
  return absl::StrCat(why, "number after ", Quoted(rule.after()),
                      scanned.near_miss.empty() ? "" : "; ", scanned.near_miss);
}

absl::StatusOr<std::vector<double>> StepsToReduce(const v1::MetricRule& rule,
                                                  const ScannedValues& scanned) {
  if (scanned.over_limit) return absl::OutOfRangeError(scanned.fault);
  if (!scanned.fault.empty()) return Invalid(scanned.fault);
  const size_t found = scanned.steps.size();
  if (found == 0) return NotFound("it never appears: ", WhyAbsent(rule, scanned));

  std::vector<double> kept = KeptSteps(rule, scanned);
  const size_t skip = std::max<size_t>(found - kept.size(), std::max(rule.skip(), 0));
  const size_t to_reduce = stats::ValuesNeeded(rule.reduce());
  const size_t min_count = std::max(rule.min_count(), 0);
  const auto found_text = [&] {
    return absl::StrCat("found ", Count(static_cast<int64_t>(found), "value"), " in ",
                        scanned.place);
  };
  if (found < min_count && min_count >= skip + to_reduce) {
    return Precondition("too few values: ", found_text(), ", and min_count needs ", min_count);
  }
  if (found < skip + to_reduce) {
    return Precondition("too few values: ", found_text(), ", and needs ", skip + to_reduce, " (",
                        skip, " to skip, then ", to_reduce,
                        to_reduce > 1 ? " for a trimmed mean" : "", "); run more steps");
  }
  if (rule.max_count() > 0 && found > static_cast<size_t>(rule.max_count())) {
    return Invalid("too many values: ", found_text(), ", and max_count allows ", rule.max_count());
  }
  return kept;
}

// By the digits that were printed, and not by those that a conversion made of them.
double TickOfPrinted(const Evidence& metric, std::vector<double> kept) {
  const double factor = metric.units ? metric.units->first_factor() : metric.factor;
  for (double& step : kept) step = Conversion{1 / factor}.Apply(step);
  return stats::TickOfSteps(kept, metric.rule.reduce()) * factor;
}

// What brings the value of `other` to the unit of `metric`.
absl::StatusOr<double> FactorOfMinus(const Evidence& metric, const Evidence& other) {
  const auto is_converted = [](const Evidence& each) {
    return each.units && each.units->printed().use() == v1::PrintedUnit::USE_CONVERTED;
  };
  if (!metric.rule.has_scale() || is_converted(other)) {
    const auto conversion = ConversionBetween(UnitOf(other.unit()), UnitOf(metric.unit()));
    if (conversion && !conversion->inverts) return conversion->factor;
  }
  // Under `scale`, a metric without a unit is in the one that was printed, if in any.
  const Unit own = UnitOf(metric.unit().empty() && metric.units ? metric.units->printed().text()
                                                                : metric.unit());
  const Unit theirs = UnitOf(other.unit());
  const bool differ = own.known() && theirs.known() && !MeanTheSame(own, theirs);
  if (!differ && !is_converted(metric) && !is_converted(other)) return 1;
  return Invalid("it subtracts ", Quoted(other.rule.name()),
                 R"(, which is in another unit or in none; give both the same "unit")");
}

Scaled JoinFiles(const v1::MetricRule& rule, const std::vector<Scaled>& files) {
  if (files.size() == 1) return files.front();
  std::vector<double> values;
  values.reserve(files.size());
  double tick = 0;
  for (const Scaled& file : files) {
    values.push_back(file.value());
    tick = stats::FinerTick(tick, file.tick);
  }
  if (rule.across_files() == v1::REDUCE_SUM) tick *= static_cast<double>(files.size());
  return {stats::ReduceValues(values, rule.across_files()), 1, tick};
}

// `depth` is the length of the chain of `minus` that led here. Adds the count of skipped steps and
// the doubts to `found`.
absl::StatusOr<std::vector<Scaled>> EvaluateFiles(const Evidence& metric,
                                                  const std::vector<Evidence>& all, int devices,
                                                  size_t depth, Evaluated& found) {
  const v1::MetricRule& rule = metric.rule;
  if (metric.scanned.empty()) {
    return NotFound("it never appears: no returned file matches ", Quoted(rule.from()));
  }
  if (metric.scanned.size() < stats::ValuesNeeded(rule.across_files())) {
    return Precondition("too few files match ", Quoted(rule.from()), " for a trimmed mean");
  }
  const double factor = (rule.has_scale() ? rule.scale() : 1) * (rule.per_device() ? devices : 1);
  std::vector<Scaled> files;
  for (const ScannedValues& scanned : metric.scanned) {
    const absl::StatusOr<std::vector<double>> kept = StepsToReduce(rule, scanned);
    if (absl::IsNotFound(kept.status()) &&
        std::any_of(metric.scanned.begin(), metric.scanned.end(),
                    [](const ScannedValues& other) { return !other.steps.empty(); })) {
      return Precondition(WhyAbsent(rule, scanned), R"(; narrow "from" to the files that do)");
    }
    RETURN_IF_ERROR(kept.status());
    files.push_back({stats::ReduceValues(*kept, rule.reduce(), rule.reduce_percentile()), factor,
                     TickOfPrinted(metric, *kept) * std::abs(factor)});
    if (rule.auto_skip() && depth == 0) {
      found.skipped =
          found.skipped.value_or(0) + static_cast<int>(scanned.steps.size() - kept->size());
    }
    std::optional<v1::Doubt> doubt = DoubtOfSteps(rule, *kept);
    if (!scanned.commoner_label.empty()) {
      doubt =
          MakeDoubt(v1::Doubt::KIND_READING,
                    absl::StrCat("most values in ", scanned.place, " have a longer label, such as ",
                                 Quoted(scanned.commoner_label), ", and are left out"),
                    INFINITY);
    }
    if (doubt && found.doubts.empty()) found.doubts.push_back(*doubt);
  }
  if (rule.minus().empty()) return files;

  const auto other = std::find_if(all.begin(), all.end(), [&](const Evidence& e) {
    return e.rule.name() == rule.minus() && e.labels == metric.labels;
  });
  if (other == all.end() || depth == all.size()) {
    return Invalid("its minus, ", Quoted(rule.minus()), ", is unknown or leads back to it");
  }
  auto others = EvaluateFiles(*other, all, devices, depth + 1, found);
  if (!others.ok()) {
    const absl::StatusCode code = absl::IsNotFound(others.status())
                                      ? absl::StatusCode::kFailedPrecondition
                                      : others.status().code();
    return absl::Status(code, absl::StrCat("it subtracts ", Quoted(rule.minus()),
                                           ", which has no value: ", others.status().message()));
  }
  ASSIGN_OR_RETURN(const double to_own_unit, FactorOfMinus(metric, *other));
  for (Scaled& each : *others)
    each = {each.base, each.factor * to_own_unit, each.tick * to_own_unit};
  if (other->rule.from() != rule.from() || others->size() != files.size()) {
    return std::vector{JoinFiles(rule, files).Minus(JoinFiles(other->rule, *others))};
  }
  // The least difference is not the difference of the least values, so files are paired.
  for (size_t i = 0; i < files.size(); ++i) files[i] = files[i].Minus((*others)[i]);
  return files;
}

}  // namespace

absl::StatusOr<Evaluated> Evaluate(const Evidence& metric, const std::vector<Evidence>& all,
                                   int devices) {
  Evaluated found;
  ASSIGN_OR_RETURN(const std::vector<Scaled> files, EvaluateFiles(metric, all, devices, 0, found));
  const Scaled joined = JoinFiles(metric.rule, files);
  found.value = joined.value();
  found.tick = std::isfinite(joined.tick) ? joined.tick : 0;
  return found;
}

}  // namespace benchlane::metrics
