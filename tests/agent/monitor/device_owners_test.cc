#include "agent/monitor/device_owners.h"

#include "agent/monitor/ancestry.h"
#include "agent/monitor/inventory.h"
#include "tests/agent/monitor/samples.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class OccupancyTest : public testing::Test {
 protected:
  std::string Judge(double at, const std::string& text, const std::optional<Holder>& holder = {}) {
    sample_ = SampleAt(at, text);
    return owners_.Judge(Accelerator("a"), holder, tolerance_, sample_);
  }

  watch::Process::Owner Owner() const { return sample_.table().processes(0).owner(); }

  const Holder task_{"t1"};
  const Holder ended_{"t1", true};
  const std::string own_ = "table { processes { pid: 7 traced: true name: 'py' tasks: 't1' } }";
  const std::string untraced_ = "table { processes { pid: 7 } }";
  Tolerance tolerance_;
  DeviceOwners owners_;
  watch::DeviceSample sample_;
};

TEST_F(OccupancyTest, AProcessIsItsTasksOwnAndForeignToEveryOther) {
  EXPECT_EQ(Judge(1, own_, task_), "");
  EXPECT_EQ(Owner(), watch::Process::OWNER_HOLDER);
  EXPECT_EQ(Judge(2, own_, Holder{"t2"}), "in use by process 7 (py) of another run");
  EXPECT_EQ(Owner(), watch::Process::OWNER_FOREIGN);
  EXPECT_EQ(Judge(3, "table {}"), "");
}

TEST_F(OccupancyTest, AnUntracedProcessKeepsOnlyASettledFreeDeviceOut) {
  EXPECT_EQ(Judge(1, untraced_, task_), "");
  EXPECT_EQ(Judge(100, untraced_, task_), "");
  EXPECT_EQ(Owner(), watch::Process::OWNER_UNKNOWN);
  EXPECT_EQ(Judge(101, untraced_), "");
  EXPECT_EQ(Judge(106, untraced_), "in use by process 7 of an unknown owner");
}

TEST_F(OccupancyTest, AnUntracedProcessThatOutstaysOneTaskIsForeignToTheNext) {
  Judge(1, untraced_, ended_);
  Judge(10, untraced_, Holder{"t2"});
  EXPECT_EQ(Owner(), watch::Process::OWNER_UNKNOWN);
  Judge(40, untraced_, Holder{"t2"});
  EXPECT_EQ(Owner(), watch::Process::OWNER_FOREIGN);
}

TEST_F(OccupancyTest, MoreUntracedProcessesThanCouldBeOursAreAnIntruder) {
  const std::string two = "processes { pid: 8 has_namesake: true } processes { pid: 7 } }";
  for (const double at : {1, 50})
    EXPECT_EQ(Judge(at, "table { could_be_ours: 2 " + two, task_), "");
  EXPECT_EQ(Judge(51, "table { could_be_ours: 1 " + two, task_), "");
  EXPECT_EQ(Judge(61, "table { could_be_ours: 1 " + two, task_),
            "in use by process 8 of an unknown owner");
  EXPECT_EQ(Judge(62, "table { could_be_ours: 2 " + two, task_), "");
  EXPECT_EQ(Judge(63, "table { could_be_ours: 0 " + two, task_),
            "in use by process 8 of an unknown owner");
}

TEST_F(OccupancyTest, WhatOnlyDrawsMayStayUnlessItIsAnotherRuns) {
  EXPECT_EQ(Judge(1, "table { processes { pid: 7 traced: true only_draws: true } }"), "");
  for (const double at : {2, 100}) {
    EXPECT_EQ(Judge(at, "table { could_be_ours: 0 processes { pid: 8 only_draws: true } }"), "");
    EXPECT_EQ(Owner(), watch::Process::OWNER_DESKTOP);
  }
  EXPECT_THAT(Judge(101, "table { processes { pid: 9 traced: true only_draws: true tasks: 't' } }"),
              HasSubstr("another run"));
}

TEST_F(OccupancyTest, AnEndedProcessOfOursThatStaysListedDisturbsNothing) {
  Judge(1, own_, task_);
  Judge(2, untraced_, ended_);
  EXPECT_EQ(Judge(100, untraced_, Holder{"t2"}), "");
}

TEST_F(OccupancyTest, MemoryAboveTheFloorAndTheResidentsKeepsAFreeDeviceOut) {
  const std::string used = "reading { memory_used_mb: 3000 } ";
  EXPECT_THAT(Judge(1, used), HasSubstr("memory is in use"));
  EXPECT_EQ(Judge(2, "reading { memory_used_mb: 900 }"), "");
  tolerance_.processes = {"nvidia-cuda-mps-server"};
  const std::string resident = used + "table { processes { traced: true name: 'nvidia-cuda-mps' ";
  EXPECT_EQ(Judge(3, resident + "memory_mb: 2500 } }"), "");
  EXPECT_THAT(Judge(4, resident + "memory_mb: 25 } }"), HasSubstr("memory is in use"));
  tolerance_.idle_memory_mb = 4000;
  EXPECT_EQ(Judge(5, used), "");
  EXPECT_EQ(Judge(6, "reading { memory_used_mb: 30000 }", task_), "");
}

TEST_F(OccupancyTest, OnlyARiseInUncorrectedErrorsIsAFaultAndAResetEndsIt) {
  EXPECT_EQ(Judge(1, "uncorrected_errors: 2"), "");
  EXPECT_THAT(Judge(2, "uncorrected_errors: 3"), HasSubstr("ECC"));
  EXPECT_THAT(Judge(3, "uncorrected_errors: 3"), HasSubstr("ECC"));
  EXPECT_EQ(Judge(4, "uncorrected_errors: 0"), "");
}

TEST_F(OccupancyTest, AFailedReadingChangesNothingUntilItIsTheThirdInARow) {
  const std::string before = Judge(1, own_);
  std::vector<std::string> problems;
  for (const int at : {2, 3, 4}) {
    sample_ = SampleAt(at);
    sample_.clear_health();
    problems.push_back(owners_.Judge(Accelerator("a"), {}, {}, sample_));
  }
  EXPECT_THAT(problems, ElementsAre(before, before, HasSubstr("keeps failing")));
}

class RosterTest : public testing::Test {
 protected:
  // "id index problem" of each device that is offered.
  std::vector<std::string> Relist(const std::vector<v1::Device>& devices) {
    watch::Sweep sweep;
    sweep.mutable_inventory()->mutable_devices()->Assign(devices.begin(), devices.end());
    inventory_.Absorb({}, sweep);
    std::vector<std::string> lines;
    for (const v1::Device& device : inventory_.inventory().devices()) {
      lines.push_back(absl::StrCat(device.id(), " ", device.index(), " ", device.problem()));
    }
    return lines;
  }

  const std::vector<v1::Device> three_ = {Accelerator("a", 0), Accelerator("b", 1),
                                          Accelerator("c", 2)};
  DeviceInventory inventory_{{.cpu_slots = 0}, {}, {{"CUDA_VISIBLE_DEVICES", "0,1"}}};
};

TEST_F(RosterTest, ShiftedIndicesChangeNeitherWhatIsOfferedNorWhatIsHidden) {
  EXPECT_THAT(Relist(three_), ElementsAre("a 0 ", "b 1 "));
  EXPECT_THAT(Relist({Accelerator("b", 0), Accelerator("c", 1)}),
              ElementsAre("b 0 ", "a 0 the driver no longer lists it"));
  watch::Sweep sweep;
  EXPECT_EQ(inventory_.EntryFor("t", {"a"}, sweep).lapse(), "the driver listed no device");
  *sweep.add_devices() = SampleAt(1, "reading { device_id: 'b' }");
  EXPECT_EQ(inventory_.EntryFor("t", {"a"}, sweep).sweep().devices(0).fault(), kNoLongerListed);
  EXPECT_THAT(Relist(three_), ElementsAre("a 0 ", "b 1 "));
}

TEST_F(RosterTest, AGpuThatCanNoLongerBeOpenedKeepsItsIdentity) {
  Relist(three_);
  const auto shadow =
      FromText<v1::Device>("id: 'host/1' vendor: 'nvidia' index: 1 problem: 'lost'");
  EXPECT_THAT(Relist({three_[0], shadow, three_[2]}), ElementsAre("a 0 ", "b 1 lost"));
}

TEST_F(RosterTest, LiveFiguresLeaveTheInventoryAsItWas) {
  std::vector<v1::Device> devices = three_;
  Relist(devices);
  const std::string before = inventory_.inventory().DebugString();
  devices[0].set_memory_used_mb(7);
  Relist(devices);
  watch::Sweep sweep;
  *sweep.add_devices() = SampleAt(1, "reading { memory_used_mb: 9 power_w: 70 }");
  inventory_.Absorb({}, sweep);
  EXPECT_EQ(inventory_.inventory().DebugString(), before);
}

TEST_F(RosterTest, ATasksProcessOnAnotherDeviceIsNoted) {
  Relist(three_);
  watch::Sweep sweep;
  *sweep.add_devices() = SampleAt(1, "table { processes { traced: true tasks: 't' } }");
  EXPECT_EQ(inventory_.StrayedTo("t", {"b"}, sweep), "GPU 0");
  EXPECT_EQ(inventory_.StrayedTo("t", {"a"}, sweep), "");
  EXPECT_EQ(inventory_.StrayedTo("t", {}, sweep), "GPU 0");
  sweep.mutable_devices(0)->mutable_table()->mutable_processes(0)->set_only_draws(true);
  EXPECT_EQ(inventory_.StrayedTo("t", {"b"}, sweep), "");
  sweep.mutable_devices(0)->mutable_table()->mutable_processes(0)->set_memory_mb(5000);
  EXPECT_EQ(inventory_.StrayedTo("t", {"b"}, sweep), "GPU 0");
}

class AncestryTest : public testing::Test {
 protected:
  AncestryTest() {
    Add(10, "benchlane-super", 1);
    proc_.Write("10/cmdline", std::string("exe\0supervise\0/tasks/t1\0", 24));
    Add(20, "bash", 10);
    Add(30, "a) R 1 (b", 20);
  }

  void Add(int pid, const char* name, int parent, const char* state = "S", int flags = 0) {
    proc_.Write(absl::StrCat(pid, "/stat"), absl::StrCat(pid, " (", name, ") ", state, " ", parent,
                                                         " 1 1 0 -1 ", flags, " 0\n"));
  }

  watch::Process Trace(int pid, bool host_pids = true) {
    watch::Process process;
    process.set_pid(pid);
    TraceProcess(proc_.path(), host_pids, process);
    return process;
  }

  TempFolder proc_;
};

TEST_F(AncestryTest, FindsTheSupervisorAboveAProcessWhateverItsName) {
  EXPECT_EQ(Trace(30).ShortDebugString(),
            R"(pid: 30 traced: true name: "a) R 1 (b" tasks: "/tasks/t1")");
  Add(40, "python", 1);
  EXPECT_TRUE(Trace(40).traced() && Trace(40).tasks().empty() && !Trace(40).user().empty());
}

TEST_F(AncestryTest, AProcessThatEndsOrWhoseParentHasJustGoneIsNotTraced) {
  Add(41, "python", 1, "Z");
  Add(42, "python", 1, "D", 0x4);
  Add(43, "python", 99);
  for (const int pid : {41, 42, 43, 44, 0}) EXPECT_FALSE(Trace(pid).traced()) << pid;
}

TEST_F(AncestryTest, InAContainerAnIdIsBelievedOnlyOfAProcessWithADeviceOpen) {
  EXPECT_FALSE(Trace(30, false).traced());
  ASSERT_OK(MakeFolders(proc_.path() / "30/fd"));
  fs::create_symlink("/dev/nvidia0", proc_.path() / "30/fd/5");
  EXPECT_TRUE(Trace(30, false).traced());
}

}  // namespace
}  // namespace benchlane::agent
