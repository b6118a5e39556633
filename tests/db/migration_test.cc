#include "absl/strings/str_join.h"
#include "db/cases.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/runs.h"
#include "tests/support/testing.h"

namespace benchlane::db {
namespace {

// A job with a case that succeeded and one that failed, as the first schema held them.
constexpr char kFirstSchemaRows[] = R"(
INSERT INTO tokens VALUES (1, 'ann', 1, 'hash', 1, NULL);
INSERT INTO agents VALUES ('id', 'box', 'secret', 1, 0, 0, '', x'');
INSERT INTO jobs VALUES (1, 'ann', 'r', 'bench', 'user', NULL, 0, 4, 0, 0, x'', x'', 1, 1, 2, 3, 2, 1, 1, 0);
INSERT INTO cases VALUES (1, 1, 1, 3, '', x'', x'', 1, 1, 1, 0, NULL, 1, 2, 3),
                         (2, 1, 2, 4, 'exit code 3', x'', x'', 1, 1, 2, 0, 2, 2, 2, 3);
INSERT INTO lanes VALUES (1, 1, 'a'), (2, 2, 'b');
INSERT INTO lane_nodes VALUES (1, 0, 'id', x'', x''), (2, 0, 'id', x'', x'');
INSERT INTO runs VALUES (1, 1, 1, 3, 0, '', 0, '', '', 1, x'', x''),
                        (2, 1, 2, 3, 0, '', 0, '', '', 2, x'', x'');
INSERT INTO attempts VALUES (1, 1, 1, 1, 3, '', 'a note', 2, 3), (2, 2, 1, 2, 4, 'exit code 3', '', 2, 3);
INSERT INTO tasks VALUES (1, 1, 0, 't1', 0, 2000000000, NULL), (2, 2, 0, 't2', 3, 1, 'boom');
INSERT INTO metrics VALUES (1, 0, 'ips', 7, '', 1, 0, 0);
INSERT INTO series VALUES (1, 'bench', 'ips', x'', '', 'H100', 1);
INSERT INTO points VALUES (1, 1, 1, 1, 7, 1, 7, 7, NULL, '', 1, 3, '', 0, 'box', 'a note');
)";

TEST(Migration, WhatTheFirstSchemaHeldReadsWhole) {
  const TempFolder folder;
  const fs::path path = folder.path() / "old.db";
  ASSERT_OK(Must(Database::Open(path, Migrations().first(1)))->Write([](Connection& c) {
    return c.Script(kFirstSchemaRows);
  }));
  EXPECT_OK(Must(Database::Open(path))->Read([](Connection& c) {
    v1::ListResultsRequest request;
    request.set_with_samples(true);
    const v1::Result result = ListResults(c, request).results().at(0);
    EXPECT_EQ(result.samples().at(0).value(), 7);
    EXPECT_FALSE(result.disturbed());
    EXPECT_THAT(result.notes(), testing::ElementsAre("a note"));
    EXPECT_EQ(GetRun(c, 1)->run().attempts().at(0).tasks().at(0).wall_seconds(), 2);
    EXPECT_EQ(ListCases(c, 1, 0, /*unsuccessful=*/true, 10).at(0).log_tail(), "boom");
    EXPECT_EQ(FindAttempt(c, 2, 0)->tasks.at(0).token, "t2");
    return absl::OkStatus();
  }));
}

TEST(Migration, WordsAndNotesGetTheirKinds) {
  const TempFolder folder;
  const fs::path path = folder.path() / "old.db";
  const std::vector<std::string> notes = {
      "disturbed: 1 of 2 runs met interference with no repeats left: x",
      "1 of 2 runs met interference: x",
      "2 runs that met interference had to be repeated",
      R"(node 1 (b): metric "ips": a\nb)",
      "no profile metric was recorded: not every trace could be read: x",
      "run 3 failed only for its metrics, which were read later",
      "4 0 of anything"};
  ASSERT_OK(Must(Database::Open(path, Migrations().first(1)))->Write([&](Connection& c) {
    RETURN_IF_ERROR(c.Script(kFirstSchemaRows));
    c.Exec("UPDATE points SET notes = ?", absl::StrJoin(notes, "\n"));
    // The demand has "1" in field 4, and nothing in field 5.
    return c.Script(R"(UPDATE jobs SET origin = 'schedule';
        UPDATE cases SET finished_at = NULL, demand = x'2201312a00' WHERE id = 2;
        INSERT INTO attempts VALUES (3, 2, 2, 2, 7, 'set aside: x', '', 2, 3);
        INSERT INTO tasks VALUES (3, 3, 0, 't3', 0, 1, NULL))");
  }));
  EXPECT_OK(Must(Database::Open(path))->Read([&](Connection& c) {
    const v1::Result result = ListResults(c, {}).results().at(0);
    EXPECT_THAT(result.notes(), testing::ElementsAreArray(notes));
    std::string kinds;
    for (const v1::Doubt& doubt : result.doubts())
      absl::StrAppend(&kinds, v1::Doubt::Kind_Name(doubt.kind()).substr(5), ":", doubt.reach(),
                      " ");
    EXPECT_EQ(kinds,
              "INTERFERENCE:inf INTERFERENCE:0 RUNS_REPEATED:0 READING:0 UNREAD_TRACES:0 "
              "REPARSED:0 RUN:0 ");
    EXPECT_EQ(GetJob(c, 1)->origin_kind(), v1::ORIGIN_SCHEDULE);
    EXPECT_EQ(GetJob(c, 1)->origin(), "schedule");
    EXPECT_TRUE(GetRun(c, 2)->run().attempts().at(1).set_aside());
    EXPECT_EQ(GetClaim(c, 2).demand.ShortDebugString(),
              R"(visibility { name: "CUDA_VISIBLE_DEVICES" value: "1" } )"
              R"(visibility { name: "ASCEND_RT_VISIBLE_DEVICES" })");
    EXPECT_THAT(CheckIntegrity(c), testing::IsEmpty());
    return absl::OkStatus();
  }));
}

}  // namespace
}  // namespace benchlane::db
