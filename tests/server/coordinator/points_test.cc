// Labels, doubts and facts, from a task's result to what the API gives.

#include "db/deletion.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/runs.h"
#include "server/verdicts/judgements.h"
#include "tests/server/coordinator/coordinating.h"

namespace benchlane::server {
namespace {

class Points : public Coordinating {
 protected:
  // Side b's "copy" takes half as long again.
  void RunSuite(const std::string& request_id, const std::string& numpy) {
    ASSERT_OK(Submit(request_id,
                     "params: {size: 8}\nvariants: {a: {v: 1}, b: {v: 2}}\nmetrics: {time: "
                     "{better: lower}}\nparity: {metric: time}"));
    for (int run = 0; !Tasks('a').empty(); ++run) {
      const v1::WantedTask task = Tasks('a').at(0);
      TaskResult result =
          Ending("state: STATE_SUCCEEDED doubts {kind: KIND_READING text: 'a b' reach: 0.125}");
      for (const auto& [name, level] :
           {std::pair{"sort", 10.0}, {"copy", task.spec().variant() == "b" ? 30 : 20}}) {
        const double value = level * (1 + 0.0001 * (run % 3));
        result.metrics.push_back(
            {"time", value, {level}, "ns", v1::BETTER_LOWER, {}, 0, {{"benchmark", name}}});
      }
      (*result.facts.mutable_values())["python.numpy"] = numpy;
      ASSERT_OK(Finish('a', task, result));
      if (run == 3) {
        Restart();
        Connect('a');
      }
    }
  }

  int64_t CountFactSets() {
    return Must(database_->Get(
        [](db::Connection& db) { return db.Int("SELECT count(*) FROM fact_sets"); }));
  }
};

TEST_F(Points, ANightsPeakRssIsHeldOnlyToThoseOfItsOwnMeaning) {
  Connect('a');
  for (int job = 0; const char* memory : {"", "", "peak_memory_kb: 4096", "peak_memory_kb: 5120"}) {
    ASSERT_OK(Submit(absl::StrCat(++job), "name: nightly"));
    ASSERT_OK(Finish('a', Tasks('a').at(0),
                     Ending(absl::StrCat("state: STATE_SUCCEEDED peak_rss_kb: 1024 ", memory))));
  }
  const auto trend = [&](int64_t case_id) {
    v1::ListResultsRequest query;
    query.set_job_id(case_id);
    query.add_metrics("peak_rss");
    const db::Trend found = Must(database_->Get([&](db::Connection& db) {
      return db::TrendUpTo(db, case_id, db::AllResults(db, query).at(0));
    }));
    std::vector<double> values(found.points.size());
    std::ranges::transform(found.points, values.begin(), &db::TrendPoint::value);
    return values;
  };
  EXPECT_THAT(trend(2), testing::ElementsAre(1, 1));
  EXPECT_THAT(trend(4), testing::ElementsAre(4, 5));
}

TEST_F(Points, LabelsActAsParametersInResultsVerdictsAndParity) {
  Connect('a');
  RunSuite("r", "2.0");
  v1::ListResultsRequest query;
  query.set_with_samples(true);
  metrics::AppendLabels({{"benchmark", "copy"}, {"size", "8"}}, *query.mutable_where());
  const v1::ListResultsResponse found =
      Must(database_->Get([&](db::Connection& db) { return db::ListResults(db, query); }));
  ASSERT_EQ(found.results_size(), 2);
  const v1::Result& copy = found.results(1);
  EXPECT_EQ(metrics::LabelsOf(copy.params()), metrics::LabelsOf(query.where()));
  EXPECT_NEAR(copy.value(), 30, 0.01);
  EXPECT_EQ(copy.samples_size(), 5);
  EXPECT_EQ(copy.doubts().at(0).ShortDebugString(),
            R"(kind: KIND_READING text: "a b" reach: 0.125)");

  v1::GetVerdictRequest request;
  request.set_job_id(1);
  const v1::Judgement judgement = Must(JudgeStored(*database_, request));
  ASSERT_EQ(judgement.rows_size(), 2);
  EXPECT_EQ(judgement.rows(0).verdict(), v1::VERDICT_SAME);
  EXPECT_EQ(judgement.rows(1).verdict(), v1::VERDICT_WORSE);
  EXPECT_EQ(judgement.rows(1).pairing().labels(0).value(), "copy");
  EXPECT_EQ(judgement.parity().at(0).verdict(), v1::VERDICT_MATCH);
  EXPECT_EQ(judgement.parity().at(1).value(), 30);
}

TEST_F(Points, ReportedFactsAreStoredOnceComparedAndDeletedWithTheirJob) {
  Connect('a');
  RunSuite("first", "2.0");
  RunSuite("second", "2.1");
  EXPECT_EQ(CountFactSets(), 2);
  v1::GetVerdictRequest request;
  request.set_baseline_job_id(1);
  request.set_job_id(2);
  const v1::Judgement judgement = Must(JudgeStored(*database_, request));
  ASSERT_EQ(judgement.differences_size(), 1);
  EXPECT_EQ(judgement.differences(0).ShortDebugString(),
            R"(name: "python.numpy" before: "2.0" after: "2.1")");
  ASSERT_OK(database_->Write([](db::Connection& db) {
    db::DeleteJob(db, db::GetJob(db, 2).value_or(v1::Job()));
    return absl::OkStatus();
  }));
  EXPECT_EQ(CountFactSets(), 1);
}

}  // namespace
}  // namespace benchlane::server
