// Job files, and what runs and drivers print.

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/devices/ascend/npu_smi_parser.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/formats/metrics_json.h"
#include "lib/metrics/limits.h"
#include "lib/spec/job.h"
#include "lib/spec/limits.h"
#include "lib/vendors/visibility.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

void CheckCase(const v1::CaseSpec& spec) {
  // Parsing fails on a string that is not UTF-8, as it would between the server and an agent.
  CHECK(v1::CaseSpec().ParseFromString(spec.SerializeAsString()));
  CHECK(spec.ByteSizeLong() <= spec::kMaxCaseBytes);
  CHECK(spec.repeat() >= 1 && spec.repeat() <= spec::kMaxRepeat);
  CHECK(spec.warmup() >= 0 && spec.resources().devices() >= 1 && spec.variants_size() >= 1);
  std::set<std::string> names;
  for (const v1::Param& param : spec.params()) CHECK(names.insert(param.name()).second);
  const v1::Command& command = spec.variants(0).command();
  CHECK(command.script().empty() != command.argv().empty());
  CHECK(command.timeout_ms() >= 0 && command.silence_ms() >= 0);
  for (const v1::Binding& link : command.links()) CHECK(IsPlainPath(link.name()));
}

// Pieces of 1 to `most` bytes, whose sizes the input itself decides.
metrics::ByteSource InPieces(absl::string_view bytes, size_t most) {
  return [bytes, most](const ByteSink& sink) {
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = 1 + (static_cast<unsigned char>(bytes[at]) + at) % most;
      RETURN_IF_ERROR(sink(bytes.substr(at, size)));
    }
    return absl::OkStatus();
  };
}

metrics::ByteSource InOnePiece(absl::string_view bytes) {
  return [bytes](const ByteSink& sink) { return sink(bytes); };
}

// All of a reading, with every number exact.
std::string SpellReading(const std::vector<v1::MetricRule>& rules, const metrics::RunOutput& output,
                         const metrics::Formats& formats = {}) {
  const absl::StatusOr<metrics::MetricSet> reading = metrics::ReadMetrics(rules, output, formats);
  CHECK(reading.ok());
  std::string text =
      absl::StrCat(absl::StrJoin(reading->problems, "\n"), absl::StrJoin(reading->notes, "\n"));
  std::set<std::string> names;
  for (const metrics::MetricValue& metric : reading->metrics) {
    const std::string benchmark = metrics::BenchmarkOf(metric.labels);
    CHECK(names.insert(metric.name + "\n" + benchmark).second || !reading->problems.empty());
    CHECK(benchmark.size() <= metrics::kMaxBenchmarkNameBytes && Printable(benchmark) == benchmark);
    CHECK(!metric.name.empty() && metric.name.size() <= metrics::kMaxMetricNameBytes);
    CHECK(metric.steps.empty() == (metrics::MishapAmong(metric.doubts) != nullptr));
    absl::StrAppendFormat(&text, "\n%s %s %s %a:", metric.name, benchmark, metric.unit,
                          metric.value);
    for (const double step : metric.steps) absl::StrAppendFormat(&text, " %a", step);
  }
  CHECK(IsUtf8(text));
  return text;
}

std::string SpellChips(const absl::StatusOr<agent::NpuSmiInfo>& info) {
  if (!info.ok()) return "refused";
  CHECK(!info->chips.empty());
  std::string text;
  for (const agent::NpuSmiChip& chip : info->chips) {
    CHECK(chip.card >= 0 && chip.chip >= 0 && chip.logic_id.value_or(0) >= 0);
    CHECK(chip.utilization_percent.value_or(0) <= 100 && std::isfinite(chip.power_w.value_or(0)));
    CHECK(chip.memory_mb.used.value_or(0) >= 0 && chip.memory_mb.total.value_or(0) >= 0);
    absl::StrAppend(&text, chip.card, " ", chip.chip, " ", chip.name, " ", chip.health, " ",
                    chip.bus_id, " ", chip.memory_mb.used.value_or(-1), "\n");
  }
  CHECK(IsUtf8(text));
  return text;
}

}  // namespace

void FuzzJob(absl::string_view input) {
  v1::JobDefinition definition;
  v1::JobDefinition::File& file = *definition.add_files();
  file.set_name("job.yaml");
  for (absl::string_view line : absl::StrSplit(input, '\n')) {
    if (absl::ConsumePrefix(&line, "--set ")) {
      definition.add_sets(ToUtf8(line));
    } else {
      absl::StrAppend(file.mutable_text(), line, "\n");
    }
  }
  int64_t cases = 0;
  const auto outline = spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
    CheckCase(spec);
    return ++cases < 50 ? absl::OkStatus() : Invalid("enough cases");
  });
  if (outline.ok()) {
    CHECK(cases >= 1 && outline->case_count == cases && IsUtf8(outline->name));
  } else {
    CHECK(absl::IsInvalidArgument(outline.status()) && IsUtf8(outline.status().message()));
    CHECK(outline.status().message().find('\x1b') == absl::string_view::npos);
  }
}

void FuzzLog(absl::string_view input) {
  const auto [preset, log] = FirstLineAndRest(input);
  const auto reading = spec::ReadPresets({preset});
  if (!reading.ok()) return;
  CHECK(SpellReading(reading->rules, {InOnePiece(log)}, reading->formats) ==
        SpellReading(reading->rules, {InPieces(log, 7)}, reading->formats));
}

void FuzzResults(absl::string_view input) {
  const auto [keys, bytes] = FirstLineAndRest(input);
  static std::map<std::string, v1::CaseSpec> known;
  if (known.size() > 100) known.clear();
  const auto [entry, added] = known.try_emplace(keys);
  v1::CaseSpec& spec = entry->second;
  if (added) {
    v1::JobDefinition definition;
    definition.add_files()->set_text("run: x\n" + keys);
    spec::ExpandJob(definition, [&](const v1::CaseSpec& own) {
      spec = own;
      return Invalid("one case is enough");
    }).IgnoreError();
  }
  const auto read = [&](const metrics::ByteSource& file) {
    return SpellReading({spec.metrics().begin(), spec.metrics().end()},
                        {InOnePiece(""), {{"out.csv", file}}},
                        {spec.formats().begin(), spec.formats().end()});
  };
  CHECK(read(InOnePiece(bytes)) == read(InPieces(bytes, 7)));
}

void FuzzMetricsJson(absl::string_view input) {
  const auto read = [](const metrics::ByteSource& file) {
    return SpellReading({}, {InOnePiece(""), {{metrics::kMetricsJson, file}}});
  };
  CHECK(read(InOnePiece(input)) == read(InPieces(input, 7)));
  const absl::StatusOr<metrics::FileMetrics> json = metrics::ReadMetricsJson(InOnePiece(input));
  CHECK(json.ok() && (json->fault.empty() || json->metrics.empty()));
}

void FuzzNpuSmi(absl::string_view input) {
  const std::string with_crlf = absl::StrReplaceAll(input, {{"\n", "\r\n"}});
  CHECK(SpellChips(agent::ParseNpuSmiInfo(input)) == SpellChips(agent::ParseNpuSmiInfo(with_crlf)));
  const auto chips = agent::ParseNpuSmiMap(input);
  CHECK(chips.ok() ? !chips->empty() : IsUtf8(chips.status().message()));
  if (!chips.ok()) return;
  for (const agent::AscendChip& chip : *chips) CHECK(chip.logic_id >= 0 && IsUtf8(chip.name));
}

void FuzzVisibility(absl::string_view input) {
  std::vector<v1::Device> devices(5);
  std::vector<const v1::Device*> all;
  for (int i = 0; i < std::ssize(devices); ++i) {
    devices[i].set_vendor(i == 2 ? "ascend" : "nvidia");
    devices[i].set_index(i);
    devices[i].set_id(absl::StrCat("GPU-ab", i));
    all.push_back(&devices[i]);
  }
  const auto visible = vendors::VisibleDevices(all, "nvidia", input);
  CHECK(std::ranges::includes(all, visible));
  for (const v1::Device* device : visible) CHECK(device->vendor() == "nvidia");
  // What follows an invalid entry adds nothing, and a further entry takes nothing away.
  CHECK(vendors::VisibleDevices(all, "nvidia", absl::StrCat(input, ",x,0,1")) == visible);
  CHECK(std::ranges::includes(vendors::VisibleDevices(all, "nvidia", absl::StrCat(input, ",3")),
                              visible));
}

}  // namespace benchlane::fuzz
