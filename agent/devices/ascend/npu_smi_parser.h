// Reads the text of Huawei's npu-smi. Widths and borders vary between releases, so the layout is
// taken from the words of the headers and never from offsets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "agent/devices/ascend/chip.h"

namespace benchlane::agent {

// A chip's two rows. Most layouts show no logic id, and none shows a die id.
struct NpuSmiChip : AscendChip {
  std::optional<double> power_w;
  std::optional<int> temperature_c;
  std::optional<int> utilization_percent;
  MemoryUsage ddr_mb;
  MemoryUsage hugepages;
};

struct NpuSmiProcess {
  int card = 0;
  int chip = 0;
  int pid = 0;
  // Cut short by the tool, and empty for a process of another PID namespace.
  std::string name;
  std::optional<int64_t> memory_mb;
  std::optional<int> container_pid;
};

struct NpuSmiProcessTable {
  // The tool prints at most 8 for a chip.
  std::vector<NpuSmiProcess> processes;
  std::vector<int> idle_cards;
};

struct NpuSmiInfo {
  std::string tool_version;
  std::string driver_version;
  bool has_hbm = false;
  // The Ascend 950's layout: one id for each device, held in `card`, with `chip` 0.
  bool flat = false;
  std::vector<NpuSmiChip> chips;
  // Absent when the table is missing or unreadable, which does not mean that nothing runs.
  std::optional<NpuSmiProcessTable> process_table;
};

// Reads `npu-smi info`. Output with no chip in it is an error, which gives the tool's reason.
absl::StatusOr<NpuSmiInfo> ParseNpuSmiInfo(absl::string_view output);

// Reads `npu-smi info -m`: the compute chips, each with its ids and name only.
absl::StatusOr<std::vector<AscendChip>> ParseNpuSmiMap(absl::string_view output);

}  // namespace benchlane::agent
