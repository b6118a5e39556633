#include "server/schedules/cron.h"

#include "absl/strings/str_join.h"
#include "tests/support/testing.h"

namespace benchlane::server {
namespace {

using testing::HasSubstr;

// The next few firings after a time in UTC, on the zone's clock.
std::string Firings(const std::string& fields, const std::string& zone, const std::string& after,
                    int count) {
  const Cron cron = Must(Cron::Parse(fields, zone));
  absl::TimeZone clock;
  absl::Time time;
  EXPECT_TRUE(absl::LoadTimeZone(zone, &clock) &&
              absl::ParseTime("%Y-%m-%d %H:%M", after, &time, nullptr));
  std::vector<std::string> firings;
  while (std::ssize(firings) < count) {
    firings.push_back(absl::FormatTime("%m-%d %H:%M %Z", time = cron.NextAfter(time), clock));
  }
  return absl::StrJoin(firings, ", ");
}

TEST(Cron, ATimeThatDaylightSavingSkipsFiresOnceAtTheChange) {
  EXPECT_EQ(Firings("30 2 * * *", "Europe/Berlin", "2021-03-26 12:00", 3),
            "03-27 02:30 CET, 03-28 03:00 CEST, 03-29 02:30 CEST");
  EXPECT_EQ(Firings("0,30 2,3 * * *", "Europe/Berlin", "2021-03-27 12:00", 3),
            "03-28 03:00 CEST, 03-28 03:30 CEST, 03-29 02:00 CEST");
  EXPECT_EQ(Firings("@daily", "America/Sao_Paulo", "2018-11-03 12:00", 2),
            "11-04 01:00 -02, 11-05 00:00 -02");
}

TEST(Cron, ATimeThatDaylightSavingRepeatsFiresOnce) {
  EXPECT_EQ(Firings("30 2 * * *", "Europe/Berlin", "2021-10-30 12:00", 2),
            "10-31 02:30 CEST, 11-01 02:30 CET");
  // As after a restart within the repeated hour.
  EXPECT_EQ(Firings("30 2 * * *", "Europe/Berlin", "2021-10-31 01:10", 1), "11-01 02:30 CET");
}

TEST(Cron, ReadsListsRangesStepsAndNames) {
  EXPECT_EQ(Firings(" */20\t9-17/8 * JAN mon-fri ", "UTC", "2027-01-01 17:30", 3),
            "01-01 17:40 UTC, 01-04 09:00 UTC, 01-04 09:20 UTC");
  EXPECT_EQ(Firings("0 0 * * sat-sun", "UTC", "2027-01-01 12:00", 3),
            "01-02 00:00 UTC, 01-03 00:00 UTC, 01-09 00:00 UTC");
  EXPECT_EQ(Firings("0 0 * * 0", "UTC", "2027-01-01 12:00", 1),
            Firings("0 0 * * 7", "UTC", "2027-01-01 12:00", 1));
  EXPECT_EQ(Firings("0 0 29 2 *", "UTC", "2027-01-01 12:00", 1), "02-29 00:00 UTC");
}

TEST(Cron, ADayAndAWeekdayTogetherMeanEither) {
  EXPECT_EQ(Firings("0 0 6 * 1", "UTC", "2027-01-01 12:00", 3),
            "01-04 00:00 UTC, 01-06 00:00 UTC, 01-11 00:00 UTC");
}

TEST(Cron, RefusesWhatItCannotMean) {
  for (const auto& [fields, why] : std::vector<std::pair<std::string, std::string>>{
           {"0 2 * *", "is not five fields"},
           {"0 0 2 * * *", "is not five fields"},
           {"0 24 * * *", "the hour is \"24\"; give 0 to 23"},
           {"0 5-1 * * *", "run backwards"},
           {"*/0 * * * *", "write it like"},
           {"*/90 * * * *", "a step of 90"},
           {"0 0 31 2 *", "no such month has"},
           {"0 0 ? * *", "write it like"}}) {
    EXPECT_THAT(ErrorOf(Cron::Parse(fields, "UTC")), HasSubstr(why)) << fields;
  }
  for (const char* zone : {"", "Mars/Olympus", "/etc/localtime", "../zoneinfo/UTC", "localtime"}) {
    EXPECT_THAT(ErrorOf(Cron::Parse("@daily", zone)), HasSubstr("knows no time zone")) << zone;
  }
}

}  // namespace
}  // namespace benchlane::server
