#pragma once

#include <optional>
#include <string>

#include "server/coordinator/state.h"

// A job's images. Each agent pulls one before the job's first stage or run there. The first pull to
// end says what the name stands for in the whole job, and in its retries and extensions.
namespace benchlane::server {

// What the runs that pull this image have in place of a workspace's key.
std::string PullKey(const std::string& image);

// Writes the digests that are known into the lane's commands, and makes its `pulls`. True if there
// is a new one, which changes the keys of its workspaces.
bool PinImages(db::Connection& db, Lane& lane);

// After a pull, gives its digest to every lane of the job, as a restart would.
void PinImagesOfJob(Transaction& txn, int64_t job_id);

// The date of the end of the lane's pull. It is after that of every earlier pull of the job's
// image, whatever the clock says, since their order decides the digest.
int64_t EndOfPull(Transaction& txn, const Lane& lane);

// What the lane must do before anything else. Nothing once its agents have pulled all its images,
// which are then pinned.
std::optional<Plan> PlanPull(Transaction& txn, Lane& lane);

}  // namespace benchlane::server
