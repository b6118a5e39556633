#include "client/print/inquiry.h"

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "benchlane/v1/tracking.grpc.pb.h"
#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/print/follow.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {
namespace {

std::string StateOf(const v1::Inquiry& inquiry) {
  return absl::AsciiStrToLower(v1::Inquiry::Phase_Name(inquiry.phase()).substr(6));
}

Json SubjectJson(const v1::Subject& subject) {
  return {{"params", ParamsJson(subject.params())},
          {"variant", subject.variant()},
          {"metric", TextJson(subject.metric())},
          {"good", TextJson(subject.good_commit())},
          {"bad", TextJson(subject.bad_commit())},
          {"ratio", KnownNumber(subject.has_ratio(), subject.ratio())},
          {"low", KnownNumber(subject.has_low(), subject.low())},
          {"high", KnownNumber(subject.has_high(), subject.high())},
          {"reproduced", subject.reproduced()},
          {"reason", TextJson(subject.reason())}};
}

Json InquiryJson(const v1::Inquiry& inquiry) {
  Json record = {
      {"id", inquiry.id()},
      {"name", inquiry.name()},
      {"user", inquiry.user()},
      {"state", StateOf(inquiry)},
      {"summary", inquiry.summary()},
      {"culprit", TextJson(inquiry.culprit().hash())},
      {"probability", KnownNumber(inquiry.probability() > 0, inquiry.probability())},
      {"culprit_ratio", KnownNumber(inquiry.has_culprit_ratio(), inquiry.culprit_ratio())},
      {"range", nullptr}};
  if (!inquiry.candidates().empty()) {
    record["range"] = {{"first", inquiry.candidates(0).hash()},
                       {"last", inquiry.candidates().rbegin()->hash()},
                       {"commits", inquiry.candidate_count()}};
  }
  record.update(SubjectJson(inquiry.subjects().empty() ? v1::Subject() : inquiry.subjects(0)));
  record.update(
      Json{{"commits", inquiry.commits()},
           {"skipped", inquiry.skipped()},
           {"kernels", TextsJson(inquiry.kernels())},
           {"night_job", IdJson(inquiry.night_job_id())},
           {"jobs", std::vector<int64_t>(inquiry.job_ids().begin(), inquiry.job_ids().end())},
           {"created_at", TimeJson(inquiry.created_at_ms())},
           {"finished_at", TimeJson(inquiry.finished_at_ms())},
           {"subjects", Json::array()}});
  for (const v1::Subject& subject : inquiry.subjects())
    record["subjects"].push_back(SubjectJson(subject));
  return record;
}

TextTable SubjectTable(const v1::Inquiry& inquiry) {
  TextTable table{
      {"params", "variant", "metric", "good", "bad", "ratio", "95% interval", "reproduced"}};
  for (const v1::Subject& each : inquiry.subjects()) {
    table.rows.push_back(
        {FormatParams(each.params()), each.variant(), each.metric(),
         FormatCommit(each.good_commit(), false), FormatCommit(each.bad_commit(), false),
         each.has_ratio() ? absl::StrFormat("%.3f", each.ratio()) : "",
         each.has_low() ? absl::StrFormat("%.3f to %.3f", each.low(), each.high()) : "",
         each.reproduced()       ? "yes"
         : each.reason().empty() ? ""
                                 : "no: " + each.reason()});
  }
  return table;
}

TextTable CandidateTable(const v1::Inquiry& inquiry) {
  TextTable table{{inquiry.has_culprit() ? "culprit" : "candidates", "author", "subject"}};
  for (const v1::Commit& commit : inquiry.candidates()) {
    table.rows.push_back({commit.hash(), commit.author(), commit.subject()});
  }
  if (const int left_out = inquiry.candidate_count() - inquiry.candidates_size(); left_out > 0) {
    table.rows.insert(table.rows.begin() + inquiry.candidates_size() / 2,
                      {absl::StrCat("and ", left_out, " between"), "", ""});
  }
  return table;
}

// Why its latest job is not running, or "".
std::string WhyInquiryWaits(Session& session, const v1::Inquiry& inquiry) {
  if (inquiry.job_ids().empty()) return "";
  const auto cases = FetchCases(session, *inquiry.job_ids().rbegin(), /*unsuccessful=*/true);
  if (!cases.ok() || cases->empty() || cases->front().state() > v1::STATE_RUNNING) return "";
  return cases->front().reason();
}

}  // namespace

absl::StatusOr<v1::Inquiry> FetchInquiry(Session& session, int64_t id) {
  v1::ListInquiriesRequest request;
  request.set_id(id);
  ASSIGN_OR_RETURN(const auto found,
                   session.Call(&v1::TrackingService::Stub::ListInquiries, request));
  if (found.inquiries().empty()) return NotFound("there is no inquiry ", id);
  return found.inquiries(0);
}

Listing ListInquiries(const std::vector<v1::Inquiry>& inquiries) {
  Listing listing{
      .example = InquiryJson({}),
      .table = {{"id", "name", "started", "night", "state", "metric", "ratio", "culprit"}}};
  for (const v1::Inquiry& each : inquiries) {
    const v1::Subject& first = each.subjects(0);
    listing.records.push_back(InquiryJson(each));
    listing.table.rows.push_back(
        {absl::StrCat(each.id()), each.name(), FormatTime(each.created_at_ms()),
         each.night_job_id() == 0 ? "" : absl::StrCat("job ", each.night_job_id()), StateOf(each),
         first.metric(), first.has_ratio() ? absl::StrFormat("%.3f", first.ratio()) : "",
         FormatCommit(each.culprit().hash(), false)});
  }
  return listing;
}

std::string RenderInquiry(const v1::Inquiry& inquiry, Format format) {
  if (format == Format::kJson) return RenderJson(InquiryJson(inquiry));
  if (format == Format::kCsv) return Render(ListInquiries({inquiry}), format);
  std::string text =
      RenderLine(absl::StrCat("inquiry ", inquiry.id(), " (", inquiry.name(), "), ",
                              StateOf(inquiry), ", after ", Count(inquiry.job_ids_size(), "job"),
                              inquiry.skipped() == 0
                                  ? ""
                                  : "; skipped " + Count(inquiry.skipped(), "broken commit")),
                 format) +
      RenderLine(inquiry.summary(), format) + "\n" + RenderTable(SubjectTable(inquiry), format);
  if (!inquiry.candidates().empty())
    absl::StrAppend(&text, "\n", RenderTable(CandidateTable(inquiry), format));
  if (!inquiry.kernels().empty())
    absl::StrAppend(&text, "\n", RenderLine("in the profile:", format));
  for (const std::string& kernel : inquiry.kernels()) text += RenderLine(kernel, format);
  return text;
}

absl::StatusOr<int> FollowInquiry(Session& session, int64_t id, Format format) {
  DetachOnInterrupt(absl::StrCat("detached; it goes on. `benchlane inquiries ", id,
                                 " --wait` follows it again, and `--cancel` ends it"));
  session.NeverGiveUp();
  std::string step_said;
  std::string wait_said;
  for (int polls = 1;; ++polls, absl::SleepFor(absl::Milliseconds(200))) {
    ASSIGN_OR_RETURN(const v1::Inquiry inquiry, FetchInquiry(session, id));
    if (inquiry.finished_at_ms() != 0) {
      signal(SIGINT, SIG_DFL);
      RETURN_IF_ERROR(Print(RenderInquiry(inquiry, format)));
      const bool shown = inquiry.phase() >= v1::Inquiry::PHASE_CONFIRMED &&
                         inquiry.phase() <= v1::Inquiry::PHASE_NARROWED;
      return shown ? 0 : 1;
    }
    if (std::exchange(step_said, inquiry.summary()) != inquiry.summary()) Say(inquiry.summary());
    if (polls % 10 != 0) continue;
    const std::string why = WhyInquiryWaits(session, inquiry);
    if (std::exchange(wait_said, why) != why && !why.empty()) Say("waiting: ", why);
  }
}

}  // namespace benchlane::client
