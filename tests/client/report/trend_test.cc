#include "client/report/trend.h"

#include <cmath>

#include "client/print/history/change_view.h"
#include "client/report/captions.h"
#include "client/report/chart.h"
#include "client/report/formats.h"
#include "lib/verdict/changes.h"
#include "tests/support/testing.h"

namespace benchlane::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr int64_t kHourMs = 3'600'000;

class Arranging : public testing::Test {
 protected:
  void AddJob(int64_t hour, v1::Origin origin = v1::ORIGIN_SCHEDULE) {
    v1::Job& job = records_.jobs.emplace_back();
    job.set_id(std::ssize(records_.jobs));
    job.set_origin_kind(origin);
    job.set_state(v1::STATE_SUCCEEDED);
    job.set_created_at_ms(hour * kHourMs);
  }

  // To the latest job.
  v1::Point& AddPoint(size_t series, int64_t hour, double value) {
    while (records_.series.size() <= series) {
      v1::Series& added = records_.series.emplace_back();
      added.set_id(std::ssize(records_.series));
      added.set_metric("time");
      added.set_better(v1::BETTER_LOWER);
      added.set_variant(absl::StrCat("v", added.id()));
    }
    v1::Point& point = *records_.series[series].add_points();
    point.set_id(++points_);
    point.set_job_id(records_.jobs.back().id());
    point.set_finished_at_ms(hour * kHourMs);
    point.set_value(value);
    return point;
  }

  Trend Arrange() {
    Trend trend;
    ArrangeTrend(records_, trend);
    return trend;
  }

  // A night's values, for each night.
  std::vector<std::string> Table() {
    const Trend trend = Arrange();
    std::vector<std::string> rows(trend.nights.size());
    for (const Line& line : trend.lines) {
      for (size_t night = 0; night < rows.size(); ++night) {
        rows[night] +=
            line.points.contains(night) ? absl::StrCat(line.points.at(night).value()) : "_";
      }
    }
    return rows;
  }

  TrendRecords records_;
  int64_t points_ = 0;
};

TEST_F(Arranging, AJobThatRunsPastMidnightIsOneNight) {
  AddJob(23);
  AddPoint(0, 23, 1);
  AddPoint(1, 25, 2);
  EXPECT_THAT(Table(), ElementsAre("12"));
}

TEST_F(Arranging, ImportedPointsShareTheirDayAndNoneHidesAnother) {
  AddJob(100);
  AddPoint(0, 100, 9);
  AddJob(200, v1::ORIGIN_IMPORT);
  AddPoint(0, 1, 1);
  AddPoint(0, 2, 3);
  AddPoint(0, 30, 4);
  AddJob(201, v1::ORIGIN_IMPORT);
  AddPoint(1, 5, 2);
  EXPECT_THAT(Table(), ElementsAre("12", "3_", "4_", "9_"));
}

TEST_F(Arranging, ValuesInAnEarlierUnitAreLeftOutAndThatIsSaid) {
  AddJob(1);
  AddPoint(0, 1, 2000);
  AddJob(2);
  AddPoint(0, 2, 2).add_marks("unit ms to s");
  EXPECT_THAT(Table(), ElementsAre("2"));
  EXPECT_THAT(Arrange().nights[0].notes,
              ElementsAre(HasSubstr("earlier values of time are left out")));
}

TEST_F(Arranging, AnImportedLabelInPlaceOfACommitIsShownWhole) {
  AddJob(1);
  AddPoint(0, 1, 5).set_commit("release-2.10.1");
  const Trend trend = Arrange();
  EXPECT_THAT(trend.nights[0].commits, ElementsAre("release-2.10.1"));
  EXPECT_THAT(DrawChart(trend, trend.lines[0]), HasSubstr("release-2.10.1"));
  v1::Change change;
  change.mutable_before()->set_commit("release-2.10.0");
  change.mutable_after()->set_commit("release-2.10.1");
  EXPECT_EQ(CommitRange(change), "release-2.10.0..release-2.10.1");
}

TEST_F(Arranging, ValuesThatAreNoNumbersAreNeitherBestNorDrawn) {
  for (const double value : {3.0, -HUGE_VAL, std::nan(""), 1e308}) {
    AddJob(points_);
    AddPoint(0, points_, value);
  }
  const Trend trend = Arrange();
  EXPECT_EQ(BestNight(trend.lines[0]), 0);
  EXPECT_THAT(trend.nights[2].notes, ElementsAre("time: v1 is nan"));
  EXPECT_THAT(DrawChart(trend, trend.lines[0]), Not(testing::ContainsRegex("=\"[^\">]*(nan|inf)")));
}

TEST_F(Arranging, OfVeryManySeriesThoseThatChangedGetAChart) {
  AddJob(1);
  for (size_t series = 0; series < 1000; ++series) AddPoint(series, 1, 5);
  records_.changes.emplace_back().mutable_after()->set_id(points_);
  const std::string page = RenderPage(Arrange());
  EXPECT_THAT(page, HasSubstr(R"(aria-label="time: v1000")"));
  EXPECT_THAT(page, Not(HasSubstr(R"(aria-label="time: v999")")));
  EXPECT_THAT(page, HasSubstr(">v999</td>"));
}

TEST(Steps, OneBetweenNegativeLevelsIsADifferenceAndNoRatio) {
  v1::Change change;
  change.mutable_series()->set_better(v1::BETTER_HIGHER);
  change.set_level_before(-2);
  change.set_level_after(-4);
  change.set_ratio(2);
  change.set_verdict(verdict::VerdictOfChange(change));
  EXPECT_EQ(SizeOfChange(change) + " " + WordForChange(change), "-2 worse");
}

TEST(Axes, TheyEncloseTheValuesInAFewStepsAtAnySize) {
  for (const auto& [low, high] :
       {std::pair{0.0, 0.0}, {5, 5}, {-3, -3}, {-1, 7}, {1e-9, 1.1e-9}, {0, 3e12}}) {
    Line line;
    line.points[0].set_value(low);
    line.points[1].set_value(high);
    const ValueAxis axis = ChooseValueAxis(line);
    EXPECT_LE(axis.low, low + axis.step / 1e6);
    EXPECT_GE(axis.high, high - axis.step / 1e6);
    EXPECT_THAT((axis.high - axis.low) / axis.step,
                testing::AllOf(testing::Ge(1), testing::Le(7.01)));
  }
}

}  // namespace
}  // namespace benchlane::client
