#include "lib/trace/run_profiles.h"

#include <algorithm>
#include <set>
#include <span>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/candidates.h"
#include "lib/trace/limits.h"
#include "lib/trace/profile.h"
#include "lib/trace/read.h"

namespace benchlane::trace {
namespace {

// Adds the mean of `values`, if each of `expected` has given one: a mean over some of the ranks
// would move a series although nothing had changed.
void AddMean(const std::string& name, const std::string& unit, v1::Better better,
             std::vector<double> values, size_t expected, RunProfiles& traces) {
  if (values.empty() || values.size() != expected) return;
  double sum = 0;
  for (const double value : values) sum += value;
  traces.metrics.push_back({.name = "profile_" + name,
                            .value = sum / static_cast<double>(expected),
                            .steps = std::move(values),
                            .unit = unit,
                            .better = better});
}

void AddProfileMetrics(RunProfiles& traces) {
  std::vector<const v1::Timeline*> timelines;
  std::vector<double> memory, occupancy, host;
  const bool kernels = std::ranges::any_of(traces.profiles, HasKernels, &v1::Profile::all);
  for (const v1::Profile& profile : traces.profiles) {
    if (!profile.has_all()) host.push_back(static_cast<double>(OperatorTime(profile)) / 1e6);
    for (const v1::Timeline* timeline : WorkingTimelines(profile, kernels)) {
      timelines.push_back(timeline);
      if (RecordsCopies(profile))
        memory.push_back(static_cast<double>(timeline->memory_ns()) / 1e6);
      if (timeline->has_occupancy_pct()) occupancy.push_back(timeline->occupancy_pct());
    }
  }
  using Getter = int64_t (v1::Timeline::*)() const;
  static constexpr std::pair<const char*, Getter> kTimes[] = {
      {"total", &v1::Timeline::total_ns},
      {"busy", &v1::Timeline::busy_ns},
      {"idle", &v1::Timeline::idle_ns},
      {"compute", &v1::Timeline::compute_ns},
      {"communication", &v1::Timeline::communication_ns},
      {"exposed_communication", &v1::Timeline::exposed_communication_ns}};
  // What kind of work a whole graph holds is not known.
  const bool has_kinds = std::ranges::none_of(traces.profiles, HasWholeGraphs);
  if (!has_kinds) memory.clear();
  for (const auto& [name, getter] : std::span(kTimes).first(has_kinds ? std::size(kTimes) : 3)) {
    std::vector<double> values;
    values.reserve(timelines.size());
    for (const v1::Timeline* timeline : timelines) {
      values.push_back(static_cast<double>((timeline->*getter)()) / 1e6);
    }
    AddMean(name, "ms", v1::BETTER_LOWER, values, timelines.size(), traces);
  }
  AddMean("memory", "ms", v1::BETTER_LOWER, memory, timelines.size(), traces);
  AddMean("occupancy", "%", v1::BETTER_UNSPECIFIED, occupancy, timelines.size(), traces);
  AddMean("operators", "ms", v1::BETTER_LOWER, host, traces.profiles.size(), traces);
}

// About a file that would have been read had it come back. Empty if there is none.
std::string MissingTrace(std::vector<std::string> names, const std::vector<std::string>& left_out) {
  if (left_out.empty()) return "";
  names.insert(names.end(), left_out.begin(), left_out.end());
  const std::set<std::string> missing(left_out.begin(), left_out.end());
  for (const Candidate& candidate : FindCandidates(names).files) {
    const std::string& name = names[candidate.index];
    if (missing.contains(name)) return Shorten(name, 200) + ": it could not be brought back";
  }
  return "";
}

void LimitNotes(std::vector<std::string>& notes) {
  if (notes.size() > kMaxReturnedNotes) {
    const size_t dropped = notes.size() - kMaxReturnedNotes;
    notes.resize(kMaxReturnedNotes);
    notes.push_back(absl::StrCat("and ", Count(dropped, "more note"), " on traces"));
  }
  for (std::string& note : notes) note = Printable(Shorten(note, 500));
}

}  // namespace

absl::StatusOr<RunProfiles> ReadRunProfiles(const std::vector<metrics::ReturnedFile>& files,
                                            const std::vector<std::string>& left_out,
                                            bool give_metrics, const ReadOptions& options) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const metrics::ReturnedFile& file : files) names.push_back(file.name);
  Candidates candidates = FindCandidates(names);
  RunProfiles traces{.notes = std::move(candidates.notes)};
  const size_t bytes_each = std::min(
      kMaxReturnedProfileBytes,
      kMaxReturnedBytes / std::clamp<size_t>(candidates.files.size(), 1, kMaxReturnedTraces));
  // Why the run's figures are not whole.
  std::string flaw, unread = MissingTrace(names, left_out);
  int64_t bytes_left = kMaxTraceBytes;
  for (const Candidate& candidate : candidates.files) {
    const std::string name = Shorten(names[candidate.index], 200);
    absl::StatusOr<v1::Profile> profile =
        ReadTrace(files[candidate.index].bytes, options, bytes_left);
    if (absl::IsDataLoss(profile.status())) return Annotate(profile.status(), name);
    if (!candidate.expected && IsOtherJson(profile)) continue;
    if (!profile.ok()) {
      unread = absl::StrCat(name, ": ", profile.status().message());
      continue;
    }
    if (traces.profiles.size() == kMaxReturnedTraces) {
      unread = absl::StrCat("the limit is ", kMaxReturnedTraces);
      break;
    }
    profile->set_file(names[candidate.index]);
    if (candidate.rank && !profile->has_rank()) profile->set_rank(*candidate.rank);
    TrimProfile(bytes_each, *profile);
    for (const std::string& warning : profile->warnings()) {
      traces.notes.push_back(absl::StrCat(name, ": ", warning));
    }
    if (const auto why = WhyNotComparable(*profile)) flaw = absl::StrCat(name, ": ", *why);
    traces.profiles.push_back(*std::move(profile));
  }
  traces.has_unread = !unread.empty();
  if (traces.has_unread) flaw = "not every trace could be read: " + unread;
  if (!give_metrics) {
    if (!flaw.empty()) traces.notes.insert(traces.notes.begin(), flaw);
  } else if (!flaw.empty()) {
    traces.notes.insert(traces.notes.begin(), "no profile metric was recorded: " + flaw);
  } else if (traces.profiles.empty()) {
    traces.notes.insert(traces.notes.begin(),
                        "the run left no trace; write it under $BENCHLANE_OUT as *.json, "
                        "*.json.gz, *.json.zst or *.sqlite, or name it in `collect`");
  } else {
    AddProfileMetrics(traces);
  }
  LimitNotes(traces.notes);
  return traces;
}

}  // namespace benchlane::trace
