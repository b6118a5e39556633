#include "lib/metrics/step_collector.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"

namespace benchlane::metrics {

StepCollector::StepCollector(Evidence& metric, size_t& run_steps)
    : metric_(metric),
      run_steps_(run_steps),
      units_(metric.units.value_or(StepUnits(metric.rule))),
      progress_{Workers(metric.rule.auto_skip())} {
  for (const ScannedValues& other : metric.scanned) steps_in_other_files_ += other.steps.size();
}

bool StepCollector::TakesLabel(absl::string_view rest_of_label, int64_t line_number) {
  if (!rest_of_label.empty() && longer_matches_++ == 0) longer_label_ = std::string(rest_of_label);
  if (label_ && label_->first == rest_of_label) return true;
  if (label_ && !rest_of_label.empty()) {
    if (!rival_ && !label_->first.empty()) rival_.emplace(rest_of_label, line_number);
    return false;
  }
  if (label_ && !scanned().over_limit) {
    run_steps_ -= scanned().steps.size();
    scanned() = {scanned().place};
    units_ = metric_.units.value_or(StepUnits(metric_.rule));
    progress_ = {Workers(metric_.rule.auto_skip())};
    rival_.reset();
  }
  label_.emplace(rest_of_label, line_number);
  return true;
}

void StepCollector::Add(const Match& match, const Line& line, absl::string_view previous) {
  if (!scanned().fault.empty()) return;
  if (match.kind != Match::Kind::kValue) {
    scanned().fault = At(line, match.fault);
  } else if (const std::optional<double> value = Convert(match, line)) {
    progress_.has_point |= absl::StrContains(match.text, '.');
    Keep(*value, line, previous);
  }
}

void StepCollector::AddEither(const Match& match, const Match& by_point, const Match& by_comma,
                              const Line& line, absl::string_view previous) {
  if (!scanned().fault.empty()) return;
  if (progress_.without_mark.empty()) progress_.without_mark = At(line, match.fault);
  progress_.marks.Add(line.text, match.text);
  // With a unit after it, `12,5` is no list.
  if (by_point.kind != Match::Kind::kValue && by_comma.unit.known() && !by_comma.unit.tentative) {
    progress_.marks.AddComma();
  }
  const auto value_under = [&](const Match& reading, std::string& against) {
    if (reading.kind == Match::Kind::kValue) return Convert(reading, line).value_or(0);
    if (against.empty()) against = At(line, match.fault);
    return 0.0;
  };
  progress_.by_comma.emplace_back(scanned().steps.size(),
                                  value_under(by_comma, progress_.against_comma));
  Keep(value_under(by_point, progress_.against_point), line, previous);
}

void StepCollector::RefuseOverLimit(const Line& line, absl::string_view limit) {
  if (!std::exchange(scanned().over_limit, true)) scanned().fault = At(line, limit);
}

bool StepCollector::HasSureSteps() const {
  const ScannedValues& values = metric_.scanned.back();
  return !values.steps.empty() && values.fault.empty() && progress_.without_mark.empty() && !rival_;
}

void StepCollector::Finish(bool point_anywhere) {
  metric_.units = units_;
  if (label_ && label_->first.empty() && longer_matches_ > scanned().steps.size()) {
    scanned().commoner_label = longer_label_ + metric_.rule.after();
  }
  if (label_ && rival_) {
    const auto named = [&](const std::pair<std::string, int64_t>& label) {
      return absl::StrCat(Quoted(label.first + metric_.rule.after()), " on line ", label.second);
    };
    scanned().fault = absl::StrCat(scanned().place, " has it under two labels, ", named(*label_),
                                   " and ", named(*rival_),
                                   R"(; give "after" the whole label, or a "regex" to take both)");
  }
  if (scanned().fault.empty() && !progress_.without_mark.empty()) SettleMark(point_anywhere);
}

void StepCollector::SettleMark(bool point_anywhere) {
  const DecimalMark mark = progress_.marks.Mark(point_anywhere);
  if (mark == DecimalMark::kPoint) {
    scanned().fault = progress_.against_point;
  } else if (mark == DecimalMark::kComma && !progress_.has_point) {
    scanned().fault = progress_.against_comma;
    if (!scanned().fault.empty()) return;
    for (const auto& [step, value] : progress_.by_comma) scanned().steps[step] = value;
  } else {
    scanned().fault = progress_.without_mark;
  }
}

std::optional<double> StepCollector::Convert(const Match& match, const Line& line) {
  const absl::StatusOr<double> value = units_.Convert(match.value, match.unit);
  if (value.ok()) return *value;
  scanned().fault = At(line, value.status().message());
  return std::nullopt;
}

void StepCollector::Keep(double value, const Line& line, absl::string_view previous) {
  ScannedValues& values = scanned();
  if (steps_in_other_files_ + values.steps.size() == kMaxStepsPerMetric ||
      run_steps_ == kMaxStepsPerRun) {
    return RefuseOverLimit(
        line, absl::StrCat("more values than the limit of ", kMaxStepsPerMetric,
                           " for a metric and ", kMaxStepsPerRun, " for a run; print fewer"));
  }
  if (metric_.rule.auto_skip() || metric_.rule.skip() > 0) {
    const int worker = progress_.workers.OfLine(line.text, previous);
    if (worker != 0 || !values.workers.empty()) {
      values.workers.resize(values.steps.size());
      values.workers.push_back(worker);
    }
  }
  values.steps.push_back(value);
  ++run_steps_;
}

std::string StepCollector::At(const Line& line, absl::string_view what) {
  return absl::StrCat("line ", line.number, " of ", scanned().place, ": ", what);
}

}  // namespace benchlane::metrics
