#include "client/print/profile/stored.h"

#include <set>

#include "absl/strings/str_join.h"
#include "client/link/queries.h"
#include "client/print/labels.h"
#include "lib/base/text.h"
#include "lib/rpc/names.h"
#include "lib/verdict/pairing.h"

namespace benchlane::client {
namespace {

absl::StatusOr<std::vector<v1::RunProfile>> ListStored(Session& session, int64_t job_id,
                                                       int64_t run_id) {
  v1::ListProfilesRequest request;
  request.set_job_id(job_id);
  request.set_run_id(run_id);
  std::vector<v1::RunProfile> profiles;
  RETURN_IF_ERROR(
      session.ForEachPage(&Api::ListProfiles, request, [&](v1::ListProfilesResponse& page) {
        std::ranges::move(*page.mutable_profiles(), std::back_inserter(profiles));
      }));
  return profiles;
}

void AddProfileRun(const v1::Run& run, const std::multimap<int64_t, v1::RunProfile>& by_run,
                   const std::string& label, const std::string& model, ProfileSet& set) {
  const std::string name = absl::StrCat("run ", run.id(), label.empty() ? "" : " (" + label + ")");
  const v1::Attempt& attempt = LastAttempt(run);
  const auto [first, end] = by_run.equal_range(run.id());
  if (first == end && run.state() != v1::STATE_SUCCEEDED) {
    return set.AddProblem(absl::StrCat(name, " has no trace: ", rpc::NameOf(run.state()),
                                       attempt.reason().empty() ? "" : ", " + attempt.reason()));
  }
  if (first == end) return set.AddProblem(name + ": " + absl::StrJoin(attempt.notes(), "; "));
  for (const v1::Doubt& doubt : attempt.doubts()) {
    if (doubt.kind() == v1::Doubt::KIND_UNREAD_TRACES) set.AddProblem(name + ": " + doubt.text());
  }
  for (auto entry = first; entry != end; ++entry) {
    const v1::RunProfile& stored = entry->second;
    std::string title = name;
    if (attempt.tasks_size() > 1) absl::StrAppend(&title, ", node ", stored.node_rank());
    if (std::next(first) != end) absl::StrAppend(&title, ", ", stored.profile().file());
    set.entries.push_back({stored, run.job_id(), title, model});
  }
}

// "model=vit batch=8 eager" for people, and "vit batch=8 eager" for the layouts.
std::pair<std::string, std::string> LabelAndModel(const Params& params, const std::string& variant,
                                                  const std::set<std::string>& varying,
                                                  const std::string& job_name) {
  std::vector<std::string> label, model = {job_name};
  for (const v1::Param& param : params) {
    if (param.name() == "model") model[0] = param.value();
    if (!varying.contains(param.name())) continue;
    label.push_back(param.name() + "=" + param.value());
    if (param.name() != "model") model.push_back(label.back());
  }
  if (!variant.empty()) {
    label.push_back(variant);
    model.push_back(variant);
  }
  return {absl::StrJoin(label, " "), absl::StrJoin(model, " ")};
}

}  // namespace

absl::StatusOr<StoredProfiles::Groups> StoredProfiles::Fetch(int64_t job_id) {
  // Runs first: one that has succeeded by then has its traces in the second answer.
  ASSIGN_OR_RETURN(std::vector<v1::Run> runs, FetchRuns(session_, job_id));
  ASSIGN_OR_RETURN(std::vector<v1::RunProfile> profiles, ListStored(session_, job_id, 0));
  Groups groups;
  for (v1::Run& run : runs) {
    if (run.kind() != v1::RUN_KIND_PROFILE || run.superseded()) continue;
    groups[{run.case_number(), run.variant()}].runs.push_back(std::move(run));
  }
  for (v1::RunProfile& profile : profiles) {
    Group& group = groups[{profile.case_number(), profile.variant()}];
    const int64_t run_id = profile.run_id();
    group.by_run.emplace(run_id, std::move(profile));
  }
  return groups;
}

absl::Status StoredProfiles::Add(const v1::Side& side, ProfileSet& set) {
  if (!side.profiled()) return absl::OkStatus();
  const std::string& label = side.name();
  if (!jobs_.contains(side.job_id())) {
    ASSIGN_OR_RETURN(Groups groups, Fetch(side.job_id()));
    jobs_[side.job_id()] = std::move(groups);
  }
  const Group& group = jobs_[side.job_id()][{side.case_number(), side.variant()}];
  for (const v1::Run& run : group.runs) AddProfileRun(run, group.by_run, label, "", set);
  if (group.runs.empty()) {
    set.AddProblem(absl::StrCat("case ", side.case_number(),
                                label.empty() ? "" : " (" + label + ")",
                                " has no profile run: ", rpc::NameOf(side.state()),
                                side.reason().empty() ? "" : ", " + side.reason()));
  }
  return absl::OkStatus();
}

absl::StatusOr<ProfileSet> FetchJobProfiles(Session& session, const v1::Job& job,
                                            const std::vector<v1::Case>& cases) {
  const std::set<std::string> varying = verdict::ParamsThatVary(cases);
  StoredProfiles stored(session);
  ProfileSet set;
  for (const v1::Case& item : cases) {
    for (const v1::VariantSpec& variant : item.spec().variants()) {
      const auto [label, model] = LabelAndModel(item.params(), variant.name(), varying, job.name());
      const size_t before = set.entries.size();
      RETURN_IF_ERROR(stored.Add(verdict::DescribeSide({&item, variant.name()}, label), set));
      for (size_t i = before; i < set.entries.size(); ++i) set.entries[i].model = model;
    }
  }
  if (set.entries.empty() && set.problems.empty()) {
    set.AddProblem(absl::StrCat("job ", job.id(), " has no profile runs; give it a `profile` key"));
  }
  return set;
}

absl::StatusOr<ProfileSet> FetchRunProfiles(Session& session, int64_t run_id, int64_t job_id) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, FetchRun(session, run_id));
  const v1::Run& run = detail.run();
  if (job_id != 0 && run.job_id() != job_id) {
    return Invalid("run ", run_id, " belongs to job ", run.job_id(), ", not to job ", job_id);
  }
  if (run.kind() != v1::RUN_KIND_PROFILE) {
    return Invalid("run ", run_id, " is a ", rpc::NameOf(run.kind()),
                   " run, not a profile run; `benchlane status ", run.job_id(), "` lists them");
  }
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(absl::StrCat(run.job_id())));
  ASSIGN_OR_RETURN(std::vector<v1::RunProfile> profiles, ListStored(session, 0, run_id));
  std::multimap<int64_t, v1::RunProfile> by_run;
  for (v1::RunProfile& profile : profiles) by_run.emplace(run_id, std::move(profile));
  const auto [label, model] = LabelAndModel(run.params(), run.variant(), {}, job.name());
  ProfileSet set;
  AddProfileRun(run, by_run, label, model, set);
  return set;
}

}  // namespace benchlane::client
