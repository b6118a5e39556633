#include "db/results.h"

#include <cmath>
#include <numeric>

#include "db/cases.h"
#include "db/database.h"
#include "db/jobs.h"
#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::db {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsNan;

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  CHECK(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// On a database in memory, which has jobs 1 and 2.
class ResultsTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const Migration& migration : Migrations()) ASSERT_OK(c_->Script(migration.sql));
    for (const char* request : {"one", "two"}) InsertJob(*c_, {}, request, {});
  }
  void TearDown() override { EXPECT_OK(c_->error()); }

  void Add(const std::string& text) {
    const auto result = FromText<v1::Result>(text);
    disk::Params params;
    *params.mutable_params() = result.params();
    const NewCase item{.number = result.case_number(), .params = params.SerializeAsString()};
    InsertResult(*c_, InsertCase(*c_, result.job_id(), item), result);
  }

  // Of all pages.
  std::vector<double> Values(const std::string& filter) {
    auto request = FromText<v1::ListResultsRequest>(filter);
    std::vector<double> values;
    do {
      const v1::ListResultsResponse page = ListResults(*c_, request);
      EXPECT_LT(page.ByteSizeLong(), 2 << 20);
      for (const v1::Result& result : page.results()) values.push_back(result.value());
      request.set_after(page.next());
    } while (request.after() != 0);
    return values;
  }

  const std::unique_ptr<Connection> c_ =
      Must(Connection::Open(":memory:", Connection::Mode::kReadWrite));
};

TEST_F(ResultsTest, EveryFieldComesBackAsItWasStored) {
  for (const std::string numbers :
       {"value: 0.30000000000000004 n: 3 min: 1e-300 max: 2 stddev: 0.5", "value: 0 n: 1",
        "value: nan n: 2 min: -inf max: inf stddev: nan"}) {
    const std::string text =
        numbers +
        " job_id: 2 name: 'j' case_number: 4 variant: 'v' metric: 'm' unit: 'u' devices: 8"
        " params: [{name: 'z' value: '01'}, {name: 'a' value: '1.0'}] better: BETTER_LOWER"
        " finished_at_ms: 9 commit: '1e10' dirty: true agent: 'g' device_model: 'd'";
    Add(text);
    EXPECT_EQ(ListResults(*c_, {}).results().rbegin()->DebugString(),
              FromText<v1::Result>(text).DebugString());
  }
}

TEST_F(ResultsTest, MetricsKeepTheirOrderNanAndInfinity) {
  c_->Exec("INSERT INTO runs VALUES (5, 1, 1, 3, 0, '', 0, '', '', 6, x'', x'')");
  InsertMetrics(*c_, 6, {{"z", NAN, {1, NAN, -INFINITY}}, {"a", INFINITY}, {"m", 0}});
  std::vector<double> values;
  for (const metrics::MetricValue& metric : MetricsOfAttempt(*c_, 6)) {
    values.push_back(metric.value);
  }
  EXPECT_THAT(values, ElementsAre(IsNan(), INFINITY, 0));
  EXPECT_THAT(GetSteps(*c_, 5, "z").value_or(disk::Steps()).values(),
              ElementsAre(1, IsNan(), -INFINITY));
  EXPECT_FALSE(GetSteps(*c_, 5, "absent"));
}

TEST_F(ResultsTest, TheOrderOfParametersStartsNoNewSeries) {
  Add("job_id: 1 params: [{name: 'a' value: '1'}, {name: 'b' value: '2'}]");
  Add("job_id: 2 params: [{name: 'b' value: '2'}, {name: 'a' value: '1'}]");
  EXPECT_EQ(c_->Int("SELECT count(*) FROM series"), 1);
  Add("job_id: 2 params: [{name: 'b' value: '2'}, {name: 'a' value: '1'}] devices: 2");
  EXPECT_EQ(c_->Int("SELECT count(*) FROM series"), 2);
}

TEST_F(ResultsTest, FiltersJoinWithAndAndTheirValuesWithOr) {
  const std::string b8 = "{name: 'b' value: '8'}", b16 = "{name: 'b' value: '16'}";
  const std::string half = "{name: 'p' value: 'half'}";
  Add("value: 1 job_id: 1 name: 'x' metric: 'ips' finished_at_ms: 10 params: " + b8);
  Add("value: 2 job_id: 1 name: 'x' metric: 'loss' finished_at_ms: 20 params: " + b16);
  Add("value: 3 job_id: 2 name: 'y' metric: 'ips' finished_at_ms: 30 params: " + b8 +
      " params: " + half);
  EXPECT_THAT(Values("job_id: 2"), ElementsAre(3));
  EXPECT_THAT(Values("name: 'x'"), ElementsAre(1, 2));
  EXPECT_THAT(Values("since_ms: 20"), ElementsAre(2, 3));
  EXPECT_THAT(Values("metrics: ['ips', 'other']"), ElementsAre(1, 3));
  EXPECT_THAT(Values("where: " + b8 + " where: " + b16), ElementsAre(1, 2, 3));
  EXPECT_THAT(Values("where: " + b8 + " where: " + half), ElementsAre(3));
  EXPECT_THAT(Values("job_id: 1 name: 'x' metrics: 'ips' where: " + b8), ElementsAre(1));
  EXPECT_THAT(Values("where: {name: 'b' value: '8.0'}"), IsEmpty());
}

TEST_F(ResultsTest, PagesCutByCountOrBySizeGiveEachResultOnce) {
  std::vector<double> all(2050);
  std::iota(all.begin(), all.end(), 0);
  for (const double value : all) {
    Add(absl::StrCat("job_id: 1 value: ", value, " agent: '",
                     std::string(value < 2010 ? 0 : 60'000, 'a'), "'"));
  }
  EXPECT_EQ(Values(""), all);
}

}  // namespace
}  // namespace benchlane::db
