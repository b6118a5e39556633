#include "server/alerts/messages.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/labels.h"

namespace benchlane::server {
namespace {

using AlertJson = nlohmann::ordered_json;

constexpr int kMostInText = 20;

std::string ShortHash(const std::string& hash) { return hash.substr(0, 8); }

std::string NameCommit(const v1::Commit& commit) {
  return absl::StrCat(ShortHash(commit.hash()), " (", commit.author(), ": ", commit.subject(), ")");
}

std::string NameRange(const stats::Move& move, const disk::InquiryRecord& record) {
  const std::string last = ShortHash(record.commits(move.candidate).hash());
  if (move.candidate == move.baseline + 1) return NameCommit(record.commits(move.candidate));
  return absl::StrCat("one of the ", move.candidate - move.baseline, " commits from ",
                      ShortHash(record.commits(move.baseline + 1).hash()), " to ", last);
}

// Slack reads <...> as a mention or a link, and the rest as markup unless told not to.
std::string AlertBody(const std::string& kind, const std::vector<std::string>& lines,
                      const AlertJson& facts) {
  AlertJson body = {{"text", absl::StrJoin(lines, "\n",
                                           [](std::string* out, const std::string& line) {
                                             *out += absl::StrReplaceAll(
                                                 Printable(line),
                                                 {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
                                           })},
                    {"mrkdwn", false},
                    {"kind", kind}};
  body.update(facts);
  return body.dump(-1, ' ', false, AlertJson::error_handler_t::replace);
}

AlertJson SubjectFacts(const v1::Subject& subject) {
  const auto text = [](const std::string& value) {
    return value.empty() ? AlertJson() : AlertJson(value);
  };
  AlertJson params = AlertJson::object();
  for (const v1::Param& param : subject.params()) params[param.name()] = param.value();
  return {{"metric", subject.metric()},
          {"params", params},
          {"variant", subject.variant()},
          {"ratio", subject.ratio()},
          {"low", subject.has_low() ? AlertJson(subject.low()) : AlertJson()},
          {"high", subject.has_high() ? AlertJson(subject.high()) : AlertJson()},
          {"good", text(subject.good_commit())},
          {"bad", text(subject.bad_commit())},
          {"since", text(subject.since())},
          {"gradual", subject.gradual()},
          {"marks", std::vector(subject.marks().begin(), subject.marks().end())}};
}

}  // namespace

std::string DescribeSubject(const v1::Subject& subject) {
  std::vector<std::string> labels;
  for (const v1::Param& param : subject.params()) {
    labels.push_back(absl::StrCat(
        param.name(), "=", Shorten(param.value(), param.name() == metrics::kBenchmark ? 160 : 40)));
  }
  if (!subject.variant().empty()) labels.push_back(subject.variant());
  const std::string ratio =
      absl::StrFormat("%.3f", subject.ratio()) +
      (subject.has_low() ? absl::StrFormat(" (%.3f to %.3f)", subject.low(), subject.high()) : "");
  const std::string what =
      subject.metric() +
      (labels.empty() ? "" : " [" + Shorten(absl::StrJoin(labels, " "), 200) + "]");
  if (std::isinf(subject.ratio())) {
    return subject.bad_commit().empty()
               ? what + " has risen from 0"
               : absl::StrCat(what, " has risen from 0 at ", ShortHash(subject.good_commit()),
                              " to more at ", ShortHash(subject.bad_commit()));
  }
  const bool paired = !subject.bad_commit().empty();
  const std::string measured =
      paired ? absl::StrCat(" at ", ShortHash(subject.bad_commit()), " is ", ratio,
                            " times that at ", ShortHash(subject.good_commit()))
             : absl::StrCat(" is ", ratio, " times its earlier level");
  if (subject.since().empty() || !subject.reproduced()) return what + measured;
  const bool timed =
      metrics::NatureOf(subject.metric(), subject.unit()) == metrics::Nature::kTimeOrRate;
  return absl::StrFormat("%.1f%% %s %s%s: %s%s", 100 * std::abs(subject.ratio() - 1),
                         timed ? "slower" : "worse", subject.since(),
                         !subject.gradual() ? ""
                         : paired           ? ", in no single commit"
                                            : ", in no single night",
                         what, measured);
}

std::string DescribeMove(const stats::Move& move, const disk::InquiryRecord& record) {
  using Move = stats::Move;
  const std::string range = NameRange(move, record);
  const std::string sure = absl::StrFormat("probability %.1f%%", 100 * move.probability);
  const std::string ratio = absl::StrFormat("%.3f", move.ratio);
  switch (move.kind) {
    case Move::kProbe:
      return absl::StrCat("measuring ", ShortHash(record.commits(move.candidate).hash()),
                          ", commit ", move.candidate, " of ", record.inquiry().commits());
    case Move::kCheck:
      return absl::StrCat("checking ", range, " against ",
                          ShortHash(record.commits(move.baseline).hash()));
    case Move::kFound:
      return move.candidate == move.baseline + 1
                 ? absl::StrCat("the culprit is ", range, ", with ", sure,
                                std::isinf(move.ratio)
                                    ? "; the commit before it gives 0"
                                    : "; it is " + ratio + " times the commit before it")
                 : absl::StrCat("the culprit is ", range, ", with ", sure,
                                "; all but the last of them fail to build or run");
    case Move::kSpread:
      return absl::StrCat("the culprit is ", range, ", with ", sure,
                          "; the search could not narrow that");
    case Move::kPartial:
      return absl::StrCat(
          range, " is a step of ", ratio,
          ", which alone does not explain that; search before it and after it for the rest");
    case Move::kNoStep:
      break;
  }
  return absl::StrCat("none of the ", record.inquiry().commits(),
                      " commits makes a step of that size; it may have crept in over many");
}

std::string AlertOfInquiry(const v1::Inquiry& inquiry) {
  std::vector<std::string> lines = {
      absl::StrCat(inquiry.name(), " got worse: ", inquiry.summary())};
  if (const auto& marks = inquiry.subjects(0).marks(); !marks.empty()) {
    lines.push_back("Between those nights this changed too: " + absl::StrJoin(marks, "; "));
  }
  AlertJson others = AlertJson::array();
  for (int i = 1; i < inquiry.subjects_size() && inquiry.subjects(i).reproduced(); ++i) {
    if (i <= kMostInText) lines.push_back("Also " + DescribeSubject(inquiry.subjects(i)));
    others.push_back(SubjectFacts(inquiry.subjects(i)));
  }
  if (others.size() > kMostInText)
    lines.push_back(absl::StrCat("And ", others.size() - kMostInText, " more"));
  if (!inquiry.kernels().empty()) lines.emplace_back("In the profile:");
  for (const std::string& kernel : inquiry.kernels()) lines.push_back("  " + kernel);
  lines.push_back(absl::StrCat("More: benchlane inquiries ", inquiry.id()));

  AlertJson facts = {
      {"name", inquiry.name()}, {"inquiry", inquiry.id()}, {"job", inquiry.night_job_id()}};
  facts.update(SubjectFacts(inquiry.subjects(0)));
  facts["culprit"] = inquiry.has_culprit() ? AlertJson(inquiry.culprit().hash()) : AlertJson();
  facts["probability"] = inquiry.probability() > 0 ? AlertJson(inquiry.probability()) : AlertJson();
  facts["kernels"] = std::vector<std::string>(inquiry.kernels().begin(), inquiry.kernels().end());
  facts["others"] = others;
  return AlertBody("regression", lines, facts);
}

std::string AlertOfFailure(const v1::Job& job, const std::string& reason) {
  return AlertBody("failure",
                   {absl::StrCat(job.name(), " failed in ", job.cases_failed(), " of ",
                                 Count(job.cases(), "case"), ": ", reason),
                    absl::StrCat("More: benchlane status ", job.id())},
                   {{"name", job.name()}, {"job", job.id()}});
}

std::string AlertOfFailedBenchmarks(const v1::Job& job, const std::vector<v1::Result>& results) {
  std::vector<std::string> lines = {absl::StrCat(
      job.name(), " has ", Count(std::ssize(results), "benchmark"), " that newly failed")};
  for (int i = 0; i < std::min<int64_t>(std::ssize(results), kMostInText); ++i) {
    const std::string name = metrics::NameOf(metrics::LabelsOf(results[i].labels()));
    lines.push_back(absl::StrCat(name.empty() ? "it" : name, " ",
                                 metrics::MishapAmong(results[i].doubts())->text()));
  }
  lines.push_back(absl::StrCat("More: benchlane results ", job.id()));
  return AlertBody("failure", lines, {{"name", job.name()}, {"job", job.id()}});
}

std::string AlertOfFailedInquiry(const v1::Inquiry& inquiry) {
  return AlertBody(
      "failure",
      {absl::StrCat(inquiry.name(),
                    " had a suspect night that could not be checked: ", inquiry.summary()),
       absl::StrCat("More: benchlane inquiries ", inquiry.id())},
      {{"name", inquiry.name()}, {"inquiry", inquiry.id()}, {"job", inquiry.night_job_id()}});
}

std::string AlertOfTest(const std::string& user) {
  return AlertBody("test", {"benchlane can reach this webhook; " + user + " asked for this test."},
                   AlertJson::object());
}

}  // namespace benchlane::server
