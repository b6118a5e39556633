#pragma once

#include <string>
#include <vector>

#include "client/slurm/scaler.h"

// Slurm's commands. Each gets its words as arguments, with no shell between.
namespace benchlane::client::slurm {

// As Slurm prints it: "30:00", "12:00:00", "2-00:00:00" or "infinite".
absl::StatusOr<absl::Duration> ParseTimeLimit(absl::string_view text);

// From lines of squeue's "%i %T %r", oldest first.
absl::StatusOr<std::vector<Allocation>> ParseAllocations(absl::string_view text);

// The least, if `partition` lists several.
absl::StatusOr<absl::Duration> TimeLimitOf(const std::string& partition);

// Whether Slurm would give a job there a time limit of the partition's if it asks for none.
absl::StatusOr<bool> HasDefaultTime(const std::string& partition);

// This user's jobs of that name, those that ended lately too.
absl::StatusOr<std::vector<Allocation>> ListAllocations(const std::string& job_name);

// `arguments` are sbatch's. Checking submits nothing, and submitting gives the job's id.
absl::Status CheckSubmission(const std::vector<std::string>& arguments);
absl::StatusOr<std::string> SubmitAllocation(const std::vector<std::string>& arguments);

// Leaves one that has started meanwhile.
absl::Status CancelIfPending(const std::string& id);

}  // namespace benchlane::client::slurm
