#include "lib/base/process.h"

#include "tests/support/testing.h"

namespace benchlane {
namespace {

ProcessOutput RunShell(const std::string& script) {
  return Must(RunProcess({"sh", "-c", script}, {{"PATH", GetEnv("PATH")}, {"WORD", "a=b"}},
                         absl::Minutes(5)));
}

TEST(RunProcess, GivesBothStreamsAndTheExitCode) {
  const ProcessOutput output = RunShell("cat; echo $WORD; echo oops >&2; exit 3");
  EXPECT_EQ(output.out, "a=b\n");
  EXPECT_EQ(output.err, "oops\n");
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_EQ(RunShell("kill -TERM $$").exit_code, 143);
}

TEST(RunProcess, ReadsMoreThanAPipeHoldsFromEachStream) {
  const ProcessOutput output = RunShell("head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero");
  EXPECT_EQ(output.err.size(), 300'000);
  EXPECT_EQ(output.out.size(), 200'000);
}

TEST(RunProcess, TellsAMissingProgramFromOneThatHangs) {
  const TempFolder empty;
  EXPECT_TRUE(absl::IsNotFound(RunProcess({empty.path() / "x"}, {}, absl::Minutes(5)).status()));
  EXPECT_EQ(RunProcess({"sleep", "1000"}, {}, absl::Milliseconds(1)).status(),
            absl::DeadlineExceededError("sleep did not finish within 1ms"));
}

TEST(RunProcess, GivesUpOnSilenceAndWhenNobodyWaits) {
  EXPECT_EQ(RunProcess({"sleep", "1000"}, {}, absl::Hours(1), {.silence = absl::Milliseconds(1)})
                .status(),
            absl::DeadlineExceededError("sleep got no answer for 1ms"));
  const TempFolder folder;
  const fs::path started = folder.path() / "started";
  const std::string script = R"(touch "$0"; sleep 1000)";
  EXPECT_TRUE(absl::IsCancelled(RunProcess({"sh", "-c", script, started}, CurrentEnvironment(),
                                           absl::Hours(1),
                                           {.abandoned = [&] { return PathExists(started); }})
                                    .status()));
}

}  // namespace
}  // namespace benchlane
