#include "server/api/auth.h"

#include "db/tokens.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/rpc/names.h"

namespace benchlane::server {
namespace {

bool RoleIncludes(v1::Role held, v1::Role needed) {
  if (needed == v1::ROLE_UNSPECIFIED || held == needed) return true;
  if (needed == v1::ROLE_AGENT) return false;
  return held == v1::ROLE_ADMIN || (held == v1::ROLE_USER && needed == v1::ROLE_VIEWER);
}

}  // namespace

absl::StatusOr<v1::Token> Authorise(db::Database& database, const std::string& secret,
                                    v1::Role needed) {
  ASSIGN_OR_RETURN(const std::optional<v1::Token> token, database.Get([&](db::Connection& db) {
    return db::FindToken(db, Sha256Hex(secret));
  }));
  if (!token) {
    return absl::UnauthenticatedError(
        "the server does not know this token, or it was revoked; ask an admin for an access file");
  }
  if (!RoleIncludes(token->role(), needed)) {
    return absl::PermissionDeniedError(absl::StrCat("this needs the role ", rpc::NameOf(needed),
                                                    ", and the token of ", token->name(),
                                                    " has the role ", rpc::NameOf(token->role())));
  }
  return *token;
}

absl::StatusOr<std::string> AuthoriseAgent(db::Database& database, const std::string& secret) {
  ASSIGN_OR_RETURN(const std::optional<db::AgentLogin> login, database.Get([&](db::Connection& db) {
    return db::FindAgentBySecret(db, Sha256Hex(secret));
  }));
  if (!login) {
    return absl::UnauthenticatedError(
        "the server does not know this agent, or the token that enrolled it was revoked");
  }
  if (login->removed) return absl::PermissionDeniedError("this agent was removed");
  return login->id;
}

std::string MintToken(db::Connection& db, v1::Token& token) {
  // With 256 random bits a plain hash is as hard to reverse as a slow one.
  std::string secret = "bl_" + RandomHex(32);
  token.set_id(db::InsertToken(db, token, Sha256Hex(secret)));
  return secret;
}

}  // namespace benchlane::server
