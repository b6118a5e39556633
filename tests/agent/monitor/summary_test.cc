#include "agent/monitor/summary.h"

#include "agent/monitor/journal.h"
#include "tests/agent/monitor/samples.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

watch::Entry EntryOf(const std::vector<watch::DeviceSample>& samples) {
  watch::Entry entry;
  entry.set_period_ns(kSecondNs);
  entry.mutable_sweep()->set_at_ns(samples[0].at_ns());
  entry.mutable_sweep()->mutable_devices()->Assign(samples.begin(), samples.end());
  return entry;
}

// The command runs from second 100 to `end`, on device "a".
watch::Findings Summarise(double end, const std::vector<watch::DeviceSample>& samples,
                          const char* vendor = "nvidia", bool profiled = false) {
  Summary summary({{Accelerator("a", 3, vendor)}, Span{Ns(100), Ns(end)}, profiled});
  for (const watch::DeviceSample& sample : samples) summary.Add(EntryOf({sample}));
  return summary.Finish();
}

std::string UseText(const watch::Findings& findings, int device = 0) {
  v1::DeviceUse use = findings.telemetry().devices(device);
  use.clear_device_id();
  return use.ShortDebugString();
}

std::vector<std::string> Disturbances(const watch::Findings& findings) {
  std::vector<std::string> texts;
  for (const v1::Disturbance& each : findings.telemetry().disturbances()) {
    texts.push_back(each.text());
  }
  return texts;
}

watch::DeviceSample Busy(double at, int percent, int mb = 0, const std::string& more = "") {
  return SampleAt(at,
                  absl::StrCat("reading { utilisation_pct: ", percent,
                               mb == 0 ? "" : absl::StrCat(" memory_used_mb: ", mb), "} ", more));
}

watch::DeviceSample Counted(double at, int joules) {
  return SampleAt(at, absl::StrCat("energy_mj: ", joules * 1000));
}

TEST(Summary, CoversTheCommandAndNotSetupAndWeighsByTime) {
  const watch::Findings findings = Summarise(
      104, {Busy(99, 100, 9000), Busy(101, 20, 500), Busy(103.5, 90, 700), Busy(104.5, 0, 8000)});
  EXPECT_EQ(UseText(findings), "peak_memory_mb: 700 mean_utilisation_pct: 70");
  ASSERT_EQ(findings.telemetry().samples_size(), 2);
  EXPECT_EQ(findings.telemetry().samples(1).at_ms(), 3500);
}

TEST(Summary, ARunThatWasSampledOnlyAtItsEndsHasNoPeakOrMean) {
  EXPECT_EQ(UseText(Summarise(100.75, {Busy(100.125, 0, 5), Busy(100.875, 0, 5)})), "");
}

TEST(Summary, EnergyIsTheCountersRiseDuringTheCommand) {
  EXPECT_EQ(UseText(Summarise(102, {Counted(96, 0), Counted(100, 400), Counted(102, 1000)})),
            "energy_j: 600");
  // An eighth of a second before and after is taken off.
  EXPECT_EQ(UseText(Summarise(104, {Counted(99.875, 0), Counted(104.125, 340)})), "energy_j: 320");
}

TEST(Summary, ACounterThatWasReadFarFromTheEndsOrWentBackIsNotUsed) {
  EXPECT_EQ(UseText(Summarise(101, {Counted(96, 0), Counted(101, 400)})), "");
  EXPECT_EQ(UseText(Summarise(102, {Counted(100, 900), Counted(101, 5), Counted(102, 9)})), "");
  EXPECT_EQ(UseText(Summarise(100.125, {Counted(100, 0), Counted(100.125, 20)})), "");
}

TEST(Summary, WithoutACounterEnergyIsEstimatedFromPower) {
  EXPECT_EQ(UseText(Summarise(102.5, {SampleAt(101, "reading { power_w: 100 }"),
                                      SampleAt(102, "reading { power_w: 300 }")})),
            "energy_j: 500 energy_estimated: true");
}

TEST(Summary, ActivityComesFromSpansInsideTheCommand) {
  const auto tensor = [](double since, double at, int percent) {
    return SampleAt(at, absl::StrCat("activity_since_ns: ", Ns(since),
                                     " reading { tensor_pct: ", percent, " }"));
  };
  EXPECT_EQ(UseText(Summarise(102, {tensor(99, 100.125, 99), tensor(100.125, 101, 40),
                                    tensor(101, 101.875, 20)})),
            "mean_tensor_pct: 30");
  EXPECT_EQ(UseText(Summarise(102, {tensor(100, 101, 40), SampleAt(102)})), "");
}

TEST(Summary, APauseLeavesANoteAndOnlyTheCountedEnergy) {
  Summary summary({{Accelerator("a")}, Span{Ns(100), Ns(112)}});
  summary.Add(EntryOf({Busy(100, 50, 10, "energy_mj: 0")}));
  summary.Add(EntryOf({Busy(101, 50, 10, "energy_mj: 1000")}));
  summary.Add(FromText<watch::Entry>("lapse: 'the agent was restarted'"));
  summary.Add(EntryOf({Busy(112, 50, 10, "energy_mj: 12000")}));
  EXPECT_EQ(UseText(summary.Finish()), "energy_j: 12");
  EXPECT_THAT(summary.Finish().notes(),
              testing::Contains(HasSubstr("not watched for 11s (the agent was restarted)")));
}

TEST(Summary, AnUnwatchedEndOrWholeIsAPauseToo) {
  for (const watch::Findings& findings : {Summarise(110, {Busy(101, 50, 10)}), Summarise(101, {}),
                                          Summarise(101, {Busy(99, 5), Busy(500, 5)})}) {
    EXPECT_EQ(UseText(findings), "");
    EXPECT_THAT(findings.notes(), testing::Contains(HasSubstr("not watched")));
  }
}

TEST(Summary, AscendsUtilisationIsAbsentWhereProfilingMayHaveZeroedIt) {
  EXPECT_EQ(UseText(Summarise(102, {Busy(101, 0)})), "mean_utilisation_pct: 0");
  EXPECT_EQ(UseText(Summarise(102, {Busy(101, 0)}, "ascend")), "");
  const watch::Findings profiled = Summarise(102, {Busy(101, 30)}, "ascend", true);
  EXPECT_EQ(UseText(profiled), "");
  EXPECT_FALSE(profiled.telemetry().samples(0).readings(0).has_utilisation_pct());
}

TEST(Summary, ASharedMeterCountsOnceAndOnlyForALaneThatHasAllItsChips) {
  const std::string meter = " meter: 'card 1' chips_on_meter: 2";
  const watch::DeviceSample first = SampleAt(101, "reading { power_w: 100 }" + meter);
  Summary both({{Accelerator("b"), Accelerator("a")}, Span{Ns(100), Ns(102)}});
  both.Add(EntryOf({first, SampleAt(101, "reading { device_id: 'b' }" + meter)}));
  EXPECT_EQ(UseText(both.Finish(), 0), "energy_shared: true");
  EXPECT_EQ(UseText(both.Finish(), 1), "energy_j: 200 energy_estimated: true");
  EXPECT_EQ(UseText(Summarise(102, {first})), "");
}

constexpr char kIntruder[] =
    "table { processes { pid: 812 traced: true name: 'python' user: 'ann' owner: OWNER_FOREIGN } }";

TEST(Summary, AnIntruderDisturbsOnlyFromTheCommandsStartToItsClosingSample) {
  const auto seen_at = [](double at) {
    return Disturbances(Summarise(102, {SampleAt(at, kIntruder)}));
  };
  EXPECT_THAT(seen_at(99.5), IsEmpty());
  EXPECT_THAT(seen_at(101), ElementsAre("process 812 (python) of user ann was on GPU 3"));
  EXPECT_EQ(seen_at(102.25).size(), 1);
  EXPECT_THAT(seen_at(110), IsEmpty());
  EXPECT_THAT(Disturbances(Summarise(102, {SampleAt(102.25), SampleAt(102.5, kIntruder)})),
              IsEmpty());
}

TEST(Summary, WhatCannotBeSeenIsANoteAndNoDisturbance) {
  const std::string unknown = "table { processes { pid: 5 } }";
  const watch::Findings stayed = Summarise(103, {SampleAt(101, unknown), SampleAt(102, unknown)});
  EXPECT_THAT(stayed.notes(), ElementsAre(HasSubstr("a process that the agent cannot see")));
  EXPECT_THAT(Disturbances(stayed), IsEmpty());
  EXPECT_THAT(Summarise(102, {SampleAt(101, unknown), SampleAt(102.25, unknown)}).notes(),
              IsEmpty());
  EXPECT_THAT(Summarise(102, {SampleAt(101)}).notes(),
              ElementsAre(HasSubstr("no list of processes")));
}

TEST(Summary, ThrottlingBetweenSamplesShowsInTheCounter) {
  const auto rise = [](double from, double to, double seconds) {
    return Disturbances(Summarise(102, {SampleAt(from, "thermal_ns: 0"),
                                        SampleAt(to, absl::StrCat("thermal_ns: ", Ns(seconds)))}));
  };
  EXPECT_THAT(rise(99.875, 102.125, 0.125), ElementsAre("GPU 3 was throttled (thermal)"));
  EXPECT_THAT(rise(99.875, 102.125, 0), IsEmpty());
  EXPECT_THAT(rise(98, 99, 1), IsEmpty());
  EXPECT_THAT(rise(101, 200, 50), IsEmpty());
  EXPECT_EQ(rise(101, 200, 98.5).size(), 1);
}

TEST(Summary, AFaultCountsEvenIfTheCommandNeverBegan) {
  Summary summary({{Accelerator("a")}});
  summary.Add(
      EntryOf({SampleAt(5, std::string("fault: 'it is lost' throttled: true ") + kIntruder)}));
  EXPECT_EQ(summary.Finish().ShortDebugString(),
            "telemetry { disturbances { kind: KIND_DEVICE_FAULT device_id: \"a\" "
            "text: \"GPU 0 failed: it is lost\" } }");
}

TEST(Summary, ALongRunIsThinnedEvenlyButSummedFromEverySample) {
  const std::string id(200, 'x');
  constexpr int kSeconds = 20'000;
  Summary summary({{Accelerator(id)}, Span{0, Ns(kSeconds)}});
  watch::DeviceSample sample = SampleAt(0, "reading { device_id: '" + id + "' }");
  for (int second = 0; second < kSeconds; ++second) {
    sample.set_at_ns(Ns(second));
    sample.mutable_reading()->set_memory_used_mb(second == 777 ? 9 : 1);
    summary.Add(EntryOf({sample}));
  }
  const v1::Telemetry telemetry = summary.Finish().telemetry();
  EXPECT_LE(telemetry.ByteSizeLong(), 1 << 20);
  EXPECT_EQ(telemetry.devices(0).peak_memory_mb(), 9);
  ASSERT_EQ(telemetry.samples_size(), kSeconds / 8);
  for (int i = 0; i < telemetry.samples_size(); ++i)
    ASSERT_EQ(telemetry.samples(i).at_ms(), i * 8000);
}

TEST(Journal, IsReadUpToATornEntryAndConcludedOnce) {
  const TempFolder folder;
  const TaskFolder task(folder.path());
  folder.Write("began", absl::StrCat(Ns(100)));
  AppendToJournal(task, EntryOf({Busy(101, 10, 300)}));
  AppendToJournal(task, EntryOf({Busy(102, 10, 900)}));
  fs::resize_file(task.journal(), FileSize(task.journal()) - 1);
  const auto conclude = [&] { return ConcludeJournal(task, {Accelerator("a")}, Ns(3), false); };
  const watch::Findings first = conclude();
  EXPECT_EQ(UseText(first), "peak_memory_mb: 300 mean_utilisation_pct: 10");
  fs::remove(task.journal());
  EXPECT_EQ(conclude().SerializeAsString(), first.SerializeAsString());
}

TEST(Summary, AHardwareSlowdownCountsOnlyIfItLasts) {
  const auto slowed = [](double at) {
    return SampleAt(at, "slowed: true reading { throttle: 'hardware slowdown' }");
  };
  EXPECT_THAT(Disturbances(Summarise(
                  102.5, {slowed(100), slowed(100.01), SampleAt(101), slowed(102), slowed(102.6)})),
              IsEmpty());
  EXPECT_THAT(Disturbances(Summarise(102.5, {SampleAt(100), slowed(101), slowed(102)})),
              ElementsAre("GPU 3 was throttled (hardware slowdown)"));
}

TEST(Summary, ADeviceIsIdleOnlyWhereTheSamplesCanTell) {
  const auto notes = [](int percent, const char* table, double end = 102.5) {
    const auto all = Summarise(end, {Busy(100, percent, 0, table), Busy(101, percent, 0, table),
                                     Busy(102, percent, 0, table)})
                         .notes();
    return std::vector<std::string>(all.begin(), all.end());
  };
  EXPECT_THAT(notes(0, "table {}"),
              ElementsAre("it left GPU 3 idle, of the 1 device that it was given"));
  EXPECT_THAT(notes(0, "table {}", 101.5), IsEmpty());
  EXPECT_THAT(notes(50, "table {}"), IsEmpty());
  EXPECT_THAT(notes(0, "table { had_own: true }"), IsEmpty());
}

}  // namespace
}  // namespace benchlane::agent
