#include "server/core/planner.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "lib/analysis/summary.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "server/core/stopping.h"

namespace benchlane::server {
namespace {

db::CaseEnd FailureOf(const v1::CaseSpec& spec, const FinishedRun& run) {
  std::string which;
  if (run.slot.kind == v1::RUN_KIND_PREPARE) {
    const v1::Stage& stage = spec.variants(run.slot.variant).prepare(run.slot.repeat);
    which = absl::StrCat("prepare stage ", Quoted(stage.name()), ": ");
  } else if (run.slot.kind == v1::RUN_KIND_WARMUP) {
    which = "warm-up: ";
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

void SummariseVariant(const std::string& variant, const std::vector<const FinishedRun*>& runs,
                      std::vector<v1::Result>& results) {
  std::vector<const analysis::MetricValue*> in_order;
  absl::flat_hash_map<absl::string_view, std::vector<double>> values;
  bool dirty = false;
  for (const FinishedRun* run : runs) {
    // A workdir can change under a case, and then no one commit describes its result.
    dirty |= run->source.dirty() || run->source.commit() != runs.back()->source.commit();
    for (const analysis::MetricValue& metric : run->metrics) {
      if (values[metric.name].empty()) in_order.push_back(&metric);
      values[metric.name].push_back(metric.value);
    }
  }
  for (const analysis::MetricValue* metric : in_order) {
    const analysis::Summary summary = analysis::Summarise(values[metric->name], metric->across);
    v1::Result& result = results.emplace_back();
    result.set_variant(variant);
    result.set_metric(metric->name);
    result.set_value(summary.value);
    result.set_n(values[metric->name].size());
    result.set_min(summary.min);
    result.set_max(summary.max);
    if (summary.stddev) result.set_stddev(*summary.stddev);
    result.set_unit(metric->unit);
    result.set_better(metric->better);
    result.set_commit(runs.back()->source.commit());
    result.set_dirty(dirty);
  }
}

}  // namespace

Plan PlanNext(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
              const std::vector<WorkspaceState>& workspaces, const std::string& seed) {
  if (!runs.empty() && runs.back().state != v1::STATE_SUCCEEDED) {
    return FailureOf(spec, runs.back());
  }
  const int done = static_cast<int>(runs.size());
  if (done >= RunsPlanned(spec) || HasEnoughRuns(spec, runs))
    return db::CaseEnd{v1::STATE_SUCCEEDED};

  const int variants = spec.variants_size();
  for (int variant = 0; variant < variants && done == 0; ++variant) {
    const WorkspaceState& workspace = workspaces[variant];
    if (workspace.failed) return FailureOf(spec, *workspace.failed);
    if (workspace.busy) return WaitForWorkspace{};
    if (workspace.stages_done < spec.variants(variant).prepare_size()) {
      return db::RunSlot{v1::RUN_KIND_PREPARE, variant, workspace.stages_done};
    }
  }
  const int round = done / variants;
  const int variant = OrderOfBlock(seed, round, variants)[done % variants];
  if (round < spec.warmup()) return db::RunSlot{v1::RUN_KIND_WARMUP, variant, round};
  return db::RunSlot{v1::RUN_KIND_MEASURE, variant, round - spec.warmup()};
}

int RunsPlanned(const v1::CaseSpec& spec) {
  return (spec.warmup() + spec.repeat()) * spec.variants_size();
}

std::vector<v1::Result> SummariseCase(const v1::CaseSpec& spec,
                                      const std::vector<FinishedRun>& runs) {
  std::vector<v1::Result> results;
  for (int variant = 0; variant < spec.variants_size(); ++variant) {
    std::vector<const FinishedRun*> measured;
    for (const FinishedRun& run : runs) {
      if (run.slot.kind == v1::RUN_KIND_MEASURE && run.slot.variant == variant) {
        measured.push_back(&run);
      }
    }
    SummariseVariant(spec.variants(variant).name(), measured, results);
  }
  return results;
}

}  // namespace benchlane::server
