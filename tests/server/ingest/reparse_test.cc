#include "server/ingest/reparse.h"

#include "google/protobuf/text_format.h"
#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Reparsing : public StorageTest {
 protected:
  v1::ReparseResponse ReadAgain(const std::string& rules) {
    v1::ReparseRequest request;
    request.set_job_id(1);
    request.mutable_definition()->add_files()->set_text(rules);
    v1::Token caller;
    caller.set_name("user");
    return Must(Reparse(*data_, uploads_, caller, request, now_));
  }

  // Ends the task that runs now. `telemetry` is in text format.
  void EndRun(const std::string& log, const std::string& telemetry) {
    v1::FinishRequest request;
    request.set_token(Must(coordinator_.Wanted(agent_, session_)).tasks().at(0).token());
    ASSERT_TRUE(google::protobuf::TextFormat::MergeFromString(
        "outcome {ending: ENDING_EXITED exit_code: 0 wall_ns: 1} telemetry {" + telemetry + "}",
        &request));
    v1::FinishRequest::Output& output = *request.add_outputs();
    output.set_content(log);
    output.set_size(std::ssize(log));
    output.set_hash(Sha256Hex(log));
    ASSERT_OK(uploads_.Finish(agent_, request));
  }
};

TEST_F(Reparsing, AnAttemptThatWasSetAsideStaysOutAndDeviceFiguresStay) {
  Start();
  EndRun("v 1", "disturbances {kind: KIND_FOREIGN_PROCESS text: 'noise'}");
  EndRun("v 2", "devices {energy_j: 9}");
  const v1::ReparseResponse response = ReadAgain("metrics: {v: {after: v}}");
  EXPECT_THAT(response.problems(), IsEmpty());
  EXPECT_EQ(response.results(0).n(), 1);
  EXPECT_THAT(response.results(0).notes(), ElementsAre(HasSubstr("had to be repeated")));
  EXPECT_THAT(ResultsIn(*data_), testing::IsSupersetOf({"v=2", "energy=9"}));
}

TEST_F(Reparsing, TheNotesOfTheOldRulesGoWithThem) {
  Complete(Start({}, "metrics: {v: {after: v}}"), {{"", "v 1 v 2\n"}});
  EXPECT_THAT(ReadAgain("metrics: {v: {after: v}}").results(0).notes(),
              ElementsAre(HasSubstr("several values")));
  EXPECT_THAT(ReadAgain("metrics: {v: {regex: '(\\d)$'}}").results(0).notes(), IsEmpty());
}

TEST_F(Reparsing, ADamagedLogChangesNothing) {
  const std::string log = "v 3\n" + std::string(1 << 20, '\n') + Sha256Hex("end");
  Complete(Start({}, "metrics: {v: {after: v}}"), {{"", log}});
  DamageBlob(log);
  EXPECT_THAT(ReadAgain("metrics: {v: {after: v, scale: 2}}").problems(),
              ElementsAre(HasSubstr("stays as it was")));
  EXPECT_THAT(ResultsIn(*data_), Contains("v=3"));
}

}  // namespace
}  // namespace benchlane::server
