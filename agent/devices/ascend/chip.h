#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/devices/memory_usage.h"

namespace benchlane::agent {

// One compute chip, as DCMI or npu-smi tells of it. What they do not give is absent or empty.
struct AscendChip {
  // Where it sits: what DCMI and npu-smi take. Card ids are sparse.
  int card = 0;
  int chip = 0;
  // What ASCEND_RT_VISIBLE_DEVICES takes.
  std::optional<int> logic_id;
  // The N of /dev/davinciN.
  std::optional<int> physical_id;
  std::string die_id;
  // As the driver spells it: "910B3", "Ascend950PR".
  std::string name;
  // "OK", "Warning", "Alarm" or "Critical". Anything else is unknown.
  std::string health;
  std::string bus_id;
  // HBM where the chip has it, else DDR.
  MemoryUsage memory_mb;
  // Of its own network port.
  std::string ip;
};

struct ChipProcess {
  int pid = 0;
  std::optional<int64_t> memory_mb;
};

// What a chip is doing, as the driver tells it and not yet checked for sense.
struct ChipState {
  std::optional<std::string> health;
  MemoryUsage memory_mb;
  std::optional<double> utilisation_pct, power_w, temperature_c;
  std::optional<double> clock_mhz, rated_clock_mhz, memory_clock_mhz;
  std::optional<std::vector<ChipProcess>> processes;
};

// Gives a state for each of the chips, in their order.
using ChipReader = std::function<std::vector<ChipState>(const std::vector<AscendChip>&)>;

struct AscendSurvey {
  std::string driver;
  std::vector<AscendChip> chips;
  // A line for each thing that could not be read.
  std::vector<std::string> notes;
  ChipReader read;
  // Reading costs a process, and perhaps seconds.
  bool slow = false;
};

}  // namespace benchlane::agent
