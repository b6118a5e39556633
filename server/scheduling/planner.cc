#include "server/scheduling/planner.h"

#include <algorithm>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/verdict/extension.h"
#include "lib/verdict/stopping.h"
#include "server/scheduling/budget.h"
#include "server/scheduling/filtering.h"
#include "server/scheduling/summary.h"

namespace benchlane::server {
namespace {

constexpr int kBlocksALook = 40;

db::CaseEnd FailureOf(const v1::CaseSpec& spec, const FinishedRun& run) {
  std::string which;
  if (run.slot.kind == v1::RUN_KIND_PREPARE) {
    const v1::Stage& stage = spec.variants(run.slot.variant).prepare(run.slot.repeat);
    which = absl::StrCat("prepare stage ", Quoted(stage.name()), ": ");
  } else if (run.slot.kind == v1::RUN_KIND_WARMUP) {
    which = "warm-up: ";
  } else if (run.slot.kind == v1::RUN_KIND_PROFILE) {
    which = "profile: ";
  } else if (spec.has_auto_repeat()) {
    which = absl::StrCat("run ", run.slot.repeat + 1, ": ");
  } else if (spec.repeat() > 1) {
    which = absl::StrCat("run ", run.slot.repeat + 1, " of ", spec.repeat(), ": ");
  }
  if (spec.variants_size() > 1) {
    which = absl::StrCat("variant ", spec.variants(run.slot.variant).name(), ", ",
                         which.empty() ? "run 1: " : which);
  }
  return {v1::STATE_FAILED, which + run.reason, run.run_id};
}

std::vector<int> OrderOfBlock(const std::string& seed, int round, int variants) {
  std::map<std::string, int> by_lot;
  for (int variant = 0; variant < variants; ++variant) {
    by_lot[Sha256Hex(absl::StrCat(seed, " ", round, " ", variant))] = variant;
  }
  std::vector<int> order;
  order.reserve(variants);
  for (const auto& [lot, variant] : by_lot) order.push_back(variant);
  return order;
}

bool IsProfileRun(const FinishedRun& run) { return run.slot.kind == v1::RUN_KIND_PROFILE; }

// Whether `repeat: auto` may stop after these runs, which all succeeded. It does so only between
// blocks.
bool HasEnoughRuns(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
                   Sequence& sequence) {
  const int done = static_cast<int>(runs.size()), variants = spec.variants_size();
  if (!spec.has_auto_repeat() || done % variants != 0 ||
      done / variants - spec.warmup() < spec.auto_repeat().min()) {
    return false;
  }
  const Budget budget = BudgetAfter(spec, runs);
  // Each look reads all the runs, so a long case has one only when it has grown by a share.
  if (const int blocks = done / variants;
      budget.blocks_left > 0 && blocks % (1 + blocks / kBlocksALook) != 0)
    return false;
  std::vector<v1::Result> results = SummariseCase(spec, runs);
  if (!sequence.earlier.empty()) {
    const std::vector<v1::Result> own = std::exchange(results, sequence.earlier);
    verdict::JoinPairs(own, results);
  }
  const verdict::Standing standing = verdict::WeighStanding(spec, results, budget.blocks_left);
  sequence.runs_planned =
      done + (std::max(budget.blocks_left, 1) + spec.profile_repeat()) * variants;
  sequence.benchmarks = ChooseBenchmarks(spec, runs, standing.undecided);
  sequence.interim = standing.interim;
  if (sequence.interim) {
    sequence.interim->set_spent_ms(absl::ToInt64Milliseconds(budget.spent));
    if (budget.whole != absl::InfiniteDuration())
      sequence.interim->set_budget_ms(absl::ToInt64Milliseconds(budget.whole));
  }
  return standing.has_enough;
}

// An inquiry names its benchmarks, and an extension is for those that are undecided.
std::set<std::string> WantedAtFirst(const v1::CaseSpec& spec, const Sequence& sequence) {
  if (!sequence.earlier.empty() && !spec.formats().empty())
    return verdict::WeighStanding(spec, sequence.earlier, spec::kMaxRepeat).undecided;
  return {spec.compare().benchmarks().begin(), spec.compare().benchmarks().end()};
}

// Of a block that ran at once, any run may be the one that failed.
std::optional<db::CaseEnd> FailureAmong(const v1::CaseSpec& spec,
                                        const std::vector<FinishedRun>& runs) {
  const auto latest = std::span(runs).last(std::min<size_t>(runs.size(), spec.variants_size()));
  for (const FinishedRun& run : latest) {
    if (run.state != v1::STATE_SUCCEEDED) return FailureOf(spec, run);
  }
  for (const FinishedRun& run : latest) {
    if (const std::string why = WhyUnitsDiffer(runs, run); !why.empty())
      return db::CaseEnd{v1::STATE_FAILED, why};
  }
  return std::nullopt;
}

}  // namespace

int FirstStage(const v1::CaseSpec& spec) {
  if (spec.from_stage().empty()) return 0;
  const auto& stages = spec.variants(0).prepare();
  return static_cast<int>(std::ranges::find(stages, spec.from_stage(), &v1::Stage::name) -
                          stages.begin());
}

Plan PlanNext(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
              const std::vector<WorkspaceState>& workspaces, const std::string& seed,
              Sequence* sequence) {
  if (std::optional<db::CaseEnd> failure = FailureAmong(spec, runs)) return *std::move(failure);
  Sequence unheeded;
  if (sequence == nullptr) sequence = &unheeded;
  // The runs of a block get the same, and so do blocks between two looks.
  sequence->benchmarks = runs.empty() ? ChooseBenchmarks(spec, runs, WantedAtFirst(spec, *sequence))
                                      : runs.back().benchmarks;
  if (HasFilterFailed(runs) && runs.size() % spec.variants_size() == 0)
    sequence->benchmarks.Clear();
  const int done = static_cast<int>(runs.size());
  const int variants = spec.variants_size();
  const int profiled = static_cast<int>(std::ranges::count_if(runs, IsProfileRun));
  const bool measured = profiled > 0 || done >= (spec.warmup() + spec.repeat()) * variants ||
                        HasEnoughRuns(spec, runs, *sequence);
  if (measured && profiled >= spec.profile_repeat() * variants) {
    return db::CaseEnd{v1::STATE_SUCCEEDED};
  }
  for (int variant = 0; variant < variants && done == 0; ++variant) {
    const WorkspaceState& workspace = workspaces[variant];
    if (workspace.failed) return FailureOf(spec, *workspace.failed);
    if (workspace.busy) return WaitForWorkspace{};
    if (workspace.stages_done < FirstStage(spec)) {
      return db::CaseEnd{v1::STATE_FAILED,
                         absl::StrCat("cannot resume at ", Quoted(spec.from_stage()),
                                      ": what the earlier stages left is gone or out of date; "
                                      "retry without --from")};
    }
    if (workspace.stages_done < spec.variants(variant).prepare_size()) {
      return db::RunSlot{v1::RUN_KIND_PREPARE, variant, workspace.stages_done};
    }
  }
  if (measured) return db::RunSlot{v1::RUN_KIND_PROFILE, profiled % variants, profiled / variants};
  const int round = done / variants;
  const int variant = OrderOfBlock(seed, round, variants)[done % variants];
  if (round < spec.warmup()) return db::RunSlot{v1::RUN_KIND_WARMUP, variant, round};
  return db::RunSlot{v1::RUN_KIND_MEASURE, variant, round - spec.warmup()};
}

int RunsPlanned(const v1::CaseSpec& spec) {
  const int repeat = spec.auto_repeat().budget_ms() > 0 ? spec.auto_repeat().min() : spec.repeat();
  return (spec.warmup() + repeat + spec.profile_repeat()) * spec.variants_size();
}

}  // namespace benchlane::server
