#pragma once

#include <map>
#include <string>
#include <vector>

#include "benchlane/v1/verdict.pb.h"
#include "client/link/session.h"
#include "client/print/profile/profile_set.h"

namespace benchlane::client {

// The traces that the server has analysed, fetched once for each job that is asked about.
class StoredProfiles {
 public:
  explicit StoredProfiles(Session& session) : session_(session) {}

  // Adds those of one variant of a case, under the side's name.
  absl::Status Add(const v1::Side& side, ProfileSet& set);

 private:
  struct Group {
    std::vector<v1::Run> runs;
    std::multimap<int64_t, v1::RunProfile> by_run;
  };
  // By case number and variant.
  using Groups = std::map<std::pair<int64_t, std::string>, Group>;

  absl::StatusOr<Groups> Fetch(int64_t job_id);

  Session& session_;
  std::map<int64_t, Groups> jobs_;
};

// Of every case and variant. The cases must come with their specs.
absl::StatusOr<ProfileSet> FetchJobProfiles(Session& session, const v1::Job& job,
                                            const std::vector<v1::Case>& cases);

// With `job_id` 0, the run may be any job's.
absl::StatusOr<ProfileSet> FetchRunProfiles(Session& session, int64_t run_id, int64_t job_id = 0);

}  // namespace benchlane::client
