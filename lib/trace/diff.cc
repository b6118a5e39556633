#include "lib/trace/diff.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/names.h"
#include "lib/trace/profile.h"

namespace benchlane::trace {
namespace {

using Profiles = std::vector<const v1::Profile*>;
using KernelKey = std::pair<std::string, v1::KernelTime::Kind>;

// The sums over one side.
struct SideSums {
  struct Sum {
    double ns = 0, count = 0;
  };
  // What to divide them by.
  double units = 0;
  std::map<KernelKey, Sum> kernels;
  std::map<std::string, double> figures;
  // Some names were counted together, so one that is not listed may still be there.
  bool pooled = false;
  std::set<std::string> models;
  std::set<int> ranks;
  std::set<size_t> device_counts;
  std::set<int64_t> step_counts;

  void Add(const v1::KernelTime& time) {
    if (time.name() == kOtherNames) {
      pooled = true;
      return;
    }
    Sum& sum = kernels[{StableName(time.name()), time.kind()}];
    sum.ns += static_cast<double>(time.total_ns());
    sum.count += static_cast<double>(time.count());
  }
};

SideSums SumSide(const Profiles& profiles, bool per_step, bool with_copies) {
  SideSums side;
  const bool kernels = std::ranges::any_of(profiles, HasKernels, &v1::Profile::all);
  for (const v1::Profile* profile : profiles) {
    const std::vector<const v1::Timeline*> timelines = WorkingTimelines(*profile, kernels);
    if (profile->has_all() && timelines.empty()) continue;
    side.units += std::max<double>(1, timelines.size()) * (per_step ? profile->steps() : 1);
    side.device_counts.insert(timelines.size());
    side.step_counts.insert(profile->steps());
    if (profile->has_rank()) side.ranks.insert(profile->rank());
    for (const v1::KernelTime& time : profile->operators()) side.Add(time);
    side.figures["operators"] += static_cast<double>(OperatorTime(*profile));
    for (const v1::Timeline* timeline : timelines) {
      for (const v1::KernelTime& time : timeline->kernels()) {
        if (with_copies || time.kind() != v1::KernelTime::KIND_MEMORY) side.Add(time);
      }
      side.pooled |= timeline->other_kernels() > 0;
      if (!timeline->model().empty()) side.models.insert(timeline->model());
      side.figures["total"] += static_cast<double>(timeline->total_ns());
      side.figures["compute"] += static_cast<double>(timeline->compute_ns());
      side.figures["exposed communication"] +=
          static_cast<double>(timeline->exposed_communication_ns());
      side.figures["exposed memory"] += static_cast<double>(timeline->exposed_memory_ns());
      side.figures["idle"] += static_cast<double>(timeline->idle_ns());
    }
  }
  return side;
}

// Lists as communication what the other side has only as that, so that each kernel meets itself.
// Gives the name of one such kernel, if there is any.
std::optional<std::string> AdoptCollectives(const SideSums& other, SideSums& side) {
  std::optional<std::string> adopted;
  for (const auto& [key, sum] : other.kernels) {
    const KernelKey as_compute = {key.first, v1::KernelTime::KIND_COMPUTE};
    if (key.second != v1::KernelTime::KIND_COMMUNICATION || other.kernels.contains(as_compute) ||
        side.kernels.contains(key) || !side.kernels.contains(as_compute)) {
      continue;
    }
    side.kernels[key] = side.kernels.extract(as_compute).mapped();
    adopted = key.first;
  }
  return adopted;
}

std::vector<KernelChange> KernelChanges(const SideSums& before, const SideSums& after) {
  std::map<KernelKey, KernelChange> changes;
  for (const auto& [key, sum] : before.kernels) {
    changes[key].before_ns = sum.ns / before.units;
    changes[key].before_count = sum.count / before.units;
  }
  for (const auto& [key, sum] : after.kernels) {
    changes[key].after_ns = sum.ns / after.units;
    changes[key].after_count = sum.count / after.units;
  }
  std::vector<KernelChange> ranked;
  for (auto& [key, change] : changes) {
    std::tie(change.name, change.kind) = key;
    const bool is_new = !before.kernels.contains(key), is_gone = !after.kernels.contains(key);
    // Its time on the other side is unknown.
    if ((is_new && before.pooled) || (is_gone && after.pooled)) continue;
    if (is_new) change.presence = KernelChange::Presence::kNew;
    if (is_gone) change.presence = KernelChange::Presence::kGone;
    ranked.push_back(std::move(change));
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const KernelChange& change) { return std::abs(change.added_ns()); });
  return ranked;
}

template <typename Value>
void CautionIfDifferent(const char* what, const std::set<Value>& before,
                        const std::set<Value>& after, Diff& diff) {
  if (before.empty() || after.empty() || before == after) return;
  diff.cautions.push_back(
      absl::StrCat("the ", what, " differ: ", Shorten(absl::StrJoin(before, ", "), 80),
                   " before, and ", Shorten(absl::StrJoin(after, ", "), 80), " after"));
}

}  // namespace

absl::StatusOr<Diff> DiffProfiles(const Profiles& before, const Profiles& after) {
  CHECK(!before.empty() && !after.empty());
  Profiles both = before;
  both.insert(both.end(), after.begin(), after.end());
  const auto unmarked = std::ranges::find(both, 0, &v1::Profile::steps);
  Diff diff{.per_step = unmarked == both.end(), .of_operators = !both[0]->has_all()};
  bool with_copies = true;
  for (const v1::Profile* profile : both) {
    if (const auto why = WhyNotComparable(*profile)) return Invalid(profile->file(), ": ", *why);
    if (profile->has_all() == diff.of_operators) {
      return Invalid("only one of ", both[0]->file(), " and ", profile->file(), " has device work");
    }
    // One trace without marks is taken for one step; against several it could be any number.
    if (profile->steps() > 1 && !diff.per_step) {
      return Invalid(profile->file(), " covers ", profile->steps(), " steps but ",
                     (*unmarked)->file(),
                     " marks none; call the profiler's step() in both or in neither");
    }
    with_copies &= RecordsCopies(*profile);
  }

  SideSums first = SumSide(before, diff.per_step, with_copies);
  SideSums second = SumSide(after, diff.per_step, with_copies);
  std::vector<std::string> figures = {"total", "compute", "exposed communication", "exposed memory",
                                      "idle"};
  if (diff.of_operators) figures = {"operators"};
  if (!with_copies) {
    figures = {"compute", "exposed communication"};
    diff.cautions.emplace_back(
        "a kernel table lists no copies, so they and idle time are left out");
  }
  // A trace has one gap fewer than it has steps, so its idle time for a step grows with their
  // count.
  if (diff.per_step && first.step_counts != second.step_counts &&
      first.figures["idle"] + second.figures["idle"] > 0 && std::erase(figures, "idle") > 0) {
    std::erase(figures, "total");
    diff.cautions.emplace_back(
        "the traces cover different numbers of steps, so the total and idle time are left out");
  }
  if (std::ranges::any_of(both, [](const v1::Profile* each) { return HasWholeGraphs(*each); })) {
    std::erase_if(figures,
                  [](const std::string& name) { return name != "total" && name != "idle"; });
    diff.cautions.emplace_back(
        "the kernels in CUDA graphs were not recorded, so the kinds of work are left out");
  }
  // The sides may have been read with different patterns, or by different releases.
  std::optional<std::string> two_kinds = AdoptCollectives(first, second);
  if (auto name = AdoptCollectives(second, first)) two_kinds = std::move(name);
  if (two_kinds) {
    std::erase(figures, "compute");
    std::erase(figures, "exposed communication");
    diff.cautions.push_back(absl::StrCat(
        ReadableName(*two_kinds),
        " counts as communication on one side only, so compute and communication are left out"));
  }
  diff.kernels = KernelChanges(first, second);
  for (const std::string& name : figures) {
    diff.figures.push_back(
        {name, first.figures[name] / first.units, second.figures[name] / second.units});
  }
  if (!diff.per_step) {
    diff.cautions.emplace_back(
        "steps are not marked, so this holds only if every trace covers the same work");
  }
  if (first.pooled || second.pooled) {
    diff.cautions.emplace_back("names that a trace had too many of to keep apart are left out");
  }
  CautionIfDifferent("devices", first.models, second.models, diff);
  CautionIfDifferent("numbers of devices in a trace", first.device_counts, second.device_counts,
                     diff);
  CautionIfDifferent("ranks", first.ranks, second.ranks, diff);
  return diff;
}

}  // namespace benchlane::trace
