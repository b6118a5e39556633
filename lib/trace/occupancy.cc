#include "lib/trace/occupancy.h"

#include <algorithm>
#include <cstdint>

namespace benchlane::trace {
namespace {

constexpr int kWarpThreads = 32;
constexpr int kRegisterGrain = 256;

// The limits of one multiprocessor.
struct Multiprocessor {
  int blocks = 0;
  int shared_bytes = 0;
  int warps = 64;
  int registers = 65536;
  // Registers are divided among these, and a warp takes all of its own from one.
  int partitions = 4;
  int shared_grain = 128;
  // What the driver keeps for itself in each block.
  int reserved_bytes = 0;
};

struct Architecture {
  // Major times ten, plus minor.
  int capability;
  int blocks;
  int shared_kib;
};

// The blocks, and the shared memory from 7.0 on, are those of CUDA 13's cuda_occupancy.h. The
// shared memory serves only traces that leave it out; 0 is for a device where it must be given.
constexpr Architecture kArchitectures[] = {
    {30, 16, 0},    {32, 16, 0},    {35, 16, 0},    {37, 16, 0},    {50, 32, 0},    {52, 32, 0},
    {53, 32, 0},    {60, 32, 0},    {61, 32, 0},    {62, 32, 0},    {70, 32, 96},   {72, 32, 96},
    {75, 16, 64},   {80, 32, 164},  {86, 16, 100},  {87, 16, 164},  {89, 24, 100},  {90, 32, 228},
    {100, 32, 228}, {101, 24, 228}, {103, 32, 228}, {110, 24, 228}, {120, 24, 100}, {121, 24, 100},
};

int64_t RoundUp(int64_t value, int64_t grain) { return (value + grain - 1) / grain * grain; }

std::optional<double> ResidentShare(const Launch& launch, const Multiprocessor& sm) {
  if (launch.threads <= 0 || launch.registers < 0) return std::nullopt;
  if (launch.registers > 255) return 0;
  const int64_t warps = RoundUp(launch.threads, kWarpThreads) / kWarpThreads;
  int64_t blocks = std::min<int64_t>(sm.blocks, sm.warps / warps);
  if (launch.registers > 0) {
    const int64_t per_warp = RoundUp(launch.registers * kWarpThreads, kRegisterGrain);
    blocks = std::min(blocks, sm.registers / sm.partitions / per_warp * sm.partitions / warps);
  }
  const int64_t shared = int64_t{std::max(launch.shared_bytes, 0)} + sm.reserved_bytes;
  if (shared > 0) blocks = std::min(blocks, sm.shared_bytes / RoundUp(shared, sm.shared_grain));
  return 100.0 * static_cast<double>(blocks * warps) / sm.warps;
}

}  // namespace

std::optional<double> Occupancy(const Launch& launch, const DeviceProperties& device) {
  const int64_t capability = int64_t{10} * device.major + device.minor;
  const auto* known = std::ranges::find(kArchitectures, capability, &Architecture::capability);
  if (known == std::end(kArchitectures) || device.warp_size != kWarpThreads) return std::nullopt;
  Multiprocessor sm{.blocks = known->blocks,
                    .shared_bytes = known->shared_kib * 1024,
                    .warps = device.threads_per_sm / kWarpThreads,
                    .partitions = capability == 60 ? 2 : 4,
                    .shared_grain = capability < 80 ? 256 : 128,
                    .reserved_bytes = capability < 80 ? 0 : 1024};
  if (device.registers_per_sm > 0) sm.registers = device.registers_per_sm;
  if (device.shared_bytes_per_sm > 0) sm.shared_bytes = device.shared_bytes_per_sm;
  if (sm.warps <= 0 || sm.shared_bytes == 0) return std::nullopt;
  const std::optional<double> share = ResidentShare(launch, sm);
  // The kernel did run, so 0 would say only that these limits are not the device's.
  return share > 0 ? share : std::nullopt;
}

std::optional<double> OccupancyOnSm80(const Launch& launch) {
  return ResidentShare(launch, {.blocks = 32, .shared_bytes = 164 * 1024});
}

}  // namespace benchlane::trace
