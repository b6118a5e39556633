#include "client/ui/curve.h"

#include <cmath>

#include "tests/support/testing.h"

namespace benchlane::client::ui {
namespace {

TEST(Curve, AShortOneIsWhole) {
  EXPECT_EQ(CurveJson({3, NAN, 1}, 7).dump(),
            R"({"count":3,"steps":[0,1,2],"values":[3.0,"nan",1.0]})");
  EXPECT_EQ(CurveJson({}).dump(), R"({"count":0,"steps":[],"values":[]})");
}

TEST(Curve, ThinningKeepsSpikesBreaksEndsAndTheMarkedStep) {
  std::vector<double> values(1'000'000, 1);
  values[123'457] = 50;
  values[123'458] = -50;
  values[123'459] = INFINITY;
  const Json curve = CurveJson(values, 777'777, 100);
  const std::vector<int64_t> steps = curve["steps"];
  EXPECT_LE(steps.size(), 110);
  EXPECT_THAT(steps, testing::IsSupersetOf({0, 123'457, 123'458, 123'459, 777'777, 999'999}));
  for (size_t i = 0; i < steps.size(); ++i) {
    EXPECT_EQ(curve["values"][i], JsonNumber(values[steps[i]]));
  }
}

}  // namespace
}  // namespace benchlane::client::ui
