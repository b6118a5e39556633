#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace benchlane::agent {

struct MemoryUsage {
  std::optional<int64_t> used;
  std::optional<int64_t> total;
};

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
};

struct AscendSurvey {
  std::string driver;
  std::vector<AscendChip> chips;
  // A line for each thing that could not be read.
  std::vector<std::string> notes;
};

}  // namespace benchlane::agent
