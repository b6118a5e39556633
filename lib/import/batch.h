#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "benchlane/v1/history.pb.h"

namespace benchlane::importing {

// The points of one import, by series.
class Batch {
 public:
  // `given` holds what the user says of every series. Its name, unit and direction replace the
  // files', the last two for one metric only; its parameters, variant and device complete theirs,
  // and may not contradict them.
  explicit Batch(v1::Series given) : given_(std::move(given)) {}

  // `key` has no points.
  absl::Status Add(v1::Series key, v1::Point point);
  // Points that the next files have too are the same points, as if each were imported in turn.
  void EndFile();
  // Something that the user should know about how a file was read.
  void Note(std::string note) { notes_.push_back(std::move(note)); }

  // The first time that two files gave different values for one series, time and commit, or "".
  const std::string& conflict() const { return conflict_; }
  const v1::Series& given() const { return given_; }
  const std::vector<v1::Series>& series() const { return series_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  absl::Status Complete(v1::Series& key) const;

  const v1::Series given_;
  std::vector<v1::Series> series_;
  absl::flat_hash_map<std::string, size_t> by_key_;
  // How often each point stands in the file that has it most, and in the last that has it,
  // and the number of that one.
  absl::flat_hash_map<std::string, std::tuple<int, int, int>> occurrences_;
  int64_t points_ = 0;
  // For each series, time and commit: the first file that has it, by number.
  absl::flat_hash_map<std::string, int> first_files_;
  int file_ = 0;
  std::string conflict_;
  std::vector<std::string> notes_;
};

void AddParam(v1::Series& series, std::string name, std::string value);

}  // namespace benchlane::importing
