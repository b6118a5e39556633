#include "agent/devices/nvidia/processes.h"

#include <cstring>
#include <map>
#include <vector>

namespace benchlane::agent {
namespace {

constexpr size_t kWideRecordBytes = 32;
constexpr unsigned kMostGpuProcesses = 1 << 16;

// A desktop's programs that also have a context to compute with, as a browser has to decode video,
// stay under this.
constexpr uint64_t kMostDesktopBytes = uint64_t{1} << 30;

using BytesByPid = std::map<uint32_t, uint64_t>;

bool ReadProcessList(GpuQueries& gpu, nvml::ProcessList function, size_t stride,
                     BytesByPid& found) {
  // Processes may start between the call that tells the size and the next.
  for (unsigned capacity = 32; capacity <= kMostGpuProcesses;) {
    // Always room for wide records, so that a misjudged driver overruns nothing.
    std::vector<nvml::ProcessInfo> records(2 * capacity);
    unsigned count = capacity;
    if (gpu.Read(function, &count, records.data())) {
      for (size_t i = 0; i < std::min(count, capacity); ++i) {
        nvml::ProcessInfo info{};
        std::memcpy(&info, reinterpret_cast<const char*>(records.data()) + i * stride, sizeof info);
        found.try_emplace(info.pid, info.used_bytes);
      }
      return true;
    }
    if (gpu.code() != nvml::kInsufficientSize) return false;
    capacity = 2 * std::max(capacity, std::min(count, kMostGpuProcesses));
  }
  return false;
}

}  // namespace

void ReadGpuProcesses(GpuQueries& gpu, watch::DeviceSample& sample) {
  const bool wide =
      gpu.library().Has(nvml::kWideRecordsSince) && !gpu.library().Has(nvml::kWideRecordsUntil);
  const auto read = [&](nvml::ProcessList newer, nvml::ProcessList older, BytesByPid& found) {
    return ReadProcessList(gpu, newer, wide ? kWideRecordBytes : sizeof(nvml::ProcessInfo),
                           found) ||
           ReadProcessList(gpu, older, sizeof(nvml::ProcessInfo), found);
  };
  BytesByPid computing, drawing;
  if (!read(nvml::kComputeList, nvml::kOlderComputeList, computing)) return;
  read(nvml::kMpsList, nvml::kOlderMpsList, computing);
  read(nvml::kGraphicsList, nvml::kOlderGraphicsList, drawing);
  BytesByPid found = computing;
  found.insert(drawing.begin(), drawing.end());
  watch::ProcessTable& table = *sample.mutable_table();
  for (const auto& [pid, bytes] : found) {
    watch::Process& process = *table.add_processes();
    process.set_pid(static_cast<int32_t>(pid));
    process.set_only_draws(
        drawing.contains(pid) &&
        (!computing.contains(pid) || bytes == UINT64_MAX || bytes < kMostDesktopBytes));
    if (bytes != UINT64_MAX) process.set_memory_mb(static_cast<int64_t>(bytes >> 20));
  }
}

}  // namespace benchlane::agent
