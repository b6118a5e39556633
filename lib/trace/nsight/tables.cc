#include "lib/trace/nsight/tables.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/nsight/steps.h"
#include "lib/trace/profile.h"

namespace benchlane::trace {
namespace {

using Row = ForeignDatabase::Row;

// The columns of all the tables of work, and where a table's own begin.
enum WorkColumn { kStart, kEnd, kDevice, kProcess, kCorrelation, kOwn };

int SmallInt(const Row& row, int column, int otherwise = 0) {
  const int64_t value = row.Int(column);
  return value < 0 || value > 1 << 28 ? otherwise : static_cast<int>(value);
}

// As PyTorch's traces name them.
absl::string_view NameOfCopy(int64_t kind) {
  constexpr absl::string_view kNames[] = {"Memcpy",
                                          "Memcpy HtoD",
                                          "Memcpy DtoH",
                                          "Memcpy HtoA",
                                          "Memcpy AtoH",
                                          "Memcpy AtoA",
                                          "Memcpy AtoD",
                                          "Memcpy DtoA",
                                          "Memcpy DtoD",
                                          "Memcpy HtoH",
                                          "Memcpy PtoP",
                                          "Memcpy HtoD (unified)",
                                          "Memcpy DtoH (unified)",
                                          "Memcpy DtoD (unified)"};
  return kNames[kind >= 0 && kind < std::ssize(kNames) ? kind : 0];
}

class NsightTables {
 public:
  NsightTables(ForeignDatabase& db, Recording& recording) : db_(db), recording_(recording) {}

  absl::Status Read() {
    RETURN_IF_ERROR(windows_.Find(db_, recording_.options.step));
    RETURN_IF_ERROR(ReadDevices());
    RETURN_IF_ERROR(ReadCalls());
    RETURN_IF_ERROR(ReadKernels());
    RETURN_IF_ERROR(CheckForLoss(/*kernels=*/recording_.events));
    RETURN_IF_ERROR(ReadWork("MEMCPY", {"copyKind"}, [](const Row& row) {
      return Label{.name = NameOfCopy(row.Int(kOwn)), .work = Work::kCopy};
    }));
    RETURN_IF_ERROR(ReadWork(
        "MEMSET", {}, [](const Row&) { return Label{.name = "Memset", .work = Work::kFill}; }));
    RETURN_IF_ERROR(ReadGraphs());
    for (int step = 0; step < windows_.count(); ++step) RecordStep(step, recording_);
    if (windows_.uneven()) {
      recording_.warnings.push_back(
          absl::StrCat("its processes mark different numbers of steps; only the first ",
                       windows_.count(), " count"));
    }
    if (recording_.events == 0 && !recording_.launched) {
      recording_.warnings.emplace_back(
          windows_.count() > 0 ? "nothing was launched during its steps"
                               : "it has no CUDA activity; record with --trace=cuda,nvtx a program "
                                 "that uses a GPU");
    }
    return absl::OkStatus();
  }

 private:
  // A row of work has its process's own number of the GPU, which CUDA_VISIBLE_DEVICES shifts.
  absl::Status ReadDevices() {
    RETURN_IF_ERROR(
        db_.Scan("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, 0, [&](const Row& row) {
          if (row.Int(2) >= 0 && gpus_.size() < kMaxLabels)
            gpus_[{row.Int(0), row.Int(1)}] = row.Int(2);
        }));
    return db_.Scan("TARGET_INFO_GPU",
                    {"id", "cuDevice", "name", "computeMajor", "computeMinor", "threadsPerWarp",
                     "maxWarpsPerSm", "maxRegistersPerSm", "maxShmemPerSm"},
                    0, [&](const Row& row) {
                      if (recording_.devices.size() >= kMaxLanes) return;
                      const int warp = std::min(SmallInt(row, 5), 1024);
                      recording_.devices[row.Int(gpus_.empty() ? 1 : 0)] = {
                          .model = Shorten(row.Text(2), 100),
                          .major = SmallInt(row, 3),
                          .minor = SmallInt(row, 4),
                          .warp_size = warp,
                          .threads_per_sm = warp * std::min(SmallInt(row, 6), 1024),
                          .registers_per_sm = SmallInt(row, 7),
                          .shared_bytes_per_sm = SmallInt(row, 8)};
                    });
  }

  absl::Status ReadCalls() {
    return db_.Scan("CUPTI_ACTIVITY_KIND_RUNTIME",
                    {"start", "globalTid", "correlationId", "nameId"}, 4, [&](const Row& row) {
                      if (!windows_.AddCall(ProcessOf(row.Int(1)), row.Int(0), row.Int(2))) return;
                      const std::string& name = db_.String(row.Int(3));
                      const bool kernel = absl::StrContains(name, "LaunchKernel");
                      const bool graph = absl::StrContains(name, "GraphLaunch");
                      recording_.launched |= kernel || graph;
                      recording_.launch_calls += kernel ? 1 : 0;
                      graph_launches_ += graph ? 1 : 0;
                    });
  }

  absl::Status ReadWork(const std::string& kind, const std::vector<std::string>& own,
                        absl::FunctionRef<Label(const Row&)> describe) {
    // No capture lasts a year.
    constexpr int64_t kLatestNs = int64_t{365} * 24 * 3600 * 1'000'000'000;
    std::vector<std::string> columns = {"start", "end", "deviceId", "globalPid", "correlationId"};
    columns.insert(columns.end(), own.begin(), own.end());
    return db_.Scan("CUPTI_ACTIVITY_KIND_" + kind, columns, windows_.count() > 0 ? kOwn : kProcess,
                    [&](const Row& row) {
                      const int64_t process = ProcessOf(row.Int(kProcess));
                      if (!windows_.Holds(process, row.Int(kCorrelation))) return;
                      ++recording_.events;
                      // What began before the capture has a start below 0.
                      const int64_t start = row.Int(kStart, kLatestNs), end = row.Int(kEnd);
                      if (end <= 0 || end < start || end >= kLatestNs || row.Int(kDevice) < 0) {
                        ++recording_.skipped;
                        return;
                      }
                      Label label = describe(row);
                      const auto gpu = gpus_.find({process, row.Int(kDevice)});
                      label.lane = gpu == gpus_.end() ? row.Int(kDevice) : gpu->second;
                      RecordWork(label, {.start = std::max<int64_t>(start, 0), .end = end},
                                 recording_);
                    });
  }

  absl::Status ReadKernels() {
    std::string escaped;
    return ReadWork(
        "KERNEL",
        {"demangledName", "blockX", "blockY", "blockZ", "registersPerThread", "staticSharedMemory",
         "dynamicSharedMemory", "graphNodeId"},
        [&](const Row& row) {
          recording_.launched = true;
          has_graph_kernels_ |= row.Int(kOwn + 7) > 0;
          Label label{.name = db_.String(row.Int(kOwn))};
          if (label.name.empty()) label.name = "(no name)";
          // Labels are kept as JSON writes them.
          if (absl::StrContains(label.name, '\\'))
            label.name = escaped = absl::StrReplaceAll(label.name, {{"\\", "\\\\"}});
          int64_t threads = 1;
          for (int side = 1; side <= 3; ++side)
            threads *= std::min(SmallInt(row, kOwn + side), 2048);
          label.launch = {
              .threads = threads > 0 && threads <= 2048 ? static_cast<int>(threads) : -1,
              .registers = SmallInt(row, kOwn + 4, -1),
              .shared_bytes = SmallInt(row, kOwn + 5) + SmallInt(row, kOwn + 6)};
          return label;
        });
  }

  // nsys says so of many a sound capture, so kernels must be missing too. A launch that is captured
  // into a graph has none.
  absl::Status CheckForLoss(int64_t kernels) {
    if (graph_launches_ > 0 || kernels >= recording_.launch_calls - recording_.launch_calls / 50)
      return absl::OkStatus();
    bool said = false;
    RETURN_IF_ERROR(db_.Scan("DIAGNOSTIC_EVENT", {"text"}, 0, [&](const Row& row) {
      said |= absl::StrContains(row.Text(0), "Not all CUDA events");
    }));
    if (said) recording_.warnings.emplace_back(kLostKernelsWarning);
    return absl::OkStatus();
  }

  absl::Status ReadGraphs() {
    const int64_t before = recording_.events;
    RETURN_IF_ERROR(
        ReadWork("GRAPH_TRACE", {}, [](const Row&) { return Label{.name = "(CUDA graphs)"}; }));
    if (recording_.events > before) {
      recording_.launch_calls = 0;  // Those that were captured into a graph have no kernel.
      recording_.warnings.emplace_back(kWholeGraphsWarning);
    } else if (graph_launches_ > 0 && !has_graph_kernels_) {
      recording_.warnings.emplace_back(kMissingKernelsWarning);
      recording_.warnings.emplace_back(
          "it launched CUDA graphs and has nothing of them; record with --cuda-graph-trace=node");
    }
    return absl::OkStatus();
  }

  ForeignDatabase& db_;
  Recording& recording_;
  StepWindows windows_;
  // By the process and its own number.
  std::map<std::pair<int64_t, int64_t>, int64_t> gpus_;
  int64_t graph_launches_ = 0;
  bool has_graph_kernels_ = false;
};

}  // namespace

absl::Status RecordNsightTables(ForeignDatabase& db, Recording& recording) {
  return NsightTables(db, recording).Read();
}

}  // namespace benchlane::trace
