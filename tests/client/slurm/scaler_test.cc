#include "client/slurm/scaler.h"

#include "client/slurm/tools.h"
#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::client::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Shape EightGpus() { return {"nvidia", 8, 0, {{"slurm", "gpu"}}, absl::Hours(1), /*max_nodes=*/4}; }

// A demand in text format, whose key and first case are `key`.
std::string Waiting(int cases, const std::string& resources = "devices: 8", int key = 1,
                    int minutes = 10) {
  return absl::StrCat("demands {key: '", key, "' first_case_id: ", key, " cases: ", cases,
                      " longest_ms: ", minutes * 60'000, " resources {", resources, "}} ");
}

v1::SyncPoolResponse ServerState(const std::string& text) {
  v1::SyncPoolResponse response;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &response));
  return response;
}

class Scaling : public testing::Test {
 protected:
  // One look, `seconds` after the last. What it submits is pending from then on.
  Decision Look(const std::string& server, int seconds = 10) {
    now_ += absl::Seconds(seconds);
    Decision decision = scaler_.Decide(ServerState(server), jobs_, now_);
    for (int i = 0; i < decision.submit; ++i) {
      jobs_.push_back({absl::StrCat(jobs_.size() + 1), Allocation::kPending, "Resources"});
      scaler_.NoteSubmitted(jobs_.back().id);
    }
    return decision;
  }

  void MoveAll(Allocation::State state, const char* detail = "") {
    for (Allocation& job : jobs_) {
      if (job.live()) job = {job.id, state, detail};
    }
  }

  Scaler scaler_{EightGpus(), absl::Minutes(2)};
  std::vector<Allocation> jobs_;
  absl::Duration now_;
};

TEST(Shape, PacksCasesOntoNodes) {
  const auto nodes = [](const std::string& text) {
    const v1::SyncPoolResponse server = ServerState(text);
    return NodesFor(EightGpus(), {server.demands().begin(), server.demands().end()});
  };
  EXPECT_EQ(nodes(""), 0);
  EXPECT_EQ(nodes(Waiting(8, "devices: 1")), 1);
  EXPECT_EQ(nodes(Waiting(9, "devices: 1")), 2);
  EXPECT_EQ(nodes(Waiting(5, "devices: 3")), 3);
  EXPECT_EQ(nodes(Waiting(4, "devices: 1") + Waiting(1, "devices: 4")), 1);
  EXPECT_EQ(nodes(Waiting(3, "devices: 1 exclusive: true")), 3);
  EXPECT_EQ(nodes(Waiting(1, "devices: 1 nodes: 3")), 3);
}

TEST(Shape, SaysWhyACaseDoesNotFit) {
  const auto why = [](const std::string& resources, int minutes = 10) {
    return WhyUnfit(EightGpus(), ServerState(Waiting(1, resources, 1, minutes)).demands(0));
  };
  EXPECT_EQ(why("devices: 8 labels {name: 'slurm' value: 'gpu'}", 58), "");
  EXPECT_THAT(why("devices: 1", 59),
              HasSubstr("add up to 59m00s, and an allocation has room for 58m"));
  EXPECT_EQ(why("devices: 9"), "its agents have 8 nvidia devices");
  EXPECT_EQ(why("devices: 1 vendor: 'ascend'"), "its agents have 0 ascend devices");
  EXPECT_EQ(why("devices: 1 vendor: 'cpu'"), "its agents have 0 CPU slots");
  EXPECT_EQ(why("devices: 1 nodes: 5"), "its --max-nodes is 4");
  EXPECT_EQ(why("devices: 1 agent: 'box'"), "it needs one particular agent");
  EXPECT_EQ(why("devices: 1 labels {name: 'a' value: 'b'}"), "its agents lack the label a=b");
}

TEST(Shape, ReadsGres) {
  const auto read = [](const std::string& gres) {
    Shape shape;
    return ReadGres(gres, shape).ok() ? absl::StrCat(shape.vendor, shape.accelerators) : "bad";
  };
  EXPECT_EQ(read("gpu:8"), "nvidia8");
  EXPECT_EQ(read("gpu"), "nvidia1");
  EXPECT_EQ(read("gpu:a100"), "nvidia1");
  EXPECT_EQ(read("nvme:1,npu:910b:4"), "ascend4");
  EXPECT_EQ(read(""), "0");
  for (const char* bad : {"gpu:0", "gpu:", "gpu:-1", "gpu:a:b", "gpu:1,npu:1"}) {
    EXPECT_EQ(read(bad), "bad") << bad;
  }
}

TEST(SlurmText, IsReadOrRefused) {
  EXPECT_EQ(Must(ParseTimeLimit("30:00")), absl::Minutes(30));
  EXPECT_EQ(Must(ParseTimeLimit("4:00:00")), absl::Hours(4));
  EXPECT_EQ(Must(ParseTimeLimit("2-08:00:00")), absl::Hours(56));
  EXPECT_EQ(Must(ParseTimeLimit("infinite")), absl::InfiniteDuration());
  EXPECT_FALSE(ParseTimeLimit("n/a").ok());
  const std::vector<Allocation> jobs = Must(ParseAllocations(
      "10 PENDING ReqNodeNotAvail, Reserved\n9 FAILED NonZeroExitCode\n11 NEW_STATE None\n"));
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[0].state, Allocation::kFailed);
  EXPECT_EQ(jobs[1].detail, "ReqNodeNotAvail, Reserved");
  EXPECT_TRUE(jobs[2].live());
  EXPECT_FALSE(ParseAllocations("JOBID STATE REASON\n").ok());
}

TEST_F(Scaling, AsksOnceForWhatWaitsAndNeverPassesTheLimit) {
  EXPECT_EQ(Look("").submit, 0);
  EXPECT_EQ(Look(Waiting(3)).submit, 3);
  EXPECT_EQ(Look(Waiting(3)).notes.at("1"), "has job 1 pending (Resources)");
  MoveAll(Allocation::kRunning);
  EXPECT_EQ(Look(Waiting(3)).submit, 0);
  std::string busy;
  for (const char* id : {"1", "2", "3", "4"}) {
    absl::StrAppend(&busy, "agents {allocation: '", id, "' available: true lanes: 1} ");
  }
  EXPECT_EQ(Look(Waiting(50) + busy).submit, 1);
  MoveAll(Allocation::kRunning);
  EXPECT_EQ(Look(Waiting(50) + busy).notes.at("1"), "is at its --max-nodes of 4");
  EXPECT_EQ(jobs_.size(), 4);
}

TEST_F(Scaling, AdoptsWhatItFindsAndIgnoresWhatEndedBeforeIt) {
  jobs_ = {{"1", Allocation::kFailed, "FAILED"}, {"2", Allocation::kPending, "Priority"}};
  const Decision decision = Look(Waiting(3));
  EXPECT_EQ(decision.submit, 2);
  EXPECT_THAT(decision.ended, IsEmpty());
}

TEST_F(Scaling, ReplacesAnAgentWhoseTimeHasGrownTooShort) {
  Look(Waiting(1));
  MoveAll(Allocation::kRunning);
  Look("agents {allocation: '1' available: true lanes: 1}");
  const std::string idle = "agents {allocation: '1' available: true remaining_ms: 900000}";
  EXPECT_EQ(Look(Waiting(1, "devices: 8 nodes: 2", 2, 15) + idle).submit, 1);
  EXPECT_EQ(Look(Waiting(1, "devices: 8 nodes: 2", 2, 16) + idle).submit, 1);
}

TEST_F(Scaling, CancelsOnlyPendingAllocationsThatStayNeedless) {
  Look(Waiting(4));
  jobs_[3].state = Allocation::kRunning;
  EXPECT_THAT(Look(Waiting(2)).cancel, IsEmpty());
  EXPECT_THAT(Look(Waiting(4), 120).cancel, IsEmpty());
  EXPECT_THAT(Look(Waiting(2)).cancel, IsEmpty());
  EXPECT_THAT(Look(Waiting(2), 120).cancel, ElementsAre("3", "2"));
  jobs_[1] = {"2", Allocation::kEnded, "CANCELLED"};
  jobs_[2] = {"3", Allocation::kEnded, "CANCELLED"};
  EXPECT_EQ(Look(Waiting(4)).submit, 2);
}

TEST_F(Scaling, ADayOfFailuresCostsAFewDozenSubmissionsWhateverIsQueued) {
  for (int look = 1; look <= 24 * 360; ++look) {
    Look(Waiting(100, "devices: 8", look));
    MoveAll(Allocation::kFailed, "FAILED");
  }
  EXPECT_EQ(jobs_.size(), 4 + 29);
  EXPECT_THAT(Look(Waiting(100)).notes.at("1"), HasSubstr("pauses for 1h00m: job 33 ended as"));
  EXPECT_EQ(Look(Waiting(100), 3600).submit, 1);
  MoveAll(Allocation::kRunning);
  EXPECT_EQ(Look(Waiting(99) + "agents {allocation: '34' lanes: 1}").submit, 3);
}

TEST_F(Scaling, ARefusedSubmissionPausesThePool) {
  scaler_.NoteFailure("over the quota", now_);
  EXPECT_EQ(Look(Waiting(9)).notes.at("1"), "pauses for 30s: over the quota");
  EXPECT_EQ(Look(Waiting(9), 20).submit, 1);
}

TEST_F(Scaling, CasesThatItsAgentsPassOverArePausedAndNoOthers) {
  const std::string odd = Waiting(100, "devices: 8 model: 'v100'");
  const std::string idle = "agents {allocation: '1' available: true models: 'NVIDIA H100'}";
  EXPECT_EQ(Look(odd).submit, 1);
  MoveAll(Allocation::kRunning);
  EXPECT_EQ(Look(odd + idle).submit, 0);
  MoveAll(Allocation::kEnded, "COMPLETED");
  EXPECT_EQ(Look(odd).notes.at("1"),
            "pauses for 30s: an allocation ended without it; its agents had NVIDIA H100");
  for (int look = 0; look < 24 * 360; ++look) {
    Look(odd);
    MoveAll(Allocation::kEnded, "COMPLETED");
  }
  EXPECT_LT(jobs_.size(), 32);
  EXPECT_EQ(Look(odd + Waiting(3, "devices: 8 model: 'h100'", 2)).submit, 3);
}

TEST_F(Scaling, WorkDoneBetweenTwoLooksIsNoReasonToPause) {
  Look(Waiting(1));
  MoveAll(Allocation::kEnded, "COMPLETED");
  v1::SyncPoolResponse later = ServerState(Waiting(2));
  later.mutable_demands(0)->set_first_case_id(7);
  EXPECT_EQ(scaler_.Decide(later, jobs_, now_).submit, 2);
}

}  // namespace
}  // namespace benchlane::client::slurm
