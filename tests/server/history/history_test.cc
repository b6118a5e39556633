#include <cmath>

#include "db/database.h"
#include "db/jobs.h"
#include "server/history/import.h"
#include "server/history/trend.h"
#include "tests/support/testing.h"

namespace benchlane::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kNightMs = 86'400'000;

std::vector<double> Levels(const std::vector<std::pair<int, double>>& stretches) {
  std::vector<double> values;
  for (const auto& [count, level] : stretches) values.insert(values.end(), count, level);
  return values;
}

// Point ids count the nights from 1, as long as a test has one series and adds them in order.
class History : public testing::Test {
 protected:
  template <typename Body>
  auto Do(Body body) {
    std::invoke_result_t<Body, db::Connection&> answer;
    const absl::Status status =
        database_->Write([&](db::Connection& db) { return (answer = body(db)).status(); });
    if (!status.ok()) answer = status;
    return answer;
  }

  void Sql(const std::string& sql) {
    ASSERT_OK(database_->Write([&](db::Connection& db) { return db.Script(sql); }));
  }

  static v1::ImportRequest Nights(const std::vector<double>& values, int first = 1) {
    v1::ImportRequest request;
    request.mutable_options();
    v1::Series& series = *request.add_series();
    series.set_name("net");
    series.set_metric("ips");
    for (const double value : values) {
      v1::Point& point = *series.add_points();
      point.set_value(value);
      point.set_n(1);
      point.set_finished_at_ms(kNightMs * first++);
    }
    return request;
  }

  absl::StatusOr<v1::ImportResponse> Add(const v1::ImportRequest& request) {
    return Import(*database_, actor_, request);
  }

  std::vector<v1::Change> Changes() {
    std::vector<v1::Change> all;
    v1::ListChangesRequest request;
    do {
      const auto page = Must(ListChanges(*database_, request));
      all.insert(all.end(), page.changes().begin(), page.changes().end());
      request.set_after(page.next());
    } while (request.after() != 0);
    return all;
  }

  v1::ListSeriesResponse Series(const v1::ListSeriesRequest& request = {}) {
    return Must(Do([&](db::Connection& db) { return ListSeries(db, request); }));
  }

  absl::StatusOr<v1::Change> Ack(int64_t id) {
    v1::AcknowledgeRequest request;
    request.set_point_id(id);
    return Do([&](db::Connection& db) { return Acknowledge(db, actor_, request); });
  }

  void AddFinding(int good, int bad, const char* confirmed) {
    Sql(absl::StrCat(
        "INSERT OR IGNORE INTO inquiries (id, user, request_id, name, open, inquiry, "
        "record) VALUES (7, '', '', '', 0, '', ''); INSERT INTO findings (series_id, "
        "bad_point_id, good_point_id, inquiry_id, confirmed, ratio, culprit) VALUES (1, ",
        bad, ", ", good, ", 7, ", confirmed, ", 1.19, 'abc')"));
  }

  TempFolder folder_;
  std::unique_ptr<db::Database> database_ = Must(db::Database::Open(folder_.path() / "db"));
  Actor actor_{"ann", kNightMs * 1'000'000};
};

TEST_F(History, OnlyTheTrendReachesTheDetectorAndIndexesCountWhatIsShown) {
  ASSERT_OK(Add(Nights(Levels({{10, 100}, {6, 500}, {6, 900}, {1, NAN}, {10, 120}}))));
  ASSERT_OK(Add(Nights(Levels({{6, 5}}), 50)));
  Sql("UPDATE points SET disturbed = value = 500, dirty = value = 900 WHERE value; "
      "UPDATE jobs SET in_trend = 0 WHERE id = 2");
  const std::vector<v1::Change> changes = Changes();
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(changes[0].ratio(), 1.2);
  EXPECT_EQ(changes[0].before().id(), 10);
  EXPECT_EQ(changes[0].after().id(), 24);
  EXPECT_EQ(Series().series(0).points(changes[0].index()).id(), 24);
}

TEST_F(History, AConfirmedNightIsListedBeforeTheDetectorSeesItAndOnceAfter) {
  ASSERT_OK(Add(Nights(Levels({{10, 100}, {1, 120}}))));
  AddFinding(4, 5, "0");
  AddFinding(9, 10, "NULL");
  EXPECT_THAT(Changes(), IsEmpty());
  AddFinding(10, 11, "1");
  ASSERT_EQ(Changes().size(), 1);
  EXPECT_FALSE(Changes()[0].detected());
  EXPECT_EQ(Changes()[0].ratio(), 1.2);
  ASSERT_OK(Ack(11));

  ASSERT_OK(Add(Nights(Levels({{5, 120}}), 12)));
  ASSERT_EQ(Changes().size(), 1);
  EXPECT_TRUE(Changes()[0].detected());
  EXPECT_EQ(Changes()[0].finding().culprit(), "abc");
  EXPECT_EQ(Changes()[0].acknowledgement().user(), "ann");
}

TEST_F(History, APairedRunPlacesAStepBetterThanTheDetector) {
  ASSERT_OK(Add(Nights(Levels({{10, 100}, {1, 105}, {10, 120}}))));
  EXPECT_EQ(Changes().at(0).index(), 11);
  AddFinding(10, 11, "1");
  ASSERT_EQ(Changes().size(), 1);
  EXPECT_EQ(Changes()[0].index(), 10);
}

TEST_F(History, AnAcknowledgementFollowsItsChangeAndCoversNoOther) {
  ASSERT_OK(Add(Nights(Levels({{20, 100}, {8, 120}}))));
  EXPECT_THAT(ErrorOf(Ack(3)), HasSubstr("there is no change 3"));
  ASSERT_OK(Ack(21));
  Sql("UPDATE points SET value = 100 WHERE id IN (21, 22)");
  ASSERT_OK(Add(Nights(Levels({{10, 150}}), 29)));
  ASSERT_EQ(Changes().size(), 2);
  EXPECT_EQ(Changes()[0].after().id(), 23);
  EXPECT_TRUE(Changes()[0].has_acknowledgement());
  EXPECT_FALSE(Changes()[1].has_acknowledgement());
  Sql("UPDATE points SET value = 80 WHERE value = 120");
  EXPECT_FALSE(Changes()[0].has_acknowledgement());
}

TEST_F(History, LongSeriesAndManyChangesComeInPages) {
  std::vector<double> values(50'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i / 50 % 2 == 0 ? 100 : 120;
  v1::ImportRequest request = Nights(values);
  v1::Param& param = *request.mutable_series(0)->add_params();
  param.set_name("long");
  param.set_value(std::string(3000, 'x'));
  ASSERT_OK(Add(request));
  EXPECT_EQ(Changes().size(), 999);

  v1::ListSeriesRequest query;
  query.set_after(Series().next());
  EXPECT_EQ(Series().series(0).points_size(), query.after());
  EXPECT_EQ(Series(query).series(0).points(0).id(), query.after() + 1);
}

TEST_F(History, AnImportAddsOnlyWhatIsNewAndRefusesAnotherValueForANight) {
  ASSERT_OK(Add(Nights({1, NAN, 1.0 / 3})));
  const v1::ImportResponse::Outcome again =
      Must(Add(Nights({1, NAN, 0.333333333333, 4}))).outcomes(0);
  EXPECT_THAT((std::vector{again.added(), again.known(), again.earlier()}), ElementsAre(1, 3, 3));

  v1::ImportRequest other = Nights({7, 8}, 4);
  EXPECT_THAT(ErrorOf(Add(other)), HasSubstr("has 4 for 1970-01-05 00:00:00 UTC from job 2"));
  EXPECT_EQ(Series().series(0).points_size(), 4);
  other.mutable_options()->set_add_conflicts(true);
  EXPECT_EQ(Must(Add(other)).outcomes(0).added(), 2);
}

TEST_F(History, AnImportThatFailsInItsLastSeriesLeavesNothing) {
  v1::ImportRequest seconds = Nights({1});
  seconds.mutable_series(0)->set_unit("s");
  ASSERT_OK(Add(seconds));
  v1::ImportRequest both = Nights({5});
  both.mutable_series(0)->set_metric("loss");
  both.MergeFrom(Nights({1000}, 2));
  both.mutable_series(1)->set_unit("ms");
  EXPECT_THAT(ErrorOf(Add(both)), HasSubstr(R"(is in "s", and this import has "ms")"));
  both.mutable_series(1)->clear_unit();
  both.clear_options();
  EXPECT_THAT(ErrorOf(Add(both)), HasSubstr("before its last message"));
  EXPECT_THAT(ErrorOf(Add(Nights({1}, 1'000'003))), HasSubstr("between 1970 and today"));
  EXPECT_EQ(Series().series_size(), 1);
  EXPECT_EQ(Must(database_->Get([](db::Connection& db) { return db::LastJob(db, ""); })), 1);
}

TEST_F(History, PointsJoinASeriesOnlyWhereThereIsNoChoice) {
  const auto on = [](const char* model) {
    v1::ImportRequest request = Nights({1});
    request.mutable_series(0)->set_name("net/config");
    request.mutable_series(0)->set_device_model(model);
    v1::Param& param = *request.mutable_series(0)->add_params();
    param.set_name("steps");
    param.set_value("9");
    return request;
  };
  ASSERT_OK(Add(on("A100")));
  EXPECT_EQ(Must(Add(on(""))).outcomes(0).known(), 1);
  v1::ImportRequest loose = Nights({2}, 2);
  loose.mutable_options()->set_dry_run(true);
  EXPECT_EQ(Must(Add(loose)).outcomes(0).earlier(), 0);
  loose.mutable_options()->set_join(true);
  EXPECT_EQ(Must(Add(loose)).outcomes(0).series().name(), "net/config");
  EXPECT_TRUE(Must(Add(on("H100"))).outcomes(0).beside_others());
  EXPECT_THAT(ErrorOf(Add(on(""))), HasSubstr("could continue 2 series"));
}

TEST_F(History, ChangesAreFoundAgainAfterEveryKindOfEdit) {
  ASSERT_OK(Add(Nights(Levels({{10, 100}}))));
  EXPECT_THAT(Changes(), IsEmpty());
  ASSERT_OK(Add(Nights(Levels({{10, 120}}), 11)));
  EXPECT_EQ(Changes().at(0).ratio(), 1.2);
  Sql("UPDATE points SET value = 150 WHERE id > 10");
  EXPECT_EQ(Changes().at(0).ratio(), 1.5);
  Sql("DELETE FROM points WHERE id = 1");
  EXPECT_EQ(Changes().at(0).index(), 9);
  AddFinding(10, 11, "NULL");
  EXPECT_TRUE(Changes().at(0).has_finding());
  for (const char* culprit : {"def", "ghi"}) {
    Sql(absl::StrCat("REPLACE INTO findings VALUES (1, 11, 10, 7, 1, 1.5, '", culprit, "')"));
    EXPECT_EQ(Changes().at(0).finding().culprit(), culprit);
  }
  ASSERT_OK(Ack(11));
  EXPECT_TRUE(Changes().at(0).has_acknowledgement());
  Sql("DELETE FROM acknowledgements");
  EXPECT_FALSE(Changes().at(0).has_acknowledgement());
  Sql("UPDATE series SET muted = 1");
  EXPECT_TRUE(Changes().at(0).series().muted());
}

TEST_F(History, KeysAndLatestPointsAreListedWithoutTheRest) {
  for (const char* metric : {"ips", "loss", "wall_time"}) {
    v1::ImportRequest request = Nights({1, 2, 3});
    request.mutable_series(0)->set_metric(metric);
    ASSERT_OK(Add(request));
  }
  Sql("UPDATE points SET dirty = 1 WHERE series_id = 2");
  const auto keys = Must(database_->Get([](db::Connection& db) { return ListSeriesKeys(db, {}); }));
  ASSERT_EQ(keys.series_size(), 2);
  EXPECT_FALSE(keys.series(0).incidental());
  EXPECT_TRUE(keys.series(1).incidental());
  const auto names = Must(database_->Get([](db::Connection& db) { return db::ListNames(db, 0); }));
  ASSERT_EQ(names.names_size(), 1);
  EXPECT_EQ(names.names(0).last_job_id(), 3);

  v1::ListSeriesRequest request;
  request.add_series_ids(3);
  request.set_last(2);
  const v1::ListSeriesResponse page = Series(request);
  ASSERT_EQ(page.series_size(), 1);
  ASSERT_EQ(page.series(0).points_size(), 2);
  EXPECT_EQ(page.series(0).points(0).value(), 2);
}

TEST_F(History, AChangeOfUnitIsNoStepAndEachPointKeepsItsOwn) {
  ASSERT_OK(Add(Nights(Levels({{10, 1.5}, {10, 1500}}))));
  Sql("UPDATE points SET unit = iif(id > 10, 'ms', 's')");
  EXPECT_THAT(Changes(), IsEmpty());
  const v1::Series series = Series().series(0);
  EXPECT_THAT((std::vector{series.unit(), series.points(0).unit(), series.points(10).unit()}),
              ElementsAre("ms", "s", ""));
}

TEST_F(History, AnImportThatFailsLateLeavesNothing) {
  Sql("CREATE TRIGGER late BEFORE INSERT ON points WHEN new.value = 2 "
      "BEGIN SELECT raise(FAIL, 'no room'); END");
  EXPECT_THAT(ErrorOf(Add(Nights(Levels({{5000, 1}, {1, 2}})))), HasSubstr("no room"));
  for (const std::string table : {"points", "series", "jobs"}) {
    const auto count = [&](db::Connection& db) { return db.Int("SELECT count(*) FROM " + table); };
    EXPECT_EQ(Must(database_->Get(count)), 0) << table;
  }
}

}  // namespace
}  // namespace benchlane::server
