#include "db/lanes.h"

#include "benchlane/v1/model.pb.h"

namespace benchlane::db {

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
  std::vector<LaneRecord> lanes;
  Rows rows = c.Query(
      "SELECT l.id, l.case_id, l.token, n.agent_id, n.devices, n.host FROM cases c "
      "JOIN lanes l ON l.id = c.lane_id JOIN lane_nodes n ON n.lane_id = l.id "
      "WHERE c.state = ? ORDER BY l.id, n.node_rank",
      v1::STATE_RUNNING);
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

int StagesDone(Connection& c, const std::string& agent_id, const std::string& workspace) {
  return c.Int("SELECT stages_done FROM workspaces WHERE agent_id = ? AND key = ?", agent_id,
               workspace);
}

void SetStagesDone(Connection& c, const std::string& agent_id, const std::string& workspace,
                   int stages, const std::string& workdir) {
  if (stages == 0) {
    c.Exec("DELETE FROM workspaces WHERE agent_id = ? AND key = ?", agent_id, workspace);
  } else {
    c.Exec("REPLACE INTO workspaces VALUES (?, ?, ?, ?)", agent_id, workspace, stages,
           Bytes{workdir});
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

}  // namespace benchlane::db
