#include "db/lanes.h"

#include "absl/strings/str_cat.h"
#include "benchlane/v1/model.pb.h"

namespace benchlane::db {
namespace {

constexpr char kSelectLanes[] =
    "SELECT l.id, l.case_id, l.token, n.agent_id, n.devices, n.host FROM cases c "
    "JOIN lanes l ON l.id = c.lane_id JOIN lane_nodes n ON n.lane_id = l.id WHERE ";

constexpr char kRunsOnAgents[] =
    " FROM runs r JOIN attempts a ON a.run_id = r.id JOIN tasks t ON t.attempt_id = a.id "
    "JOIN lane_nodes n ON n.lane_id = a.lane_id AND n.node_rank = t.node_rank WHERE ";

std::vector<LaneRecord> ReadLanes(Rows rows) {
  std::vector<LaneRecord> lanes;
  while (rows.Next()) {
    LaneRecord lane{rows.Int(), rows.Int(), rows.Text()};
    if (lanes.empty() || lanes.back().id != lane.id) lanes.push_back(std::move(lane));
    LaneNode& node = lanes.back().nodes.emplace_back();
    node.agent_id = rows.Text();
    rows.Into(node.devices);
    rows.Into(node.host);
  }
  return lanes;
}

}  // namespace

int64_t OpenLane(Connection& c, const LaneRecord& lane, int64_t now) {
  const int64_t id =
      c.Insert("INSERT INTO lanes (case_id, token) VALUES (?, ?)", lane.case_id, lane.token);
  for (int rank = 0; const LaneNode& node : lane.nodes) {
    c.Exec("INSERT INTO lane_nodes VALUES (?, ?, ?, ?, ?)", id, rank++, node.agent_id, node.host,
           node.devices);
    for (const v1::Device& device : node.devices.devices()) {
      c.Exec("INSERT INTO held_devices VALUES (?, ?)", device.id(), id);
    }
  }
  c.Exec("UPDATE cases SET state = ?, reason = '', lane_id = ?, started_at = ? WHERE id = ?",
         v1::STATE_RUNNING, id, now, lane.case_id);
  return id;
}

void CloseLane(Connection& c, int64_t lane_id) {
  c.Exec("DELETE FROM held_devices WHERE lane_id = ?", lane_id);
}

std::vector<LaneRecord> OpenLanes(Connection& c) {
  return ReadLanes(c.Query(absl::StrCat(kSelectLanes, "c.state = ? ORDER BY l.id, n.node_rank"),
                           v1::STATE_RUNNING));
}

std::optional<LaneRecord> LatestLane(Connection& c, int64_t case_id) {
  std::vector<LaneRecord> lanes =
      ReadLanes(c.Query(absl::StrCat(kSelectLanes, "c.id = ? ORDER BY n.node_rank"), case_id));
  return lanes.empty() ? std::nullopt : std::optional(std::move(lanes[0]));
}

void InsertPin(Connection& c, const Pin& pin) {
  c.Exec("INSERT INTO pins VALUES (?, ?, ?, ?)", pin.job_id, pin.resources, pin.vendor, pin.model);
}

void DeletePins(Connection& c, int64_t job_id) {
  c.Exec("DELETE FROM pins WHERE job_id = ?", job_id);
}

std::vector<Pin> ListPins(Connection& c) {
  std::vector<Pin> pins;
  Rows rows = c.Query("SELECT job_id, vendor, model, resources FROM pins");
  while (rows.Next()) {
    pins.push_back({.job_id = rows.Int(), .vendor = rows.Text(), .model = rows.Text()});
    rows.Into(pins.back().resources);
  }
  return pins;
}

Stages GetStages(Connection& c, const std::string& agent_id, const std::string& workspace) {
  Rows rows =
      c.Query("SELECT stages_done, only_to_resume FROM workspaces WHERE agent_id = ? AND key = ?",
              agent_id, workspace);
  return rows.Next() ? Stages{rows.As<int>(), rows.As<bool>()} : Stages();
}

void SetStages(Connection& c, const std::string& agent_id, const std::string& workspace,
               Stages stages, const std::string& workdir) {
  if (stages.done == 0) {
    c.Exec("DELETE FROM workspaces WHERE agent_id = ? AND key = ?", agent_id, workspace);
  } else {
    c.Exec("REPLACE INTO workspaces VALUES (?, ?, ?, ?, ?)", agent_id, workspace, stages.done,
           Bytes{workdir}, stages.only_to_resume);
  }
}

void ForgetOtherBuilds(Connection& c, const std::string& agent_id, const std::string& workspace,
                       const std::string& workdir) {
  c.Exec("DELETE FROM workspaces WHERE agent_id = ? AND key != ? AND workdir = ?", agent_id,
         workspace, Bytes{workdir});
}

std::vector<std::string> ListWorkspaces(Connection& c, const std::string& agent_id) {
  std::vector<std::string> keys;
  Rows rows = c.Query("SELECT key FROM workspaces WHERE agent_id = ?", agent_id);
  while (rows.Next()) keys.push_back(rows.Text());
  return keys;
}

std::vector<WorkspaceUse> ListWorkspaceUses(Connection& c, int64_t job_id) {
  std::vector<WorkspaceUse> uses;
  Rows rows =
      c.Query(absl::StrCat("SELECT n.agent_id, r.workspace, max(a.id), r.case_id, r.variant_index, "
                           "sum(r.kind != ? OR r.repeat > 0 OR a.state = ?) > 0, n.devices",
                           kRunsOnAgents, "r.job_id = ? AND r.repeat >= 0 GROUP BY 1, 2"),
              v1::RUN_KIND_PREPARE, v1::STATE_SUCCEEDED, job_id);
  while (rows.Next()) {
    uses.push_back(
        {rows.Text(), rows.Text(), rows.Int(), rows.Int(), rows.As<int>(), rows.As<bool>()});
    v1::Inventory lane;
    rows.Into(lane);
    if (!lane.devices().empty()) uses.back().device_model = lane.devices(0).model();
  }
  return uses;
}

int64_t JobThatStartedOver(Connection& c, const WorkspaceUse& use) {
  return c.Int(absl::StrCat("SELECT r.job_id", kRunsOnAgents,
                            "a.id > ? AND r.kind = ? AND r.repeat = 0 AND r.workspace = ? "
                            "AND n.agent_id = ?"),
               use.last_attempt_id, v1::RUN_KIND_PREPARE, use.workspace, use.agent_id);
}

bool HasPassedAStage(Connection& c, int64_t job_id, const std::string& agent_id,
                     const std::string& workspace) {
  return c.Int(absl::StrCat("SELECT 1", kRunsOnAgents,
                            "r.kind = 1 AND r.job_id = ? AND r.workspace = ? AND n.agent_id = ? "
                            "AND a.state = ?"),
               job_id, workspace, agent_id, v1::STATE_SUCCEEDED) != 0;
}

bool HasRunAStage(Connection& c, int64_t job_id, const std::string& agent_id,
                  const std::string& workspace) {
  static_assert(v1::RUN_KIND_PREPARE == 1, "The partial index needs the kind as a literal.");
  return c.Int(absl::StrCat("SELECT 1", kRunsOnAgents,
                            "r.kind = 1 AND r.job_id = ? AND r.workspace = ? AND n.agent_id = ?"),
               job_id, workspace, agent_id) != 0;
}

}  // namespace benchlane::db
