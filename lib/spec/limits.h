#pragma once

#include <cstddef>
#include <cstdint>

namespace benchlane::spec {

// The job file and those of `--with`.
inline constexpr size_t kMaxJobFiles = 16;
inline constexpr size_t kMaxJobFileBytes = size_t{1} << 20;
inline constexpr size_t kMaxYamlDepth = 32;
inline constexpr size_t kMaxYamlKeys = 1000;
// What one file holds once its aliases are expanded.
inline constexpr size_t kMaxYamlNodes = 500'000;
inline constexpr size_t kMaxYamlTextBytes = size_t{16} << 20;

// Counted before `exclude`.
inline constexpr int64_t kMaxCases = 100'000;
inline constexpr size_t kMaxParams = 1000;
inline constexpr size_t kMaxExcludes = 1000;
inline constexpr size_t kMaxVariants = 32;
inline constexpr size_t kMaxVariantNameBytes = 64;
inline constexpr size_t kMaxStages = 32;
inline constexpr size_t kMaxMetrics = 200;
inline constexpr size_t kMaxFormats = 64;
inline constexpr size_t kMaxPatternBytes = 4096;
inline constexpr size_t kMaxNameBytes = 200;
inline constexpr int kMaxSecrets = 16;
inline constexpr size_t kMaxSecretBytes = size_t{16} << 10;
inline constexpr size_t kMaxLoadPoints = 1000;
inline constexpr int kMaxSearchedLoad = 1'000'000;
inline constexpr int kMaxRepeat = 10'000;
// Those of `repeat: auto`, unless the job gives others.
inline constexpr int kAutoRepeatMin = 5;
inline constexpr int kAutoRepeatMax = 1000;
inline constexpr int kDefaultBudgetMs = 60'000;
inline constexpr int kMaxWarmup = 1000;
inline constexpr int kMaxProfileRepeat = 100;
inline constexpr int kMaxInterferenceBudget = 1000;
inline constexpr int kMaxDevices = 1024;
inline constexpr int kMaxNodes = 256;
inline constexpr int kMaxLaneDevices = 4096;
inline constexpr int kMaxPriority = 1'000'000;

// Serialized.
inline constexpr size_t kMaxCaseBytes = size_t{256} << 10;
inline constexpr size_t kMaxJobBytes = size_t{256} << 20;

// A script, an argument or a `NAME=value` is shorter than this, or Linux would not start it.
inline constexpr size_t kMaxArgumentBytes = size_t{128} << 10;

}  // namespace benchlane::spec
