#include "client/commands/command.h"
#include "client/link/home.h"
#include "lib/base/process.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

struct LoginOptions {
  std::string file;
};

absl::StatusOr<int> LoginCommand(const LoginOptions& options) {
  ASSIGN_OR_RETURN(const Home home, FindHome());
  ASSIGN_OR_RETURN(const rpc::Access access, rpc::ReadAccess(options.file));
  ASSIGN_OR_RETURN(const Session session, Session::Open(access));
  const v1::HelloResponse& hello = session.hello();
  if (hello.role() == v1::ROLE_AGENT) {
    return absl::UnavailableError(
        options.file +
        " is for agents; log in with admin.access or a file from `benchlane token create`");
  }
  RETURN_IF_ERROR(MakeFolders(home.login.parent_path(), 0700));
  RETURN_IF_ERROR(rpc::WriteAccess(home.login, access));
  Say("logged in to ", access.address, " as ", hello.user(), ", with the role ",
      rpc::NameOf(hello.role()));
  if (!GetEnv("BENCHLANE_ACCESS").empty()) Say("BENCHLANE_ACCESS is set, and overrides this login");
  return 0;
}

absl::StatusOr<int> LogoutCommand(const LoginOptions&) {
  ASSIGN_OR_RETURN(const Home home, FindHome());
  RETURN_IF_ERROR(RemoveTree(home.login));
  Say("logged out; commands now use the private server");
  return 0;
}

}  // namespace

void AddLogin(CommandLine& line) {
  auto [command, options] =
      line.Add("login", "Use the server of an access file from now on", LoginCommand);
  command.add_option("FILE", options.file, "The access file")->required()->type_name("");
  line.Add("logout", "Forget the login", LogoutCommand);
}

}  // namespace benchlane::client
