#include "server/coordinator/resume.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/node.h"
#include "server/scheduling/planner.h"

namespace benchlane::server {
namespace {

absl::Status CheckStageIsKnown(const v1::CaseSpec& spec) {
  std::vector<std::string> names;
  for (const v1::Stage& stage : spec.variants(0).prepare()) names.push_back(stage.name());
  if (std::ranges::count(names, "run") == 0) names.emplace_back("run");
  if (std::ranges::count(names, spec.from_stage()) != 0) return absl::OkStatus();
  return Invalid("the job has no stage ", Quoted(spec.from_stage()),
                 spec::Suggest(spec.from_stage(), names));
}

// Within one job, agent and device model, variants with the same recipe share a workspace.
std::string RecipeOf(const v1::VariantSpec& variant) {
  v1::VariantSpec recipe;
  *recipe.mutable_prepare() = variant.prepare();
  *recipe.mutable_source() = variant.source();
  recipe.set_workdir(variant.workdir());
  return recipe.SerializeAsString();
}

// One for each variant and then node of the lane. Empty unless there are all.
std::vector<const Leftover*> LeftoversOn(const Leftovers& leftovers, const db::LaneRecord& lane,
                                         const v1::CaseSpec& spec) {
  std::vector<const Leftover*> found;
  for (const v1::VariantSpec& variant : spec.variants()) {
    const std::string recipe = RecipeOf(variant);
    for (const db::LaneNode& node : lane.nodes) {
      const auto match = std::ranges::find_if(leftovers, [&](const Leftover& left) {
        return left.use.agent_id == node.agent_id &&
               left.use.device_model == node.devices.devices(0).model() &&
               RecipeOf(left.spec.variants(left.use.variant)) == recipe;
      });
      if (match == leftovers.end()) return {};
      found.push_back(&*match);
    }
  }
  return found;
}

// Whether a case that asks for `wanted` could have run where the leftover's case did.
bool CouldShare(const Leftover& left, v1::Resources wanted) {
  const int64_t offered = std::ranges::count(left.agent.machine.inventory().devices(),
                                             left.use.device_model, &v1::Device::model);
  if (offered < wanted.devices()) return false;
  wanted.set_devices(left.spec.resources().devices());
  wanted.set_exclusive(left.spec.resources().exclusive());
  return wanted.SerializeAsString() == left.spec.resources().SerializeAsString();
}

// The case's own lane or, as for one that was cancelled while it waited, that of a case like it.
std::optional<db::LaneRecord> LaneToResume(db::Connection& db, const Leftovers& leftovers,
                                           int64_t case_id, const v1::CaseSpec& spec) {
  std::vector<int64_t> cases = {case_id};
  for (const Leftover& left : leftovers) {
    if (CouldShare(left, spec.resources())) cases.push_back(left.use.case_id);
  }
  for (const int64_t id : cases) {
    std::optional<db::LaneRecord> lane = db::LatestLane(db, id);
    if (lane && !LeftoversOn(leftovers, *lane, spec).empty()) return lane;
  }
  return std::nullopt;
}

// Empty if the stages before the case's first are done there.
std::string WhyUnfit(const Leftover& left, const v1::CaseSpec& spec) {
  const std::string agent = "agent " + left.agent.name;
  if (left.agent.removed) return agent + ", which had its workspace, was removed";
  if (left.rebuilt_by != 0) {
    return absl::StrCat("job ", left.rebuilt_by, " has since started its workspace on ", agent,
                        " over");
  }
  if (left.stages_done >= FirstStage(spec)) return "";
  const std::string stage = Quoted(spec.variants(0).prepare(left.stages_done).name());
  if (left.stages_done > 0) {
    return absl::StrCat("the stage ", stage, " has not finished on ", agent, ", so resume there");
  }
  if (!left.use.passed_first_stage)
    return absl::StrCat("the stage ", stage, " never finished on ", agent);
  return absl::StrCat("its workspace on ", agent, " was evicted, or another build took its place");
}

}  // namespace

Leftovers FindLeftovers(db::Connection& db, int64_t job_id) {
  Leftovers leftovers;
  for (const db::WorkspaceUse& use : db::ListWorkspaceUses(db, job_id)) {
    leftovers.push_back({use, db::GetAgent(db, use.agent_id).value_or(db::AgentRecord()),
                         db::GetCaseSpec(db, use.case_id),
                         db::GetStages(db, use.agent_id, use.workspace).done,
                         db::JobThatStartedOver(db, use)});
  }
  return leftovers;
}

absl::Status Resume(db::Connection& db, const Leftovers& leftovers, int64_t case_id,
                    const v1::CaseSpec& spec, db::NewCase& retry) {
  RETURN_IF_ERROR(CheckStageIsKnown(spec));
  if (FirstStage(spec) == 0) return absl::OkStatus();
  const auto refuse = [&](const std::string& why) {
    return Precondition("case ", retry.number, " cannot resume at ", Quoted(spec.from_stage()),
                        ": ", why, "; without --from, retry runs whatever stages are needed");
  };
  const std::optional<db::LaneRecord> lane = LaneToResume(db, leftovers, case_id, spec);
  if (!lane) {
    return refuse(spec.variants_size() > 1 ? "the job never began the stages of all its variants"
                                           : "the job never began its stages");
  }
  std::vector<std::string> agents;
  const std::vector<const Leftover*> found = LeftoversOn(leftovers, *lane, spec);
  for (size_t i = 0; i < found.size(); ++i) {
    if (const std::string why = WhyUnfit(*found[i], spec); !why.empty()) return refuse(why);
    if (i < lane->nodes.size()) agents.push_back(found[i]->agent.name);
    if (i % lane->nodes.size() == 0) retry.workspaces.push_back(found[i]->use.workspace);
  }
  // In the demand and not in the spec, so that a plain retry of this job is free again.
  disk::Demand demand;
  CHECK(demand.ParseFromString(retry.demand));
  const v1::Device& device = lane->nodes[0].devices.devices(0);
  demand.mutable_agents()->Assign(agents.begin(), agents.end());
  demand.mutable_resources()->set_vendor(device.vendor());
  demand.set_pinned_model(device.model());
  retry.demand = demand.SerializeAsString();
  return absl::OkStatus();
}

}  // namespace benchlane::server
