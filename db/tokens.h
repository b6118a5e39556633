#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

int64_t InsertToken(Connection& c, const v1::Token& token, const std::string& hash);
// Unless it was revoked.
std::optional<v1::Token> FindToken(Connection& c, const std::string& hash);
std::vector<v1::Token> ListTokens(Connection& c);
void RevokeToken(Connection& c, int64_t id, int64_t now);

// Whether the user has a token in force that may submit.
bool MaySubmit(Connection& c, const std::string& user);

struct AgentLogin {
  std::string id;
  bool removed = false;
};
// Unless the token that enrolled it was revoked.
std::optional<AgentLogin> FindAgentBySecret(Connection& c, const std::string& hash);

void RecordEvent(Connection& c, int64_t now, const std::string& user, absl::string_view action,
                 absl::string_view detail);
// Newest first.
std::vector<v1::Event> ListEvents(Connection& c, int64_t before_id, int limit);

}  // namespace benchlane::db
