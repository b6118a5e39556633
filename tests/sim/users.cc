#include "tests/sim/users.h"

#include <array>

#include "tests/support/testing.h"

namespace benchlane::sim {

std::string Users::Resources(const JobTruth& job, bool exclusive, bool two_nodes) {
  static constexpr std::array kResources = {
      "{}", "{}", "{devices: 2}", "{vendor: cpu}", "{agent: box1}", "{model: large}"};
  const char* const alone = exclusive ? "true" : "false";
  if (job.duet) return absl::StrCat("{vendor: cpu, exclusive: ", alone, "}");
  if (two_nodes) return absl::StrCat("{nodes: 2, exclusive: ", alone, "}");
  return exclusive ? "{exclusive: true}" : world_.Pick(kResources);
}

JobTruth Users::ChooseJob() {
  JobTruth job;
  job.repeat = 1 + world_.Below(3);
  job.duet = world_.OneIn(5);
  if (job.duet || world_.OneIn(6)) job.variants = {"a", "b"};
  if (job.duet && world_.OneIn(4)) job.variants.emplace_back("c");
  if (!job.duet && world_.OneIn(3)) {
    job.service = !world_.OneIn(5);
    job.levels = job.service ? world_.Below(4) : 2;
  }
  return job;
}

std::string Users::JobFile(const JobTruth& job, const Fleet& fleet) {
  static constexpr std::array kPoints = {"[1]", "[1, 2]", "[1, 2, 3]"};
  static constexpr std::array kLevels = {"", "[1]", "[1, 2]", "[1, 2, 3]"};
  const bool compares = job.variants.size() > 1;
  const bool exclusive = world_.OneIn(8);
  const bool two_nodes =
      fleet.two_nodes && !job.duet && (job.service || job.levels == 0) && world_.OneIn(3);
  // One call a statement, since the order of a call's arguments is the compiler's choice.
  std::string text = absl::StrCat("name: ", exclusive ? "exclusive" : "shared",
                                  job.duet ? "-duet" : "", "\nrun: bench");
  absl::StrAppend(&text, "\nresources: ", Resources(job, exclusive, two_nodes));
  absl::StrAppend(&text, "\ninterference_budget: ", world_.Below(3));
  absl::StrAppend(&text, "\nmatrix: {point: ", world_.Pick(kPoints), "}");
  absl::StrAppend(&text, "\nrepeat: ", job.repeat);
  absl::StrAppend(&text, "\nwarmup: ", world_.OneIn(4) ? 1 : 0);
  absl::StrAppend(&text, "\npriority: ", world_.OneIn(4) ? 1 : 0);
  if (!world_.OneIn(3)) text += "\nprepare: {fetch: get, build: make}";
  if (compares) {
    text += "\nvariants:";
    for (const std::string& name : job.variants) {
      absl::StrAppend(&text, "\n  ", name, ": {tag: ", name, "}");
    }
  }
  if (job.duet) text += "\ncompare: {method: duet, metric: wall_time}";
  if (job.service) text += "\nservice: {run: serve, ready: /health}";
  if (job.levels > 0) absl::StrAppend(&text, "\nload: {users: ", kLevels.at(job.levels), "}");
  if ((!two_nodes || fleet.two_engines) && world_.OneIn(3)) {
    const bool file = !two_nodes && world_.OneIn(6);
    const bool varies = compares && world_.OneIn(2);
    absl::StrAppend(&text, "\nimage: ", file ? "/images/" : "bench:", varies ? "$tag" : "nightly",
                    file ? ".sif" : "");
  }
  return text + "\nmetrics: {lane: {after: 'lane:'}, task: {after: 'task:', across: mean}}\n";
}

void Users::Submit(const Fleet& fleet) {
  static constexpr std::array kNames = {"ann", "bo", "cy"};
  v1::SubmitRequest request;
  request.set_request_id(absl::StrCat("request-", ++submitted_));
  v1::JobDefinition::File& file = *request.mutable_definition()->add_files();
  file.set_name("job.yaml");
  const JobTruth& job = world_.jobs[request.request_id()] = ChooseJob();
  file.set_text(JobFile(job, fleet));
  // Few sources, so that jobs share workspaces.
  request.mutable_source()->set_manifest(std::string(64, world_.OneIn(4) ? 'a' : 'b'));
  Send(Must(server::MakeSubmission(world_.Pick(kNames), request)));
}

void Users::Send(const server::Submission& submission) {
  network_.Call(
      submission.job.user(),
      [this, submission]() -> Network::Reply {
        const absl::StatusOr<v1::Job> job = server_.coordinator().Submit(submission);
        if (job.ok()) return job->id();
        world_.Reach("submit not written");
        return job.status();
      },
      [this, submission](const Network::Reply& job_id) {
        if (!job_id.ok()) return Send(submission);
        world_.acknowledged[submission.request_id] = *job_id;
      });
}

bool Users::Cancel() {
  if (world_.acknowledged.empty()) return false;
  server_.coordinator()
      .Cancel(server_.admin(), world_.Pick(world_.acknowledged).second)
      .IgnoreError();
  return true;
}

}  // namespace benchlane::sim
