#pragma once

#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

// Each target takes any bytes, and aborts if the code under test breaks a promise on them.
namespace benchlane::fuzz {

// A job file. Lines that begin with "--set " are taken out and given as that flag.
void FuzzJob(absl::string_view input);
// A preset's name, then a line feed and the log.
void FuzzLog(absl::string_view input);
// A line of a job file that names presets or formats, and then a result file.
void FuzzResults(absl::string_view input);
void FuzzMetricsJson(absl::string_view input);
void FuzzImportCsv(absl::string_view input);
void FuzzSpeedFile(absl::string_view input);
void FuzzNpuSmi(absl::string_view input);
void FuzzVisibility(absl::string_view input);
void FuzzManifest(absl::string_view input);
// A path, then a line feed and the pattern or the file of patterns.
void FuzzGlob(absl::string_view input);
void FuzzIgnore(absl::string_view input);
void FuzzSpan(absl::string_view input);
void FuzzText(absl::string_view input);
void FuzzCsv(absl::string_view input);
// PARAMS or "dy2static", then a line feed and the config.
void FuzzTipc(absl::string_view input);
void FuzzTrace(absl::string_view input);
// The rows of a kernel_details.csv, without its header.
void FuzzKernelCsv(absl::string_view input);

struct Target {
  // Also its folder in seeds/.
  const char* name;
  void (*run)(absl::string_view);
};

inline constexpr Target kTargets[] = {
    {"csv", FuzzCsv},
    {"glob", FuzzGlob},
    {"ignore", FuzzIgnore},
    {"import_csv", FuzzImportCsv},
    {"job", FuzzJob},
    {"kernel_csv", FuzzKernelCsv},
    {"log", FuzzLog},
    {"manifest", FuzzManifest},
    {"metrics_json", FuzzMetricsJson},
    {"npu_smi", FuzzNpuSmi},
    {"results", FuzzResults},
    {"span", FuzzSpan},
    {"speed_file", FuzzSpeedFile},
    {"text", FuzzText},
    {"tipc", FuzzTipc},
    {"trace", FuzzTrace},
    {"visibility", FuzzVisibility},
};

inline std::pair<std::string, std::string> FirstLineAndRest(absl::string_view input) {
  return absl::StrSplit(input, absl::MaxSplits('\n', 1));
}

}  // namespace benchlane::fuzz
