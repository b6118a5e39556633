#include "client/print/compare/diff_sides.h"

#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/link/console.h"
#include "client/link/verdicts.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/labels.h"
#include "client/print/profile/files.h"
#include "client/print/profile/stored.h"
#include "lib/base/tag.h"

namespace benchlane::client {
namespace {

using verdict::JobData;
using verdict::Match;

// At most one of `job` and `run` is set; with neither it is a path.
struct DiffSide {
  std::string word;
  std::string job;
  std::optional<std::string> variant;
  int64_t run = 0;

  bool is_path() const { return job.empty() && run == 0; }
};

absl::StatusOr<DiffSide> ReadDiffSide(const std::string& word) {
  const std::vector<std::string> parts = absl::StrSplit(word, absl::MaxSplits(':', 1));
  DiffSide side{word};
  if (!(IsTag(parts[0]) && PathExists(word)) && NamesJob(parts[0])) {
    side.job = parts[0];
    if (parts.size() == 2) side.variant = parts[1];
  } else if (parts[0] == "run" && parts.size() == 2) {
    if (!absl::SimpleAtoi(parts[1], &side.run) || side.run <= 0) {
      return Invalid("run: takes a run's id, not ", Quoted(parts[1]));
    }
  } else if (word != "-" && !PathExists(word)) {
    return Invalid("there is no file or folder ", Quoted(word),
                   IsTag(parts[0]) ? ", and no such tag" : "",
                   "; a side is a path, JOB, JOB:VARIANT or run:ID");
  }
  return side;
}

// With a variant named, the job has only that one, and without its name, so that it matches any.
absl::StatusOr<JobData> FetchSideJob(Session& session, const DiffSide& side) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(side.job));
  if (job.finished_at_ms() == 0) Say(SummariseJob(job));
  ASSIGN_OR_RETURN(JobData data, FetchJudgedCases(session, job));
  if (!side.variant) return data;
  std::vector<v1::Case> cases = data.cases();
  for (v1::Case& item : cases) {
    std::vector<std::string> known;
    for (const v1::VariantSpec& variant : item.spec().variants()) known.push_back(variant.name());
    if (std::ranges::count(known, *side.variant) == 0) {
      return Invalid("job ", job.id(), " has no variant ", Quoted(*side.variant),
                     DidYouMean(*side.variant, known));
    }
    item.mutable_spec()->clear_variants();
    item.mutable_spec()->add_variants();
  }
  return JobData(job, std::move(cases), {});
}

absl::StatusOr<std::vector<DiffReport>> DiffOrRefuse(Session& session,
                                                     const std::vector<Match>& matches) {
  ASSIGN_OR_RETURN(std::vector<DiffReport> reports, DiffMatches(session, matches));
  if (reports.empty()) return Invalid("a side has no profile runs; give its job a `profile` key");
  if (reports.size() < matches.size()) {
    Say("left out: ", Count(matches.size() - reports.size(), "case"),
        " that a side did not profile");
  }
  return reports;
}

absl::StatusOr<std::vector<DiffReport>> DiffTwoJobs(Session& session, const DiffSide& a,
                                                    const DiffSide& b) {
  ASSIGN_OR_RETURN(const JobData first, FetchSideJob(session, a));
  ASSIGN_OR_RETURN(const JobData second, FetchSideJob(session, b));
  if (a.variant.has_value() != b.variant.has_value() &&
      (a.variant ? second : first).job().variants() > 1) {
    return Invalid("name a variant on both sides, as JOB:VARIANT, or on neither");
  }
  ASSIGN_OR_RETURN(std::vector<Match> matches, MatchJobs(first, second));
  for (Match& match : matches) {
    if (a.variant) match.baseline_name += ", " + (match.baseline.variant = *a.variant);
    if (b.variant) match.side.variant = *b.variant;
  }
  return DiffOrRefuse(session, matches);
}

absl::StatusOr<ProfileSet> StoredSide(Session& session, const DiffSide& side) {
  if (side.run != 0) return FetchRunProfiles(session, side.run);
  ASSIGN_OR_RETURN(const JobData data, FetchSideJob(session, side));
  if (data.cases().size() != 1 || data.cases()[0].spec().variants_size() != 1) {
    return Invalid("job ", data.job().id(),
                   " has several cases or variants; set one run against the other side, as run:ID");
  }
  const v1::Case& item = data.cases()[0];
  ProfileSet set;
  RETURN_IF_ERROR(StoredProfiles(session).Add(
      verdict::DescribeSide({&item, side.variant.value_or(item.spec().variants(0).name())},
                            side.word),
      set));
  return set;
}

}  // namespace

bool NamesJob(const std::string& word) {
  if (!IsTag(word)) {
    return word == "last" || (!word.empty() && std::ranges::all_of(word, absl::ascii_isdigit));
  }
  if (PathExists(word) || Session::WouldBeNew()) return false;
  absl::StatusOr<Session> session = Session::Open();
  return !session.ok() || !absl::IsNotFound(session->FindJob(word).status());
}

absl::StatusOr<std::vector<DiffReport>> DiffSides(const std::vector<std::string>& words,
                                                  const trace::ReadOptions& reading) {
  if (words.size() > 2 || (words.size() == 1 && !NamesJob(words[0]))) {
    return Invalid(
        "profile diff takes one job with variants, or two sides: each a path, JOB, "
        "JOB:VARIANT or run:ID");
  }
  if (words.size() < 2) {
    RETURN_IF_ERROR(RefuseReadOptions(reading));
    ASSIGN_OR_RETURN(Session session, Session::Open());
    ASSIGN_OR_RETURN(const JobData data,
                     FetchSideJob(session, {.job = words.empty() ? "last" : words[0]}));
    if (data.job().variants() < 2) {
      return Invalid("job ", data.job().id(), " has no variants; name a second side");
    }
    ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
    return DiffOrRefuse(session, matches);
  }
  ASSIGN_OR_RETURN(const DiffSide a, ReadDiffSide(words[0]));
  ASSIGN_OR_RETURN(const DiffSide b, ReadDiffSide(words[1]));
  if (!a.is_path() && !b.is_path()) RETURN_IF_ERROR(RefuseReadOptions(reading));
  std::vector<ProfileSet> sets;
  for (const DiffSide* side : {&a, &b}) {
    if (side->is_path()) {
      sets.push_back(ReadProfileFiles({side->word}, reading));
      continue;
    }
    ASSIGN_OR_RETURN(Session session, Session::Open());
    if (!a.job.empty() && !b.job.empty()) return DiffTwoJobs(session, a, b);
    ASSIGN_OR_RETURN(sets.emplace_back(), StoredSide(session, *side));
  }
  return std::vector{MakeDiffReport(b.word + " against " + a.word,
                                    {{"side", ToUtf8(b.word)}, {"baseline", ToUtf8(a.word)}},
                                    sets[0], sets[1])};
}

}  // namespace benchlane::client
