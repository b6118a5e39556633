#include "agent/devices/ascend/npu_smi_parser.h"

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/agent/devices/npu_smi_samples.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// These three give the form of the corpus's expected.json.
Json ChipJson(const NpuSmiChip& chip, bool has_hbm) {
  return {{"npu_id", chip.card},
          {"chip_id", chip.chip},
          {"phy_id", OrNull(chip.physical_id)},
          {"logic_id", OrNull(chip.logic_id)},
          {"name", chip.name},
          {"health", chip.health},
          {"bus_id", chip.bus_id.empty() ? Json() : Json(chip.bus_id)},
          {"power_w", OrNull(chip.power_w)},
          {"temp_c", OrNull(chip.temperature_c)},
          {"util_pct", OrNull(chip.utilization_percent)},
          {"memory_kind", has_hbm ? "HBM" : "DDR"},
          {"memory_used_mb", OrNull(chip.memory_mb.used)},
          {"memory_total_mb", OrNull(chip.memory_mb.total)},
          {"ddr_used_mb", OrNull(chip.ddr_mb.used)},
          {"ddr_total_mb", OrNull(chip.ddr_mb.total)},
          {"hugepages_used", OrNull(chip.hugepages.used)},
          {"hugepages_total", OrNull(chip.hugepages.total)}};
}

Json InfoJson(const std::string& output) {
  const NpuSmiInfo info = Must(ParseNpuSmiInfo(output));
  Json json = {{"tool_version", info.tool_version},
               {"driver_version", info.driver_version},
               {"device_count", info.chips.size()},
               {"processes", nullptr},
               {"npus_reported_idle", nullptr}};
  for (const NpuSmiChip& chip : info.chips) json["devices"].push_back(ChipJson(chip, info.has_hbm));
  if (!info.process_table) return json;
  json["npus_reported_idle"] = info.process_table->idle_cards;
  json["processes"] = Json::array();
  for (const NpuSmiProcess& process : info.process_table->processes) {
    Json row = {{"npu_id", process.card},
                {"chip_id", process.chip},
                {"pid", process.pid},
                {"name", process.name},
                {"memory_mb", OrNull(process.memory_mb)}};
    if (process.container_pid) row["container_pid"] = *process.container_pid;
    json["processes"].push_back(row);
  }
  return json;
}

Json MapJson(const std::string& output) {
  Json chips = Json::array();
  for (const AscendChip& chip : Must(ParseNpuSmiMap(output))) {
    chips.push_back({{"npu_id", chip.card},
                     {"chip_id", chip.chip},
                     {"logic_id", OrNull(chip.logic_id)},
                     {"name", chip.name}});
  }
  return chips;
}

std::string Edited(absl::string_view text, absl::string_view from, absl::string_view to) {
  return absl::StrReplaceAll(text, {{from, to}});
}

TEST(NpuSmiParser, ReadsACardOfTwoChipsWithItsProcesses) {
  EXPECT_EQ(InfoJson(samples::kTwoChipCard), Json::parse(R"({
    "tool_version": "25.1.0", "driver_version": "25.1.7", "device_count": 2,
    "devices": [
      {"npu_id": 5, "chip_id": 0, "phy_id": 10, "logic_id": null, "name": "Ascend910",
       "health": "OK", "bus_id": "0000:AB:00.0", "power_w": 151.5, "temp_c": 41, "util_pct": 37,
       "memory_kind": "HBM", "memory_used_mb": 50001, "memory_total_mb": 65536,
       "ddr_used_mb": 3, "ddr_total_mb": 4, "hugepages_used": 1, "hugepages_total": 2},
      {"npu_id": 5, "chip_id": 1, "phy_id": 11, "logic_id": null, "name": "Ascend910",
       "health": "Warning", "bus_id": "0000:AD:00.0", "power_w": null, "temp_c": 43,
       "util_pct": null, "memory_kind": "HBM", "memory_used_mb": 2900, "memory_total_mb": 65536,
       "ddr_used_mb": 0, "ddr_total_mb": 0, "hugepages_used": 0, "hugepages_total": 0}],
    "processes": [
      {"npu_id": 5, "chip_id": 0, "pid": 4001, "name": "train", "memory_mb": 47000,
       "container_pid": 17},
      {"npu_id": 5, "chip_id": 1, "pid": 4002, "name": "", "memory_mb": 120}],
    "npus_reported_idle": [6]})"));
}

TEST(NpuSmiParser, WhatATableDoesNotShowIsAbsent) {
  EXPECT_EQ(InfoJson(samples::kInferenceCard), Json::parse(R"({
    "tool_version": "22.0.4", "driver_version": "22.0.4", "device_count": 1,
    "devices": [
      {"npu_id": 2304, "chip_id": 0, "phy_id": null, "logic_id": 1, "name": "310P3",
       "health": "Alarm", "bus_id": null, "power_w": null, "temp_c": -5, "util_pct": 0,
       "memory_kind": "DDR", "memory_used_mb": 1500, "memory_total_mb": 21000,
       "ddr_used_mb": 1500, "ddr_total_mb": 21000,
       "hugepages_used": null, "hugepages_total": null}],
    "processes": null, "npus_reported_idle": null})"));
}

TEST(NpuSmiParser, ReadsThe950sFourCells) {
  const Json info = InfoJson(samples::kFlatCard);
  EXPECT_EQ(info["devices"], Json::parse(R"([
    {"npu_id": 3, "chip_id": 0, "phy_id": null, "logic_id": null, "name": "Ascend950PR",
     "health": "Critical", "bus_id": "0000:0A:00.0", "power_w": 199, "temp_c": 50, "util_pct": 8,
     "memory_kind": "HBM", "memory_used_mb": 5100, "memory_total_mb": 131072,
     "ddr_used_mb": 0, "ddr_total_mb": 0, "hugepages_used": 0, "hugepages_total": 0}])"));
  EXPECT_EQ(info["processes"], Json::parse(R"([
    {"npu_id": 3, "chip_id": 0, "pid": 77, "name": "serve", "memory_mb": 90}])"));
}

TEST(NpuSmiParser, AMapHoldsOnlyComputeChips) {
  EXPECT_EQ(MapJson(samples::kTwoChipCardMap), Json::parse(R"([
    {"npu_id": 5, "chip_id": 0, "logic_id": 2, "name": "Ascend 910"},
    {"npu_id": 5, "chip_id": 1, "logic_id": 3, "name": "Ascend 910"}])"));
  EXPECT_EQ(MapJson(samples::kFlatCardMap), Json::parse(R"([
    {"npu_id": 3, "chip_id": 1, "logic_id": 3, "name": "Ascend950PR"}])"));
  EXPECT_FALSE(ParseNpuSmiMap("NPU ID  Chip ID  Chip Name\n0  0  910B3\n").ok());
}

TEST(NpuSmiParser, CrlfChangesNothing) {
  for (const char* info : {samples::kTwoChipCard, samples::kInferenceCard, samples::kFlatCard}) {
    EXPECT_EQ(InfoJson(Edited(info, "\n", " \r\n")), InfoJson(info));
  }
  EXPECT_EQ(MapJson(Edited(samples::kTwoChipCardMap, "\n", "\r\n")),
            MapJson(samples::kTwoChipCardMap));
}

TEST(NpuSmiParser, AMissingFigureDoesNotShiftTheOthers) {
  const Json marked = InfoJson(Edited(samples::kTwoChipCard, "3    / 4", "NA"))["devices"][0];
  EXPECT_EQ(marked["ddr_total_mb"], nullptr);
  EXPECT_EQ(marked["memory_used_mb"], 50001);
  const Json blank = InfoJson(Edited(samples::kTwoChipCard, "3    / 4", ""))["devices"][0];
  EXPECT_EQ(blank["ddr_total_mb"], nullptr);
  EXPECT_EQ(blank["memory_used_mb"], nullptr);
}

TEST(NpuSmiParser, AnUnreadableProcessRowMakesTheProcessesUnknown) {
  const Json info = InfoJson(Edited(samples::kTwoChipCard, "4002", "?"));
  EXPECT_EQ(info["device_count"], 2);
  EXPECT_EQ(info["processes"], nullptr);
}

TEST(NpuSmiParser, NamesBecomeUtf8) {
  EXPECT_EQ(InfoJson(Edited(samples::kFlatCard, "serve", "s\xe4\xb8"))["processes"][0]["name"],
            "s??");
}

TEST(NpuSmiParser, OutputWithNoTableIsAnError) {
  EXPECT_EQ(ErrorOf(ParseNpuSmiInfo("\n")), "printed nothing");
  EXPECT_EQ(ErrorOf(ParseNpuSmiInfo("oh\ndear\n")), R"(printed no table: "dear")");
  EXPECT_THAT(ErrorOf(ParseNpuSmiInfo("failed. ret is -8020")), HasSubstr("DCMI error -8020"));
}

TEST(NpuSmiParser, OutputThatIsCutShortNeverGivesAWrongChip) {
  const std::string whole = samples::kTwoChipCard;
  const Json expected = InfoJson(whole)["devices"];
  for (size_t size = 0; size < whole.size(); ++size) {
    const absl::StatusOr<NpuSmiInfo> info = ParseNpuSmiInfo(whole.substr(0, size));
    if (!info.ok()) continue;
    for (size_t i = 0; i < info->chips.size(); ++i) {
      EXPECT_EQ(ChipJson(info->chips[i], info->has_hbm), expected[i]) << size;
    }
  }
}

TEST(NpuSmiConformance, EveryCaptureGivesItsExpectedValues) {
  SKIP_WITHOUT_CORPUS();
  const fs::path root = Corpus() / "ascend";
  const Json expected = Json::parse(Must(ReadFile(root / "expected.json")));
  std::set<std::string> read;
  const auto text = [&](const Json& capture) {
    const fs::path path = root / capture["file"].get<std::string>();
    read.insert(path.filename());
    return Must(ReadFile(path));
  };
  for (const Json& capture : expected["npu_smi_info"]) {
    EXPECT_EQ(InfoJson(text(capture)), capture["expected"]) << capture["file"];
  }
  for (const Json& capture : expected["npu_smi_info_m"]) {
    EXPECT_EQ(MapJson(text(capture)), capture["expected"]["compute_chips"]) << capture["file"];
  }
  for (const Json& capture : expected["npu_smi_errors"]) {
    EXPECT_THAT(ErrorOf(ParseNpuSmiInfo(text(capture))),
                HasSubstr("DCMI error " + capture["expected"]["dcmi_code"].dump()));
  }
  EXPECT_THAT(read, testing::ElementsAreArray(Must(ListFolder(root / "npu-smi"))));
}

}  // namespace
}  // namespace benchlane::agent
