#include "db/tokens.h"

#include "absl/strings/str_cat.h"

namespace benchlane::db {
namespace {

constexpr char kSelectTokens[] = "SELECT id, name, role, created_at, revoked_at FROM tokens ";

v1::Token ReadToken(Rows& row) {
  v1::Token token;
  token.set_id(row.Int());
  token.set_name(row.Text());
  token.set_role(row.As<v1::Role>());
  token.set_created_at_ms(row.Int());
  token.set_revoked_at_ms(row.Int());
  return token;
}

}  // namespace

int64_t InsertToken(Connection& c, const v1::Token& token, const std::string& hash) {
  return c.Insert("INSERT INTO tokens (name, role, hash, created_at) VALUES (?, ?, ?, ?)",
                  token.name(), token.role(), hash, token.created_at_ms());
}

std::optional<v1::Token> FindToken(Connection& c, const std::string& hash) {
  Rows rows = c.Query(absl::StrCat(kSelectTokens, "WHERE hash = ? AND revoked_at IS NULL"), hash);
  return rows.Next() ? std::optional(ReadToken(rows)) : std::nullopt;
}

std::vector<v1::Token> ListTokens(Connection& c) {
  std::vector<v1::Token> tokens;
  Rows rows = c.Query(absl::StrCat(kSelectTokens, "ORDER BY id"));
  while (rows.Next()) tokens.push_back(ReadToken(rows));
  return tokens;
}

void RevokeToken(Connection& c, int64_t id, int64_t now) {
  c.Exec("UPDATE tokens SET revoked_at = ? WHERE id = ?", now, id);
}

bool MaySubmit(Connection& c, const std::string& user) {
  return c.Int(
             "SELECT count(*) FROM tokens WHERE name = ? AND revoked_at IS NULL AND role IN (?, ?)",
             user, v1::ROLE_ADMIN, v1::ROLE_USER) != 0;
}

std::optional<AgentLogin> FindAgentBySecret(Connection& c, const std::string& hash) {
  Rows rows = c.Query(
      "SELECT a.id, a.removed FROM agents a JOIN tokens t ON t.id = a.token_id "
      "WHERE a.secret_hash = ? AND t.revoked_at IS NULL",
      hash);
  return rows.Next() ? std::optional(AgentLogin{rows.Text(), rows.As<bool>()}) : std::nullopt;
}

void RecordEvent(Connection& c, int64_t now, const std::string& user, absl::string_view action,
                 absl::string_view detail) {
  c.Exec("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", now, user, action, detail);
}

std::vector<v1::Event> ListEvents(Connection& c, int64_t before_id, int limit) {
  std::vector<v1::Event> events;
  Rows row = c.Query(
      "SELECT id, at, user, action, detail FROM events WHERE id < ? ORDER BY id DESC LIMIT ?",
      before_id == 0 ? INT64_MAX : before_id, limit);
  while (row.Next()) {
    v1::Event& event = events.emplace_back();
    event.set_id(row.Int());
    event.set_at_ms(row.Int());
    event.set_user(row.Text());
    event.set_action(row.Text());
    event.set_detail(row.Text());
  }
  return events;
}

}  // namespace benchlane::db
