#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/metrics/lines.h"
#include "lib/trace/formats.h"
#include "lib/trace/recording.h"

namespace benchlane::trace {

// Reads Ascend's kernel_details.csv or op_summary.csv: a row for each kernel and collective.
class KernelCsv : public TraceReader {
 public:
  explicit KernelCsv(Recording& recording) : recording_(recording) {}
  KernelCsv(const KernelCsv&) = delete;
  KernelCsv& operator=(const KernelCsv&) = delete;

  // Both give NOT_FOUND if the first line is not such a file's header, and INVALID_ARGUMENT if a
  // spreadsheet has spoilt the times.
  absl::Status Add(absl::string_view bytes) override;
  absl::Status Finish() override;

 private:
  struct Columns {
    char separator = ',';
    size_t count = 0;
    size_t name = 0, start = 0, duration = 0;
    std::optional<size_t> core, step, device;
  };

  void ReadLine(const metrics::Line& line);
  absl::Status ReadHeader(absl::string_view text);
  absl::Status ReadRow(const metrics::Line& line);

  Recording& recording_;
  metrics::LineSplitter lines_{[this](const metrics::Line& line) { ReadLine(line); }};
  absl::Status status_;
  std::optional<Columns> columns_;
  std::vector<std::string> fields_;
  bool last_row_short_ = false;
  // Epoch start times with fewer than three decimals, and those of them that are tens of
  // microseconds: all that a spreadsheet's 15 digits leave.
  int64_t coarse_starts_ = 0;
  int64_t round_starts_ = 0;
  std::string first_start_;
};

}  // namespace benchlane::trace
