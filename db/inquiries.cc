#include "db/inquiries.h"

#include <algorithm>

#include "benchlane/disk/records.pb.h"
#include "db/meanings.h"
#include "db/page.h"
#include "db/results.h"
#include "lib/metrics/step_units.h"

namespace benchlane::db {
namespace {

constexpr int kTrendPoints = 200;

void PutFindings(Connection& c, const disk::InquiryRecord& record) {
  const v1::Inquiry& inquiry = record.inquiry();
  // Where two subjects are of one series, the earlier has the last word.
  for (int i = record.recipes_size() - 1; i >= 0; --i) {
    const disk::InquiryRecord::Recipe& recipe = record.recipes(i);
    const v1::Subject& subject = inquiry.subjects(i);
    if (recipe.series_id() == 0) continue;
    const bool known = subject.has_ratio() && !recipe.undecided();
    c.Exec("REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)", recipe.series_id(),
           recipe.bad_point_id(), recipe.good_point_id(), inquiry.id(),
           known ? std::optional(subject.reproduced()) : std::nullopt,
           known ? std::optional(subject.ratio()) : std::nullopt,
           i == 0 ? inquiry.culprit().hash() : "");
  }
}

}  // namespace

int64_t FindInquiryByRequest(Connection& c, const std::string& user,
                             const std::string& request_id) {
  return c.Int("SELECT id FROM inquiries WHERE user = ? AND request_id = ?", user, request_id);
}

void InsertInquiry(Connection& c, const std::string& request_id, disk::InquiryRecord& record) {
  v1::Inquiry& inquiry = *record.mutable_inquiry();
  inquiry.set_id(c.Insert("INSERT INTO inquiries VALUES (NULL, ?, ?, ?, 1, x'', x'')",
                          inquiry.user(), request_id, inquiry.name()));
  UpdateInquiry(c, record);
}

void UpdateInquiry(Connection& c, const disk::InquiryRecord& record) {
  disk::InquiryRecord rest = record;
  rest.clear_inquiry();
  c.Exec("UPDATE inquiries SET open = ?, inquiry = ?, record = ? WHERE id = ?",
         record.inquiry().finished_at_ms() == 0, record.inquiry(), rest, record.inquiry().id());
  PutFindings(c, record);
}

std::optional<disk::InquiryRecord> GetInquiry(Connection& c, int64_t id) {
  Rows rows = c.Query("SELECT record, inquiry FROM inquiries WHERE id = ?", id);
  if (!rows.Next()) return std::nullopt;
  disk::InquiryRecord record;
  rows.Into(record);
  rows.Into(*record.mutable_inquiry());
  return record;
}

v1::ListInquiriesResponse ListInquiries(Connection& c, const v1::ListInquiriesRequest& request) {
  const int64_t last = request.id() != 0      ? request.id()
                       : request.after() == 0 ? INT64_MAX
                                              : request.after() - 1;
  Rows rows = c.Query(
      "SELECT inquiry FROM inquiries WHERE id BETWEEN ? AND ? AND ? IN ('', name) ORDER BY id DESC",
      request.id(), last, request.name());
  v1::ListInquiriesResponse response;
  for (v1::Inquiry& inquiry : ReadPage(std::move(rows), [](Rows& row) {
         v1::Inquiry read;
         row.Into(read);
         return read;
       })) {
    *response.add_inquiries() = std::move(inquiry);
  }
  if (request.id() == 0 && response.ByteSizeLong() >= kPageBytes) {
    response.set_next(response.inquiries().rbegin()->id());
  }
  return response;
}

std::vector<int64_t> OpenInquiries(Connection& c) {
  std::vector<int64_t> ids;
  Rows rows = c.Query("SELECT id FROM inquiries WHERE open ORDER BY id");
  while (rows.Next()) ids.push_back(rows.Int());
  return ids;
}

void DeleteInquiry(Connection& c, int64_t id) {
  c.Exec("DELETE FROM findings WHERE inquiry_id = ?", id);
  c.Exec("DELETE FROM inquiries WHERE id = ?", id);
}

std::vector<v1::Inquiry> InquiriesOfNights(Connection& c, const std::string& name) {
  std::vector<v1::Inquiry> inquiries;
  Rows rows = c.Query(
      "SELECT inquiry FROM inquiries WHERE name = ? AND request_id LIKE 'night-%' ORDER BY id DESC "
      "LIMIT 50",
      name);
  while (rows.Next()) rows.Into(inquiries.emplace_back());
  return inquiries;
}

Trend TrendUpTo(Connection& c, int64_t case_id, const v1::Result& result) {
  Rows own = c.Query(
      "SELECT s.id, p.finished_at, p.id, p.dirty, p.unit FROM series s "
      "JOIN points p ON p.series_id = s.id WHERE s.id = ? AND +p.case_id = ? AND NOT s.muted AND "
      "NOT p.disturbed AND p.exclusion = '' ORDER BY p.id DESC LIMIT 1",
      FindSeries(c, result), case_id);
  if (!own.Next()) return {};
  Trend trend{own.Int()};
  const int64_t finished_at = own.Int();
  const int64_t point_id = own.Int();
  const bool dirty = own.As<bool>();
  const std::string meaning = MeaningOfMetric(c, result.metric(), case_id);
  v1::PrintedUnit later = result.printed_unit();
  for (Rows rows = c.Query(
           "SELECT p.id, p.value, iif(p.dirty, '', p.git_commit), j.origin = ?1 OR "
           "?2 IN (j.origin, (SELECT origin FROM jobs WHERE id = j.parent_id)), p.case_id, "
           "p.printed_unit, j.id "
           "FROM points p JOIN jobs j ON j.id = p.job_id WHERE p.series_id = ? AND j.in_trend AND "
           "(p.finished_at, p.id) <= (?, ?) AND NOT p.disturbed AND p.exclusion = '' AND "
           "(NOT p.dirty OR (? AND j.origin = ?2)) AND p.unit IN ('', ?) ORDER BY "
           "p.finished_at DESC, p.id DESC "
           "LIMIT ?",
           v1::ORIGIN_IMPORT, v1::ORIGIN_SCHEDULE, trend.series_id, finished_at, point_id, dirty,
           own.Text(), kTrendPoints);
       rows.Next();) {
    TrendPoint point{rows.Int(), rows.Real(), rows.Text(), rows.As<bool>()};
    const std::string its_meaning = MeaningOfMetric(c, result.metric(), rows.Int());
    v1::PrintedUnit printed;
    rows.Into(printed);
    point.job_id = rows.Int();
    if (metrics::ClashOfUnits({result.unit(), printed}, {result.unit(), later})) break;
    later = printed;
    if (its_meaning.empty() || its_meaning == meaning) trend.points.push_back(std::move(point));
  }
  std::ranges::reverse(trend.points);
  for (Rows rows =
           c.Query("SELECT good_point_id, bad_point_id, confirmed, ratio, confirmed IS NULL "
                   "FROM findings WHERE series_id = ? ORDER BY bad_point_id",
                   trend.series_id);
       rows.Next();) {
    trend.findings.push_back(
        {rows.Int(), rows.Int(), rows.As<bool>(), rows.Real(), rows.As<bool>()});
  }
  return trend;
}

}  // namespace benchlane::db
