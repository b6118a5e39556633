#include "db/agents.h"

#include "absl/strings/str_cat.h"

namespace benchlane::db {
namespace {

constexpr char kSelectAgents[] =
    "SELECT id, name, secret_hash, token_id, draining, removed, boot_id, machine FROM agents "
    "WHERE ";

AgentRecord ReadAgent(Rows& row) {
  AgentRecord agent{row.Text(),     row.Text(),     row.Text(), row.Int(),
                    row.As<bool>(), row.As<bool>(), row.Text()};
  row.Into(agent.machine);
  return agent;
}

}  // namespace

void PutAgent(Connection& c, const AgentRecord& agent) {
  c.Exec(
      "INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE SET "
      "name = ?2, token_id = ?4, draining = ?5, removed = ?6, boot_id = ?7, machine = ?8",
      agent.id, agent.name, agent.secret_hash, agent.token_id, agent.draining, agent.removed,
      agent.boot_id, agent.machine);
}

std::optional<AgentRecord> GetAgent(Connection& c, const std::string& id) {
  Rows rows = c.Query(absl::StrCat(kSelectAgents, "id = ?"), id);
  return rows.Next() ? std::optional(ReadAgent(rows)) : std::nullopt;
}

std::vector<AgentRecord> ListAgents(Connection& c) {
  std::vector<AgentRecord> agents;
  Rows rows = c.Query(absl::StrCat(kSelectAgents, "NOT removed"));
  while (rows.Next()) agents.push_back(ReadAgent(rows));
  return agents;
}

}  // namespace benchlane::db
