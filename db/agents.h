#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/fleet.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

struct AgentRecord {
  std::string id;
  std::string name;
  std::string secret_hash;
  // The token that enrolled it.
  int64_t token_id = 0;
  bool draining = false;
  bool removed = false;
  std::string boot_id;
  v1::Machine machine;
};

void PutAgent(Connection& c, const AgentRecord& agent);
// A removed one too.
std::optional<AgentRecord> GetAgent(Connection& c, const std::string& id);
// Those that were not removed.
std::vector<AgentRecord> ListAgents(Connection& c);

}  // namespace benchlane::db
