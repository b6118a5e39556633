#include "agent/devices/ascend/dcmi_readings.h"

#include <iterator>
#include <memory>
#include <span>

#include "absl/strings/match.h"

namespace benchlane::agent {
namespace {

// More than any chip has: a larger figure is in another unit, or is no figure at all.
constexpr uint64_t kMaxChipMemoryMb = uint64_t{1} << 21;

MemoryUsage PlausibleMemory(uint64_t used, uint64_t total) {
  if (total == 0 || total > kMaxChipMemoryMb) return {};
  return {.used = used <= total ? std::optional<int64_t>(used) : std::nullopt, .total = total};
}

std::optional<unsigned> ReadChipFigure(const ChipQueries& queries,
                                       const dcmi::ChipQuery<int, unsigned*>& query, int type) {
  unsigned value = UINT32_MAX;
  return queries.Read(query, type, &value) ? std::optional(value) : std::nullopt;
}

// The 310P has its meter on the card's MCU.
std::optional<double> ReadChipPower(const ChipQueries& queries, absl::string_view name) {
  int tenths = 0;
  const bool read = absl::StrContains(name, "310P") && !queries.flat
                        ? queries.library.Call(dcmi::kCardPower, queries.card, &tenths) == 0
                        : queries.Read(dcmi::kPower, &tenths);
  return read ? std::optional(tenths / 10.0) : std::nullopt;
}

std::optional<std::vector<ChipProcess>> ReadChipProcesses(const ChipQueries& queries) {
  dcmi::ProcessList list{};
  int count = 0;
  if (!queries.Read(dcmi::kProcesses, list.data(), &count) || count < 0 ||
      count > std::ssize(list)) {
    return std::nullopt;
  }
  std::vector<ChipProcess> processes;
  for (const dcmi::ProcessInfo& info : std::span(list.data(), count)) {
    const uint64_t mb = info.used_bytes >> 20;
    processes.push_back(
        {info.pid, mb <= kMaxChipMemoryMb ? std::optional<int64_t>(mb) : std::nullopt});
  }
  return processes;
}

ChipState ReadChipState(const ChipQueries& queries, absl::string_view name) {
  const int memory_clock = absl::StrContains(name, "310") ? dcmi::kDdrClock : dcmi::kHbmClock;
  ChipState state{.health = ReadChipHealth(queries),
                  .memory_mb = ReadChipMemory(queries, name),
                  .utilisation_pct = ReadChipFigure(queries, dcmi::kUtilisation, dcmi::kAiCoreUse),
                  .power_w = ReadChipPower(queries, name),
                  .clock_mhz = ReadChipFigure(queries, dcmi::kClock, dcmi::kAiCoreClock),
                  .rated_clock_mhz = ReadChipFigure(queries, dcmi::kClock, dcmi::kAiCoreRatedClock),
                  .memory_clock_mhz = ReadChipFigure(queries, dcmi::kClock, memory_clock),
                  .processes = ReadChipProcesses(queries)};
  if (int celsius = 0; queries.Read(dcmi::kTemperature, &celsius)) state.temperature_c = celsius;
  return state;
}

}  // namespace

std::optional<std::string> ReadChipHealth(const ChipQueries& queries) {
  constexpr const char* kLevels[] = {"OK", "Warning", "Alarm", "Critical"};
  unsigned level = UINT32_MAX;
  if (!queries.Read(dcmi::kHealth, &level)) return std::nullopt;
  return level < std::size(kLevels) ? kLevels[level] : "UNKNOWN";
}

// Only the 310 family lacks HBM. A 910 has DDR too, which must not stand in for a failed reading.
MemoryUsage ReadChipMemory(const ChipQueries& queries, absl::string_view name) {
  if (absl::StrContains(name, "310")) {
    Padded<dcmi::DdrInfo> ddr;
    if (!queries.Read(dcmi::kDdrInfo, &ddr.value)) return {};
    return PlausibleMemory(ddr.value.size_mb - ddr.value.available_mb, ddr.value.size_mb);
  }
  Padded<dcmi::HbmInfo> hbm;
  if (!queries.Read(dcmi::kHbmInfo, &hbm.value)) return {};
  return PlausibleMemory(hbm.value.used_mb, hbm.value.size_mb);
}

ChipReader MakeDcmiReader(DriverLibrary library, bool flat) {
  return [library = std::make_shared<DriverLibrary>(std::move(library)),
          flat](const std::vector<AscendChip>& chips) {
    std::vector<ChipState> states;
    states.reserve(chips.size());
    for (const AscendChip& chip : chips) {
      states.push_back(ReadChipState({*library, flat, chip.card, chip.chip}, chip.name));
    }
    return states;
  };
}

}  // namespace benchlane::agent
