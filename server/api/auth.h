#pragma once

#include <string>

#include "benchlane/v1/model.pb.h"
#include "db/database.h"

namespace benchlane::server {

// Who holds this token, if their role is `needed` or includes it. An admin may do all that a user
// may, and a user all that a viewer may; the agent role stands apart. ROLE_UNSPECIFIED admits any.
absl::StatusOr<v1::Token> Authorise(db::Database& database, const std::string& secret,
                                    v1::Role needed);

// The id of the enrolled agent with this secret.
absl::StatusOr<std::string> AuthoriseAgent(db::Database& database, const std::string& secret);

// Makes a token in the caller's transaction, sets its id and returns its secret.
std::string MintToken(db::Connection& db, v1::Token& token);

}  // namespace benchlane::server
