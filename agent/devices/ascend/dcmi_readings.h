#pragma once

#include <optional>
#include <string>

#include "agent/devices/ascend/chip.h"
#include "agent/devices/ascend/dcmi_api.h"

namespace benchlane::agent {

// Queries one chip through either version of the interface.
struct ChipQueries {
  const DriverLibrary& library;
  bool flat;
  int card;
  int chip;

  template <typename Query, typename... Arguments>
  bool Read(const Query& query, Arguments... arguments) const {
    return (flat ? library.Call(query.v2, card, arguments...)
                 : library.Call(query.v1, card, chip, arguments...)) == dcmi::kSuccess;
  }

  template <typename Output>
  bool Read(DriverFunction<int, int, Output*> only_v1, Output* output) const {
    return !flat && library.Call(only_v1, card, chip, output) == dcmi::kSuccess;
  }
};

// As in AscendChip. Absent if the call fails.
std::optional<std::string> ReadChipHealth(const ChipQueries& queries);

MemoryUsage ReadChipMemory(const ChipQueries& queries, absl::string_view name);

// `library` is initialised, in version 2 if `flat`.
ChipReader MakeDcmiReader(DriverLibrary library, bool flat);

}  // namespace benchlane::agent
