#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/metrics.h"
#include "lib/spec/job.h"
#include "tests/support/testing.h"

namespace benchlane::metrics {

inline ByteSource Bytes(const std::string& bytes, size_t chunk = kChunkBytes) {
  return [bytes, chunk](const ByteSink& sink) {
    for (size_t at = 0; at < bytes.size(); at += chunk) {
      RETURN_IF_ERROR(sink(absl::string_view(bytes).substr(at, chunk)));
    }
    return absl::OkStatus();
  };
}

// The case of a job file with these further lines.
inline v1::CaseSpec JobSpec(const std::string& yaml) {
  v1::JobDefinition definition;
  definition.add_files()->set_text("run: x\n" + yaml);
  v1::CaseSpec only;
  Must(spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
    only = spec;
    return absl::OkStatus();
  }));
  return only;
}

inline std::vector<v1::MetricRule> JobRules(const std::string& yaml) {
  const v1::CaseSpec spec = JobSpec(yaml);
  return {spec.metrics().begin(), spec.metrics().end()};
}

// With the job's formats too.
inline MetricSet ReadWith(const std::string& yaml, const RunOutput& output) {
  const v1::CaseSpec spec = JobSpec(yaml);
  return Must(ReadMetrics({spec.metrics().begin(), spec.metrics().end()}, output,
                          {spec.formats().begin(), spec.formats().end()}));
}

// "sort: time 4 ns" for each value, "sort: failed: why", or else "problem: what".
inline std::vector<std::string> Spell(const MetricSet& reading) {
  std::vector<std::string> lines;
  lines.reserve(reading.problems.size() + reading.metrics.size());
  for (const std::string& problem : reading.problems) lines.push_back("problem: " + problem);
  if (!lines.empty()) return lines;
  for (const MetricValue& metric : reading.metrics) {
    const v1::Doubt* mishap = MishapAmong(metric.doubts);
    lines.push_back((metric.labels.empty() ? "" : BenchmarkOf(metric.labels) + ": ") +
                    (mishap != nullptr
                         ? mishap->text()
                         : absl::StrCat(metric.name, " ", metric.value,
                                        metric.unit.empty() ? "" : " ", metric.unit)));
  }
  return lines;
}

// Of a run that returns one file.
inline std::vector<std::string> Points(const std::string& yaml, const std::string& bytes,
                                       const std::string& name = "out") {
  return Spell(ReadWith(yaml, {Bytes(""), {{name, Bytes(bytes)}}}));
}

// Reads `log` and `files` with the entries of a `metrics` map.
inline MetricSet Read(const std::string& metrics, const std::string& log,
                      const std::map<std::string, std::string>& files = {}, int devices = 1) {
  RunOutput output{Bytes(log), {}, devices};
  for (const auto& [name, bytes] : files) output.files.push_back({name, Bytes(bytes)});
  return Must(ReadMetrics(JobRules("metrics: {" + metrics + "}"), output));
}

inline std::map<std::string, double> ValuesOf(const MetricSet& reading) {
  std::map<std::string, double> values;
  for (const MetricValue& metric : reading.metrics) values[metric.name] = metric.value;
  return values;
}

inline std::vector<double> StepsOf(const MetricSet& reading, const std::string& name) {
  for (const MetricValue& metric : reading.metrics) {
    if (metric.name == name) return metric.steps;
  }
  return {};
}

inline std::string ProblemsOf(const MetricSet& reading) {
  return absl::StrJoin(reading.problems, "\n");
}

// The value of a reading's only metric.
inline double OnlyValue(const MetricSet& reading) {
  EXPECT_EQ(ProblemsOf(reading), "");
  EXPECT_EQ(reading.metrics.size(), 1);
  return reading.metrics.empty() ? -1 : reading.metrics.front().value;
}

// The problems of a reading that must give no value.
inline std::string OnlyProblem(const MetricSet& reading) {
  EXPECT_THAT(ValuesOf(reading), testing::IsEmpty());
  return ProblemsOf(reading);
}

}  // namespace benchlane::metrics
