#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "lib/metrics/metrics.h"

// The kinds of result file that a run may return. Each has one reader in this folder.
namespace benchlane::metrics {

struct FileMetric {
  std::string name;
  std::vector<double> steps;
  // Why `steps` cannot be used, if so.
  std::string fault;
  Labels labels;
  // Where the format knows them. A job's own rule goes first.
  std::string unit;
  v1::Better better = v1::BETTER_UNSPECIFIED;
};

struct FileMetrics {
  // In the file's order.
  std::vector<FileMetric> metrics;
  // What is wrong with the file as a whole. `metrics` is then empty.
  std::string fault;
};

struct ResultFormat {
  // Whether a returned file of this name is for this reader.
  bool (*takes)(const std::string& file_name);
  // An error status means only that `source` could not be read.
  absl::StatusOr<FileMetrics> (*read)(const ByteSource& source);
};

absl::Span<const ResultFormat> ResultFormats();

// The first of `formats` that takes the file, or null.
const ResultFormat* FormatOf(const std::string& file_name,
                             absl::Span<const ResultFormat> formats = ResultFormats());

}  // namespace benchlane::metrics
