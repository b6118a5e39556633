#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "lib/format/listing.h"

// How the model's parts read for people.
namespace benchlane::client {

using Params = google::protobuf::RepeatedPtrField<v1::Param>;
using Devices = google::protobuf::RepeatedPtrField<v1::Device>;

// "model=resnet18 batch=32". Long values are cut.
std::string FormatParams(const Params& params);
// "case 3 (model=resnet18)".
std::string NameCase(int64_t number, const Params& params);
// "measure 2", "prepare build".
std::string NameRunKind(const v1::Run& run);
// "2 x NVIDIA A100".
std::string FormatDevices(const std::string& model, int count);
// "gpu-box nvidia:0,1", or "gpu-box nvidia:0,1 and 3 more nodes".
std::string FormatLane(const std::string& agent, const Devices& devices, int nodes);
// "was lost: ..." or "was set aside: ...".
std::string DescribeLoss(const v1::Attempt& attempt);
// "other processes kept 1.5 of its 16 CPUs busy". Empty if that is unknown.
std::string DescribeContention(const v1::Contention& met);
// "1a2b3c4d", with "+dirty" if so. Empty without a commit.
std::string FormatCommit(const std::string& commit, bool dirty);
// "job 7 (resnet) failed: 3 of 4 cases succeeded, 1 failed".
std::string SummariseJob(const v1::Job& job);
// In the local zone; empty for 0.
std::string FormatTime(int64_t ms);
// Empty unless both are set.
std::string FormatElapsed(int64_t from_ms, int64_t to_ms);

// The last `count` lines of a log as a terminal would have left them, without colours.
std::vector<std::string> LastLines(const std::string& tail, size_t count);

// A run's latest attempt, and that attempt's first task.
const v1::Attempt& LastAttempt(const v1::Run& run);
const v1::Task& FirstTask(const v1::Attempt& attempt);

}  // namespace benchlane::client
