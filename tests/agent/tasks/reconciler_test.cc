#include "agent/tasks/reconciler.h"

#include <array>

#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

constexpr char kOffered[] = "tasks {token: 't' spec {devices {id: 'gpu0'}}}";
constexpr char kStarted[] = "tasks {token: 't'}";
constexpr char kStopping[] = "tasks {token: 't' stop: true}";

// The actions for a SyncResponse in text format.
std::string Decide(const std::string& wanted_text, const HeldTasks& held,
                   const std::set<std::string>& lanes = {}) {
  static constexpr std::array kVerbs = {"stage", "start",   "refuse", "stop",  "send",
                                        "bury",  "deliver", "forget", "remove"};
  v1::SyncResponse wanted;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(wanted_text, &wanted));
  return absl::StrJoin(
      Reconcile(wanted, held, lanes), ", ", [](std::string* out, const Action& action) {
        absl::StrAppend(out, kVerbs.at(action.kind), " ", action.name);
        if (action.kind != Action::kRefuse) return;
        absl::StrAppend(out, " ", v1::Outcome::Ending_Name(action.outcome.ending()).substr(7), ": ",
                        action.outcome.reason());
      });
}

HeldTasks Holding(const TaskState& task) { return {{"t", task}}; }

TEST(Reconciler, TakesATaskThroughItsLife) {
  EXPECT_EQ(Decide(kOffered, {}), "stage t");
  EXPECT_EQ(Decide(kOffered, Holding({Phase::kStaged})), "start t");
  EXPECT_EQ(Decide(kOffered, Holding({Phase::kRunning})), "");
  EXPECT_EQ(Decide(kStarted, Holding({.phase = Phase::kRunning, .log_pending = true})), "send t");
  EXPECT_EQ(Decide(kOffered, Holding({Phase::kEnded})), "deliver t");
  EXPECT_EQ(Decide(kOffered, Holding({.phase = Phase::kEnded, .delivered = true})), "");
  EXPECT_EQ(Decide("", Holding({.phase = Phase::kEnded, .delivered = true})), "forget t");
}

TEST(Reconciler, StopsABusyTaskButDoesNothingElseToIt) {
  for (const Phase phase : {Phase::kNew, Phase::kStaged, Phase::kInterrupted, Phase::kEnded}) {
    EXPECT_EQ(Decide(kOffered, Holding({.phase = phase, .busy = true})), "");
    EXPECT_EQ(Decide("", Holding({.phase = phase, .busy = true})), "");
  }
  TaskState task{.phase = Phase::kRunning, .busy = true, .supervised = true};
  EXPECT_EQ(Decide(kStopping, Holding(task)), "stop t");
  task.stop_sent = true;
  EXPECT_EQ(Decide(kStopping, Holding(task)), "");
}

TEST(Reconciler, StartsANodeOnlyAtItsRendezvous) {
  constexpr char kEarly[] = "tasks {token: 't' spec {nodes: 2}}";
  constexpr char kMet[] = "tasks {token: 't' spec {nodes: 2 rendezvous {}}}";
  EXPECT_EQ(Decide(kEarly, {}), "stage t");
  EXPECT_EQ(Decide(kEarly, Holding({Phase::kReady})), "");
  EXPECT_EQ(Decide(kMet, Holding({Phase::kReady})), "stage t");
  EXPECT_EQ(Decide(kMet, Holding({Phase::kStaged})), "start t");

  v1::SyncRequest report;
  ReportHeld(Holding({.phase = Phase::kReady, .first_port = 12000}), report);
  EXPECT_EQ(report.ShortDebugString(), R"(ready { token: "t" first_port: 12000 })");
}

TEST(Reconciler, HoldsBackBuildsAndLargeLogsWhileTheMachineMustBeQuiet) {
  EXPECT_EQ(Decide("quiet: true tasks {token: 't' spec {kind: RUN_KIND_PREPARE}}", {}), "");
  EXPECT_EQ(Decide("quiet: true tasks {token: 't' spec {kind: RUN_KIND_MEASURE}}", {}), "stage t");
  TaskState task{.phase = Phase::kRunning, .log_pending = true};
  EXPECT_EQ(Decide("quiet: true tasks {token: 't'}", Holding(task)), "send t");
  task.log_large = true;
  EXPECT_EQ(Decide("quiet: true tasks {token: 't'}", Holding(task)), "");
  EXPECT_EQ(Decide(kStarted, Holding(task)), "send t");
}

TEST(Reconciler, BuriesATaskWhoseSupervisorDied) {
  EXPECT_EQ(Decide(kOffered, Holding({Phase::kInterrupted})), "bury t");
  EXPECT_EQ(Decide("", Holding({Phase::kInterrupted})), "bury t");
}

TEST(Reconciler, DoesNotStartACancelledTask) {
  EXPECT_EQ(Decide("tasks {token: 't' spec {} stop: true}", Holding({Phase::kStaged})),
            "refuse t STOPPED: ");
}

TEST(Reconciler, AStartedTaskWhoseFilesAreGoneIsLostEvenIfCancelled) {
  EXPECT_EQ(Decide(kStarted, {}), "refuse t FAULT: the agent no longer has its files");
  EXPECT_EQ(Decide(kStopping, {}), "refuse t FAULT: the agent no longer has its files");
}

TEST(Reconciler, StartsNothingUntilATaskThatWasGivenUpHasEnded) {
  HeldTasks held = {{"old", {.phase = Phase::kRunning, .supervised = true}}};
  EXPECT_EQ(Decide(kOffered, held), "stop old");
  held["old"].stop_sent = true;
  EXPECT_EQ(Decide(kOffered, held), "");
  held["old"] = {Phase::kEnded};
  EXPECT_EQ(Decide(kOffered, held), "forget old, stage t");
}

TEST(Reconciler, RefusesOnlyTheDevicesThatASurvivorHolds) {
  HeldTasks held = {
      {"old",
       {.phase = Phase::kEnded, .supervised = true, .stuck = "pid 7", .device_ids = {"gpu0"}}}};
  EXPECT_EQ(Decide(kOffered, held), "refuse t FAULT: pid 7");
  held["old"].device_ids = {"gpu1"};
  EXPECT_EQ(Decide(kOffered, held), "stage t");
}

TEST(Reconciler, RemovesALaneThatNeitherTheServerNorATaskNeeds) {
  const TaskState task{.phase = Phase::kEnded, .supervised = true, .lane = "held"};
  EXPECT_EQ(Decide("lanes: 'wanted'", Holding(task), {"held", "old", "wanted"}), "remove old");
}

TEST(Reconciler, ReportsOnlyTheTasksThatHaveStarted) {
  v1::SyncRequest report;
  report.add_tasks()->set_token("earlier");
  ReportHeld({{"a", {Phase::kNew}},
              {"b", {Phase::kStaged}},
              {"c", {Phase::kRunning}},
              {"d", {.phase = Phase::kEnded, .stuck = "pid 7", .device_ids = {"gpu0"}}}},
             report);
  EXPECT_EQ(report.ShortDebugString(),
            R"(tasks { token: "c" } tasks { token: "d" device_ids: "gpu0" stuck: "pid 7" })");
}

}  // namespace
}  // namespace benchlane::agent
