#include "tests/sim/users.h"

#include <array>

#include "tests/support/testing.h"

namespace benchlane::sim {

std::string Users::JobFile(bool two_nodes) {
  static constexpr std::array kResources = {
      "{}", "{}", "{devices: 2}", "{vendor: cpu}", "{agent: box1}", "{model: large}"};
  static constexpr std::array kPoints = {"[1]", "[1, 2]", "[1, 2, 3]"};
  const bool exclusive = world_.OneIn(8);
  // One call a statement, since the order of a call's arguments is the compiler's choice.
  std::string text = absl::StrCat("name: ", exclusive ? "exclusive" : "shared", "\nrun: bench\n");
  if (two_nodes && world_.OneIn(3)) {
    absl::StrAppend(&text, "resources: {nodes: 2, exclusive: ", exclusive ? "true" : "false", "}");
  } else {
    absl::StrAppend(&text,
                    "resources: ", exclusive ? "{exclusive: true}" : world_.Pick(kResources));
  }
  absl::StrAppend(&text, "\ninterference_budget: ", world_.Below(3));
  absl::StrAppend(&text, "\nmatrix: {point: ", world_.Pick(kPoints), "}");
  absl::StrAppend(&text, "\nrepeat: ", 1 + world_.Below(3));
  absl::StrAppend(&text, "\nwarmup: ", world_.OneIn(4) ? 1 : 0);
  absl::StrAppend(&text, "\npriority: ", world_.OneIn(4) ? 1 : 0);
  if (!world_.OneIn(3)) text += "\nprepare: {fetch: get, build: make}";
  return text + "\nmetrics: {lane: {after: 'lane:'}, task: {after: 'task:', across: mean}}\n";
}

void Users::Submit(bool two_nodes) {
  static constexpr std::array kNames = {"ann", "bo", "cy"};
  v1::SubmitRequest request;
  request.set_request_id(absl::StrCat("request-", ++submitted_));
  v1::JobDefinition::File& file = *request.mutable_definition()->add_files();
  file.set_name("job.yaml");
  file.set_text(JobFile(two_nodes));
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
