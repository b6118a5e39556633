#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "google/protobuf/text_format.h"
#include "lib/verdict/gate.h"
#include "lib/verdict/judgement.h"
#include "lib/verdict/rows.h"
#include "lib/verdict/stopping.h"
#include "lib/verdict/tally.h"
#include "tests/support/testing.h"

namespace benchlane::verdict {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// A case that has succeeded. `fields` are its spec's, in text format.
inline v1::Case CaseWith(const std::string& fields,
                         const std::vector<std::string>& variants = {"a", "b"}) {
  v1::Case item = FromText<v1::Case>(
      "job_id: 1 number: 1 state: STATE_SUCCEEDED spec {compare {tolerance: 0.02}}");
  item.mutable_spec()->MergeFrom(FromText<v1::CaseSpec>(fields));
  for (const std::string& name : variants) item.mutable_spec()->add_variants()->set_name(name);
  return item;
}

inline void AddSample(double value, v1::Result& result) {
  v1::Result::Sample& sample = *result.add_samples();
  sample.set_repeat(result.n());
  sample.set_run_id(result.n() + 1);
  sample.set_value(value);
  result.set_n(result.n() + 1);
}

// Of case 1, and lower is better.
inline v1::Result ResultOf(const std::string& variant, const std::string& metric,
                           const std::vector<double>& values = {}) {
  v1::Result result;
  result.set_case_number(1);
  result.set_variant(variant);
  result.set_metric(metric);
  result.set_better(v1::BETTER_LOWER);
  for (const double value : values) AddSample(value, result);
  return result;
}

// Six values within 0.3% of `level`, in an order that `phase` decides.
inline std::vector<double> Near(double level, int phase, double noise = 0.003) {
  std::vector<double> values(6);
  for (int i = 0; i < 6; ++i) values[i] = level * (1 + noise * std::sin(2.4 * i + phase));
  return values;
}

// Side b is `ratio` times side a.
inline void AddPair(const std::string& metric, double ratio, std::vector<v1::Result>& results,
                    const metrics::Labels& labels = {}) {
  for (v1::Result result :
       {ResultOf("a", metric, Near(100, 0)), ResultOf("b", metric, Near(100 * ratio, 1))}) {
    metrics::AppendLabels(labels, *result.mutable_labels());
    results.push_back(std::move(result));
  }
}

inline std::vector<v1::Result> Timed(double ratio) {
  std::vector<v1::Result> results;
  AddPair("wall_time", ratio, results);
  return results;
}

inline std::vector<std::string> Spell(const v1::Judgement& judgement) {
  std::vector<std::string> rows;
  for (const v1::VerdictRow& row : judgement.rows()) {
    std::string text = row.metric();
    for (const v1::Param& label : row.pairing().params()) text += " " + label.value();
    rows.push_back(text + " " + NameOf(row.verdict()));
  }
  return rows;
}

// Where a case may have 30 pairs in all.
inline bool IsSettled(const v1::CaseSpec& spec, const std::vector<v1::Result>& results) {
  return WeighStanding(spec, results, 30 - results[0].n()).has_enough;
}

// As the API would answer. A run's one step is its value.
inline v1::Judgement JudgeCase(const v1::Case& item, const std::vector<v1::Result>& results,
                               const v1::GetVerdictRequest& request = {}) {
  return Must(Judge(MatchSides(SidesOf(item, results)), request,
                    [](const v1::Result& result, int64_t run_id) {
                      return Steps{result.samples(static_cast<int>(run_id) - 1).value()};
                    }));
}

}  // namespace benchlane::verdict
