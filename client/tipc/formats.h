#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/tipc/points.h"
#include "client/tipc/repository.h"

// The names and contents of the files that upstream's scripts write.
namespace benchlane::tipc {

// Below $BENCHMARK_LOG_DIR.
inline constexpr char kTrainLogs[] = "train_log";
inline constexpr char kProfilingLogs[] = "profiling_log";
inline constexpr char kSpeedFiles[] = "index";
inline constexpr char kStatusLogs[] = "benchmark_log";
// Below the folder of upstream's scripts.
inline constexpr char kTrainerOutputs[] = "test_tipc/output";

// "PaddleOCR_det_bs8_fp16_DP_N1C8_", to which "log", "profiling" or "speed" is added.
std::string FileStem(const Repository& repository, const std::string& model, const Point& point);

// What a speed file says that the config does not. What is absent is written as null.
struct Speed {
  double ips = 0;
  std::optional<std::string> loss;
  std::optional<std::string> seconds;
  std::optional<std::string> model_branch;
  std::optional<std::string> model_commit;
  std::optional<std::string> frame_commit;
  std::optional<std::string> frame_version;
};

// analysis.py's one line of JSON, with no line feed.
std::string SpeedFile(const Dialect& dialect, const std::string& model, const Point& point,
                      const Speed& speed);

// The word after "loss:" in a line of a log, without commas.
std::optional<std::string> LossInLine(absl::string_view line);

std::string StatusLine(const Dialect& dialect, bool succeeded, const std::string& model,
                       const std::string& command, const std::string& log);

// As Python prints a float.
std::string PythonFloat(double value);

}  // namespace benchlane::tipc
