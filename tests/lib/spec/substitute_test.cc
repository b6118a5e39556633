#include "lib/spec/substitute.h"

#include <random>
#include <string>

#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Templates, LeaveTheAgentsVariablesToTheAgent) {
  const Expanded job = Expand(
      "params: {a: 'x $HOME $a', out: $BENCHLANE_OUT/f}\n"
      "run: [$a, '${out}1', $$a, $HOME/$variant, $https_proxy]\nenv: {PATH: '/x:$PATH'}");
  EXPECT_THAT(job.command().argv(), ElementsAre("x $$HOME $$a", "${BENCHLANE_OUT}/f1", "$$a",
                                                "${HOME}/", "${https_proxy}"));
  EXPECT_EQ(Must(CompleteTemplate(job.command().env(0).value(), {{"PATH", "/$bin"}})), "/x:/$bin");
}

TEST(Templates, AVariableThatTheAgentLacksIsNamed) {
  EXPECT_THAT(ErrorOf(CompleteTemplate("${DATA}/x", {})), HasSubstr("\"DATA\" is not set"));
  EXPECT_THAT(ErrorOf(CompleteTemplate("${", {})), HasSubstr("stray"));
}

TEST(Templates, AParameterTakesOnlyTheRunsVariables) {
  EXPECT_EQ(CompleteParam("$BENCHLANE_OUT/${BENCHLANE_RUN}x $HOME $$ $",
                          {{"BENCHLANE_OUT", "/o"}, {"BENCHLANE_RUN", "7"}, {"HOME", "/h"}}),
            "/o/7x $HOME $$ $");
}

TEST(Templates, AParameterIsTheSameInAnArgvAndInTheEnvironment) {
  const Environment variables = {{"BENCHLANE_OUT", "/o$HOME"}, {"HOME", "/h"}};
  const Words pieces = {"$", "{", "}", "p", "HOME", " ", "$BENCHLANE_OUT/", "${BENCHLANE_OUT}"};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string value;
    for (int i = 0; i < 6; ++i) value += pieces[random() % pieces.size()];
    const Expanded job = Expand("params: {p: ''}\nrun: [x, $p$p]", {"p=" + value});
    const std::string once = CompleteParam(value, variables);
    ASSERT_EQ(Must(CompleteTemplate(job.command().argv(1), variables)), once + once) << value;
  }
}

}  // namespace
}  // namespace benchlane::spec
