#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/fleet.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

struct LaneNode {
  std::string agent_id;
  v1::Inventory devices;
  v1::Host host;
};

struct LaneRecord {
  int64_t id = 0;
  int64_t case_id = 0;
  // Random; it names the lane's folder on its agents.
  std::string token;
  // By rank. All have the same number of devices, of one model.
  std::vector<LaneNode> nodes;
};

// Holds the devices and marks the case as running on them. Returns the lane's id.
int64_t OpenLane(Connection& c, const LaneRecord& lane, int64_t now);
void CloseLane(Connection& c, int64_t lane_id);
std::vector<LaneRecord> OpenLanes(Connection& c);
// Absent if the case was never placed.
std::optional<LaneRecord> LatestLane(Connection& c, int64_t case_id);

// The device that a job's cases with these resources get, since the first of them was placed.
struct Pin {
  int64_t job_id = 0;
  v1::Resources resources;
  std::string vendor;
  std::string model;
};
void InsertPin(Connection& c, const Pin& pin);
void DeletePins(Connection& c, int64_t job_id);
std::vector<Pin> ListPins(Connection& c);

// How far a workspace on an agent has come.
struct Stages {
  int done = 0;
  // A later stage did not finish, or some ran in another environment than the key stands for.
  bool only_to_resume = false;
};
Stages GetStages(Connection& c, const std::string& agent_id, const std::string& workspace);
// None done forgets the workspace.
void SetStages(Connection& c, const std::string& agent_id, const std::string& workspace,
               Stages stages, const std::string& workdir = "");
// A build is starting in the workdir, so what others built there no longer counts.
void ForgetOtherBuilds(Connection& c, const std::string& agent_id, const std::string& workspace,
                       const std::string& workdir);
std::vector<std::string> ListWorkspaces(Connection& c, const std::string& agent_id);

// A workspace that a job's runs used on an agent, and one of those runs.
struct WorkspaceUse {
  std::string agent_id;
  std::string workspace;
  int64_t last_attempt_id = 0;
  int64_t case_id = 0;
  int variant = 0;
  bool passed_first_stage = false;
  std::string device_model;
};
std::vector<WorkspaceUse> ListWorkspaceUses(Connection& c, int64_t job_id);

// A job that has started the workspace over since that use, or 0.
int64_t JobThatStartedOver(Connection& c, const WorkspaceUse& use);

bool HasPassedAStage(Connection& c, int64_t job_id, const std::string& agent_id,
                     const std::string& workspace);
bool HasRunAStage(Connection& c, int64_t job_id, const std::string& agent_id,
                  const std::string& workspace);

}  // namespace benchlane::db
