#include <fcntl.h>

#include "absl/strings/ascii.h"
#include "client/commands/command.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

struct TokenOptions {
  std::string name;
  std::string role = "user";
  std::string out;
  Format format = Format::kTable;
};

absl::StatusOr<std::string> CreateToken(const TokenOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::CreateTokenRequest request;
  request.set_name(ToUtf8(options.name));
  if (v1::Role role{}; v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(options.role), &role)) {
    request.set_role(role);
  }
  session.NeverRepeat();
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse made, session.Call(&Api::CreateToken, request));
  Say("made token ", made.token().id(), " for ", options.name, " with the role ", options.role,
      "; its access file is not shown again");
  return made.access();
}

absl::StatusOr<int> TokenCreateCommand(const TokenOptions& options) {
  if (options.out.empty()) {
    ASSIGN_OR_RETURN(const std::string access, CreateToken(options));
    return PrintAndSucceed(access);
  }
  // First, so that no token is made that cannot be saved and none that was saved is overwritten.
  ASSIGN_OR_RETURN(const Fd file, OpenFile(options.out, O_WRONLY | O_CREAT | O_EXCL, 0600));
  const absl::StatusOr<std::string> access = CreateToken(options);
  const absl::Status saved = access.ok() ? WriteAll(file.get(), *access) : access.status();
  if (saved.ok()) return 0;
  unlink(options.out.c_str());
  return saved;
}

Json TokenJson(const v1::Token& token) {
  return {{"id", token.id()},
          {"name", token.name()},
          {"role", rpc::NameOf(token.role())},
          {"created_at", TimeJson(token.created_at_ms())},
          {"revoked_at", TimeJson(token.revoked_at_ms())}};
}

absl::StatusOr<int> TokenListCommand(const TokenOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::ListTokensResponse list,
                   session.Call(&Api::ListTokens, v1::ListTokensRequest()));
  Listing listing{.example = TokenJson({}),
                  .table = {{"id", "name", "role", "created", "revoked"}}};
  for (const v1::Token& token : list.tokens()) {
    listing.records.push_back(TokenJson(token));
    listing.table.rows.push_back({absl::StrCat(token.id()), token.name(), rpc::NameOf(token.role()),
                                  FormatTime(token.created_at_ms()),
                                  FormatTime(token.revoked_at_ms())});
  }
  return PrintAndSucceed(Render(listing, options.format));
}

absl::StatusOr<int> TokenRevokeCommand(const TokenOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::RevokeTokenRequest request;
  request.set_id_or_name(ToUtf8(options.name));
  ASSIGN_OR_RETURN(const v1::ListTokensResponse revoked, session.Call(&Api::RevokeToken, request));
  for (const v1::Token& token : revoked.tokens()) {
    Say("token ", token.id(), " (", token.name(), ", ", rpc::NameOf(token.role()), ") is revoked");
  }
  return 0;
}

}  // namespace

void AddToken(CommandLine& line) {
  CLI::App& token = *line.app().add_subcommand("token", "Create, list and revoke tokens (admin)");
  token.require_subcommand(1);
  auto [create, creating] =
      line.Add(token, "create", "Make a token and print its access file", TokenCreateCommand);
  create.add_option("NAME,--name", creating.name, "Who it is for; tokens of one name are one user")
      ->required()
      ->type_name("");
  create.add_option("--role", creating.role, "What it may do")
      ->check(CLI::IsMember({"admin", "user", "viewer", "agent"}))
      ->capture_default_str();
  create.add_option("-o,--out", creating.out, "Write the access file here, for you alone to read")
      ->type_name("FILE");
  auto [list, listing] =
      line.Add(token, "list", "List tokens, without their secrets", TokenListCommand);
  AddFormatFlag(list, listing.format);
  auto [revoke, revoking] = line.Add(
      token, "revoke", "Refuse a token from now on, and end its streams", TokenRevokeCommand);
  revoke.add_option("TOKEN", revoking.name, "An id, or a name for all of its tokens")
      ->required()
      ->type_name("");
}

}  // namespace benchlane::client
