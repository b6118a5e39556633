#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::spec {

// What holds for a job as a whole.
struct JobOutline {
  std::string name;
  int priority = 0;
  // The folder to ship, as written; empty with `source: none`, a git source or a `workdir`.
  std::string source;
  // Which of the definition's files `source` is relative to; -1 for the current folder.
  int source_file = -1;
  // The job names no source, so it ships its own folder.
  bool source_by_default = false;
  int64_t case_count = 0;
  // Of each case; 1 without variants.
  int variant_count = 1;
  // Their names.
  google::protobuf::RepeatedPtrField<std::string> secrets;
  // The first repository that a case runs a commit of; empty if none does.
  std::string git_url;
};

using CaseSink = std::function<absl::Status(const v1::CaseSpec&)>;

// Reads, checks and expands a job, and gives `sink` each case in order. A fault in the job is
// INVALID_ARGUMENT with file, line and the likely fix; it may come after some cases were given.
absl::StatusOr<JobOutline> ExpandJob(const v1::JobDefinition& definition, const CaseSink& sink);

// Makes all the case's commands start in this folder of the source.
void SetStartFolder(const std::string& folder, v1::CaseSpec& spec);

// How a run's output is read.
struct Reading {
  std::vector<v1::MetricRule> rules;
  std::vector<v1::ResultFormat> formats;
};

// That of the named presets, in order, as `presets:` would give it.
absl::StatusOr<Reading> ReadPresets(const std::vector<std::string>& names);

std::vector<v1::ResultFormat> AllPresetFormats();

}  // namespace benchlane::spec
