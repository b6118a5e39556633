#include "lib/trace/profile.h"
#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

std::string NpuEvent(int64_t pid, const std::string& name, int start, int dur,
                     const std::string& type = "", int connection = -1) {
  return absl::StrFormat(
      R"({"name": "%s", "pid": %d, "ts": "1736408883700%03d.001", "dur": %d.0003, "args": {%s"connection_id": %d}, "ph": "X"})",
      name, pid, start, dur, type.empty() ? "" : R"("Task Type": ")" + type + "\", ", connection);
}

std::string NpuProcess(int64_t pid, const std::string& name, const std::string& label = "NPU") {
  return absl::StrFormat(
      R"({"name": "process_name", "pid": %d, "args": {"name": "%s"}, "ph": "M"},)"
      R"({"name": "process_labels", "pid": %d, "args": {"labels": "%s"}, "ph": "M"})",
      pid, name, pid, label);
}

v1::Profile AnalysedView(const std::vector<std::string>& events) {
  return Analysed("[" + absl::StrJoin(events, ", ") + "]");
}

TEST(Ascend, OnlyKernelsCollectivesAndCopiesAreWork) {
  constexpr int64_t kHardware = 5'000'000'000, kHccl = 7, kHost = 8, kAnalysis = 9;
  std::vector<std::string> events = {
      NpuEvent(kHardware, "MatMul", 10, 20, "AI_CORE", 1),
      NpuEvent(kHardware, "Add", 55, 5, "Other", 2),
      NpuEvent(kHardware, "MEMCPY_ASYNC", 0, 4, "SDMA_SQE"),
      NpuEvent(kHardware, "EVENT_WAIT", 0, 500, "EVENT_WAIT_SQE"),
      NpuEvent(kHardware, "Notify Wait", 50, 400, "Notify Wait"),
      NpuEvent(kHardware, "AivKernel", 50, 30, "AI_VECTOR_CORE", 3),
      NpuEvent(kHardware, "hcom_allReduce__1_0_1", 50, 40, "COMMUNICATION", 3),
      NpuEvent(kHccl, "hcom_allReduce__1_0_1", 50, 40, "", 3),
      NpuEvent(kHccl, "Notify_Wait", 50, 400),
      NpuEvent(kHost, "hcom_allReduce_", 1, 900),
      NpuEvent(kAnalysis, "Computing", 10, 25),
      NpuEvent(kAnalysis, "Free", 30, 700),
      NpuProcess(kHardware, "Ascend Hardware"),
      NpuProcess(kHccl, "Communication"),
      NpuProcess(kHost, "CANN", "CPU"),
      NpuProcess(kAnalysis, "Overlap Analysis")};
  for (int order = 0; order < 2; ++order, std::ranges::reverse(events)) {
    const v1::Profile profile = AnalysedView(events);
    EXPECT_EQ(profile.platform(), "ascend");
    EXPECT_EQ(profile.all().first_start_ns(), 1736408883700000001);
    EXPECT_EQ(profile.all().overlap_ns(), 5'000);
    EXPECT_THAT(Spelt(profile.all().kernels()),
                ElementsAre("hcom_allReduce__1_0_1 40000 1", "MatMul 20000 1", "Add 5000 1",
                            "MEMCPY_ASYNC 4000 1"));
    EXPECT_THAT(profile.devices(), IsEmpty());
    EXPECT_THAT(profile.warnings(), IsEmpty());
  }
}

TEST(Ascend, LabelsTellDevicesApart) {
  const v1::Profile profile =
      AnalysedView({NpuProcess(1, "Ascend Hardware", "NPU 4"), NpuProcess(3, "HCCL", "NPU 5"),
                    NpuProcess(2, "Ascend Hardware", "NPU 5"), NpuEvent(1, "A", 0, 9, "AI_CORE"),
                    NpuEvent(2, "B", 0, 2, "AI_CORE"), NpuEvent(3, "hcom_send_", 0, 3)});
  ASSERT_EQ(profile.devices_size(), 2);
  EXPECT_EQ(profile.devices(1).device(), 5);
  EXPECT_EQ(profile.devices(1).busy_ns(), 3'000);
}

TEST(Ascend, ADisagreementWithItsOwnAnalysisIsReported) {
  const v1::Profile profile =
      AnalysedView({NpuProcess(1, "Ascend Hardware"), NpuEvent(1, "A", 0, 10, "AI_CORE"),
                    NpuEvent(1, "NEW_WAIT", 10, 90, "NEW_SQE"), NpuEvent(2, "Computing", 0, 10)});
  EXPECT_THAT(profile.warnings(), ElementsAre(HasSubstr("0.010 ms of compute, not 0.100")));
}

TEST(Ascend, TheTaskThatCarriesOutACollectiveIsNoCompute) {
  const std::vector<std::string> hardware = {NpuProcess(1, "Ascend Hardware"),
                                             NpuEvent(1, "MatMul", 0, 10, "AI_CORE"),
                                             NpuEvent(1, "allreduceAicpuKernel", 5, 45, "AI_CPU")};
  const auto with = [&](std::vector<std::string> events) {
    events.insert(events.end(), hardware.begin(), hardware.end());
    return Spelt(AnalysedView(events).all().kernels());
  };
  const auto once = ElementsAre("hcom_allReduce__1_0_1 40000 1", "MatMul 10000 1");
  EXPECT_THAT(with({NpuProcess(2, "HCCL"), NpuEvent(2, "hcom_allReduce__1_0_1", 10, 40)}), once);
  EXPECT_THAT(with({NpuEvent(1, "hcom_allReduce__1_0_1", 10, 40, "COMMUNICATION")}), once);
  EXPECT_THAT(with({NpuProcess(2, "HCCL"), NpuEvent(2, "allreduceAicpuKernel_1_0_1", 10, 40)}),
              ElementsAre("allreduceAicpuKernel_1_0_1 40000 1", "MatMul 10000 1"));
  const v1::Timeline alone = AnalysedView(hardware).all();
  EXPECT_EQ(alone.compute_ns(), 10'000);
  EXPECT_EQ(alone.communication_ns(), 45'000);
}

TEST(Ascend, AnExchangeOfTokensIsCommunicationAndHidesNoTaskOfItsGraph) {
  const v1::Timeline all =
      AnalysedView({NpuProcess(1, "Ascend Hardware"), NpuProcess(2, "HCCL"),
                    NpuEvent(1, "MoeDistributeDispatchV2", 0, 90, "MIX_AIV", 4),
                    NpuEvent(1, "MatMul", 10, 5, "AI_CORE", 4)})
          .all();
  EXPECT_EQ(all.communication_ns(), 90'000);
  EXPECT_EQ(all.compute_ns(), 5'000);
}

TEST(Ascend, AnAddedPatternTakesATaskOfTheHardware) {
  const std::string view =
      absl::StrCat("[", NpuProcess(1, "Ascend Hardware"), ",", NpuProcess(2, "HCCL"), ",",
                   NpuEvent(1, "RingSwap", 0, 10, "AI_VECTOR_CORE"), ",",
                   NpuEvent(2, "hcom_send_", 20, 5), ",", NpuEvent(3, "Computing", 0, 10), "]");
  const v1::Profile profile = Must(ReadTrace(Pieces(view), {Must(Collectives::With({"^Ring"}))}));
  EXPECT_EQ(profile.all().communication_ns(), 15'000);
  EXPECT_THAT(profile.warnings(), IsEmpty());
}

TEST(KernelTable, ACollectiveCountsOnceAndItsTaskOnlyWithoutIt) {
  const v1::Profile profile = Analysed(
      "Device_id,Name,Accelerator Core,Start Time(us),Duration(us)\n"
      "0,MatMul,AI_CORE,100,10\n"
      "0,allreduceAicpuKernel,AI_CPU,105,45\n"
      "0,hcom_allReduce__7_0_1,COMMUNICATION,110,40\n"
      "0,AivKernel,AI_VECTOR_CORE,200,7\n");
  EXPECT_THAT(Spelt(profile.all().kernels()),
              ElementsAre("hcom_allReduce__7_0_1 40000 1", "MatMul 10000 1", "AivKernel 7000 1"));
  EXPECT_EQ(profile.all().exposed_communication_ns(), 47'000);
  EXPECT_EQ(profile.all().overlap_ns(), 0);
}

constexpr char kKernelTable[] =
    "Step Id,Name,Accelerator Core,Start Time(us),Duration(us),Input Shapes\r\n"
    "5,MatMul,AI_CORE,1736405443881410.321\t,50.621,\"\"\"2,3\"\"\"\r\n"
    "6.0,allGather,HCCL,1736405443881450.322\t,20,N/A\r\n";

TEST(KernelTable, ItGivesAllButTheCopies) {
  for (const std::string& text :
       {std::string(kKernelTable), "\xef\xbb\xbf" + std::string(kKernelTable) + ",,,,,\n\n",
        absl::StrReplaceAll(kKernelTable, {{",", ";"}}), Gzipped(kKernelTable),
        absl::StrReplaceAll(kKernelTable, {{",Name", ",Op Name"},
                                           {"Accelerator Core", "Task Type"},
                                           {"Start", "Task Start"},
                                           {"Duration", "Task Duration"}})}) {
    const v1::Profile profile = Analysed(text);
    EXPECT_EQ(profile.all().total_ns(), 60'001);
    EXPECT_EQ(profile.all().communication_ns(), 20'000);
    EXPECT_EQ(profile.steps(), 2);
    EXPECT_EQ(profile.skipped(), 0);
    EXPECT_FALSE(RecordsCopies(profile));
  }
}

TEST(KernelTable, ACutRowIsSkipped) {
  const v1::Profile profile =
      Analysed(absl::StrCat(kKernelTable, "6,Add,N/A,1736405443882000.1,2"));
  EXPECT_EQ(profile.all().total_ns(), 60'001);
  EXPECT_EQ(profile.skipped(), 1);
  EXPECT_TRUE(profile.cut_short());
}

TEST(KernelTable, OneThatASpreadsheetSpoiltIsRefused) {
  const auto refusal = [](const char* first, const char* second) {
    return ErrorOf(ReadTrace(Pieces(absl::StrReplaceAll(
        kKernelTable, {{"1736405443881410.321\t", first}, {"1736405443881450.322\t", second}}))));
  };
  EXPECT_THAT(refusal("1.73641E+15", "1.73641E+15"),
              HasSubstr("line 2: the time \"1.73641E+15\" has lost digits; a spreadsheet"));
  EXPECT_THAT(refusal("1736405443881410", "1736405443881450.00"), HasSubstr("have lost digits"));
  EXPECT_THAT(refusal("1.5", "\"2,5\""), HasSubstr("line 3: the time \"2,5\" has a decimal comma"));
  EXPECT_EQ(refusal("1736405443881410.000", "1736405443881450.000"), "");
}

}  // namespace
}  // namespace benchlane::trace
