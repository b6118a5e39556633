#pragma once

#include "absl/strings/string_view.h"

// Profilers' files that are known and not read. Each text says what one is, and what to do.
namespace benchlane::trace {

inline constexpr char kNsightReport[] =
    "it is a report of Nsight Systems, which only nsys can read; export it with "
    "`nsys export --type sqlite FILE`, and give the .sqlite file";
inline constexpr char kRocprofFile[] =
    "it is a file of rocprof, which benchlane does not read; record with PyTorch's profiler, "
    "which works on ROCm";
inline constexpr char kXlaProfile[] =
    "it is a profile of JAX or XLA, which benchlane does not read; open it in XProf, or record "
    "with Nsight Systems";

// One of those for a file that its name gives away, or else null.
const char* ForeignByName(absl::string_view path);

}  // namespace benchlane::trace
