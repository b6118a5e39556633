#include <algorithm>

#include "absl/strings/ascii.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "lib/rpc/names.h"
#include "server/api/auth.h"
#include "server/api/calls.h"
#include "server/storage/removal.h"

namespace benchlane::server {
namespace {

std::string DescribeToken(const v1::Token& token) {
  return absl::StrCat("token ", token.id(), " (", token.name(), ", ", rpc::NameOf(token.role()),
                      ")");
}

}  // namespace

void RecordAct(Backend& backend, const std::string& user, absl::string_view action,
               absl::string_view detail) {
  const absl::Status status = backend.data.database().Write([&](db::Connection& db) {
    db::RecordEvent(db, backend.coordinator.settings().clock(), user, action, detail);
    return absl::OkStatus();
  });
  if (!status.ok()) LogWarning(user, ": ", action, " ", detail, ": ", status.message());
}

absl::StatusOr<v1::ChangeAgentResponse> Handle(const Call& call,
                                               const v1::ChangeAgentRequest& request) {
  RETURN_IF_ERROR(call.backend.coordinator.ChangeAgent(call.caller, request));
  return v1::ChangeAgentResponse();
}

absl::StatusOr<v1::CreateTokenResponse> Handle(const Call& call,
                                               const v1::CreateTokenRequest& request) {
  const std::string& name = request.name();
  // A name of digits could not be told from an id.
  if (name.size() > 64 || Printable(name) != name ||
      std::ranges::all_of(name, absl::ascii_isdigit)) {
    return Invalid("a token's name is 1 to 64 printable characters, and not a number");
  }
  if (request.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(request.role())) {
    return Invalid("the role must be admin, user, viewer or agent");
  }
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  token.set_name(name);
  token.set_role(request.role());
  token.set_created_at_ms(call.backend.coordinator.settings().clock());
  const std::lock_guard address_known(call.backend.advertised_mutex);
  rpc::Access access = call.backend.advertised;
  RETURN_IF_ERROR(call.database().Write([&](db::Connection& db) {
    access.token = MintToken(db, token);
    db::RecordEvent(db, token.created_at_ms(), call.caller.name(), "token create",
                    DescribeToken(token));
    return absl::OkStatus();
  }));
  response.set_access(rpc::FormatAccess(access));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> Handle(const Call& call, const v1::ListTokensRequest&) {
  ASSIGN_OR_RETURN(const std::vector<v1::Token> tokens, call.database().Get(db::ListTokens));
  v1::ListTokensResponse response;
  response.mutable_tokens()->Assign(tokens.begin(), tokens.end());
  return response;
}

absl::StatusOr<v1::ListTokensResponse> Handle(const Call& call,
                                              const v1::RevokeTokenRequest& request) {
  const std::string& which = request.id_or_name();
  const int64_t now = call.backend.coordinator.settings().clock();
  v1::ListTokensResponse response;
  RETURN_IF_ERROR(call.database().Write([&](db::Connection& db) {
    bool admin_left = false;
    for (v1::Token& token : db::ListTokens(db)) {
      const bool named = which == token.name() || which == absl::StrCat(token.id());
      if (named && token.revoked_at_ms() == 0) {
        token.set_revoked_at_ms(now);
        db::RevokeToken(db, token.id(), now);
        db::RecordEvent(db, now, call.caller.name(), "token revoke", DescribeToken(token));
      }
      if (named) *response.add_tokens() = token;
      admin_left |= token.role() == v1::ROLE_ADMIN && token.revoked_at_ms() == 0;
    }
    if (response.tokens().empty()) return NotFound("no token has the name or id ", Quoted(which));
    return admin_left ? absl::OkStatus()
                      : Precondition("that would leave no admin token; create another first");
  }));
  ++call.backend.revocations;
  call.backend.notifier.NotifyAll();  // Every stream then checks its token.
  return response;
}

absl::StatusOr<v1::ListEventsResponse> Handle(const Call& call,
                                              const v1::ListEventsRequest& request) {
  const int limit = request.limit() <= 0 ? 1000 : std::min(request.limit(), 1000);
  ASSIGN_OR_RETURN(const std::vector<v1::Event> events,
                   call.database().Get([&](db::Connection& db) {
                     return db::ListEvents(db, request.after(), limit);
                   }));
  v1::ListEventsResponse response;
  response.mutable_events()->Assign(events.begin(), events.end());
  if (std::ssize(events) == limit) response.set_next(events.back().id());
  return response;
}

absl::StatusOr<v1::PruneResponse> PruneAndRecord(Backend& backend, const std::string& user,
                                                 int64_t finished_by, bool routine, bool unknown) {
  const int64_t purges = backend.data.purges();
  ASSIGN_OR_RETURN(const v1::PruneResponse pruned,
                   Prune(backend.data, finished_by, /*dry_run=*/false, unknown));
  if (!routine || pruned.jobs() + pruned.files() > 0) {
    RecordAct(backend, user, "prune",
              absl::StrCat(Count(pruned.jobs(), "job"), ", ", Count(pruned.files(), "file"), ", ",
                           FormatBytes(pruned.bytes()), unknown ? ", with unknown files" : ""));
  }
  if (backend.data.purges() != purges) backend.notifier.NotifyAll();
  if (!unknown) return pruned;
  // Secrets are kept only inside a write, so this one excludes them.
  RETURN_IF_ERROR(backend.data.database().Write([&](db::Connection& db) {
    backend.coordinator.settings().vault.EraseSpent(db, /*unknown=*/true);
    return absl::OkStatus();
  }));
  return pruned;
}

absl::StatusOr<v1::PruneResponse> Handle(const Call& call, const v1::PruneRequest& request) {
  if (request.older_than_ms() < 0) return Invalid("the age is negative");
  const int64_t finished_by = call.now() - request.older_than_ms();
  if (request.dry_run())
    return Prune(call.backend.data, finished_by, /*dry_run=*/true, request.unknown());
  return PruneAndRecord(call.backend, call.caller.name(), finished_by, /*routine=*/false,
                        request.unknown());
}

}  // namespace benchlane::server
