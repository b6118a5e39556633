#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/metrics/metrics.h"
#include "lib/spec/job.h"

// Logs and result files on the user's disk, read as the server reads those of a run.
namespace benchlane::client {

struct ReadingChoice {
  std::vector<std::string> presets;
  // A job file, whose first case counts.
  std::string job;

  bool empty() const { return presets.empty() && job.empty(); }
};

// "-" is standard input, which gives its bytes once.
metrics::ByteSource BytesOfPath(const std::string& path);

class ResultFiles {
 public:
  // A folder stands for all the files below it. Without a choice, the presets are those that know
  // the files; NOT_FOUND if none does.
  static absl::StatusOr<ResultFiles> Open(const std::vector<std::string>& paths,
                                          const ReadingChoice& choice);

  std::vector<v1::MetricRule>& rules() { return reading_.rules; }
  const spec::Reading& reading() const { return reading_; }
  // In order of name.
  const std::vector<fs::path>& paths() const { return paths_; }

  // As the output of one run.
  absl::StatusOr<metrics::MetricSet> ReadTogether(std::optional<int> devices = std::nullopt) const;
  // The file at this place of `paths`, as a run of its own.
  absl::StatusOr<metrics::MetricSet> ReadAlone(size_t place) const;

 private:
  absl::Status AddPath(const std::string& path, bool may_read_twice);
  absl::Status Choose(const ReadingChoice& choice);
  absl::Status Recognise();
  absl::StatusOr<metrics::MetricSet> Read(std::vector<metrics::ReturnedFile> files,
                                          int devices) const;

  std::vector<fs::path> paths_;
  std::vector<metrics::ReturnedFile> files_;
  spec::Reading reading_;
  int devices_ = 1;
};

// Its notes and doubts, and the benchmarks that failed.
void SayWhatReadingFound(const metrics::MetricSet& reading);

}  // namespace benchlane::client
