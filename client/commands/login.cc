#include "client/commands/command.h"
#include "client/link/home.h"
#include "lib/base/process.h"
#include "lib/rpc/names.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

struct LoginOptions {
  std::string file;
  std::string address;
  std::string certificate;
};

// The named file or else the present login, with what the flags replace.
absl::StatusOr<rpc::Access> ChosenAccess(const LoginOptions& options, const Home& home) {
  if (options.file.empty() &&
      (!PathExists(home.login) || (options.address.empty() && options.certificate.empty()))) {
    return Invalid("login needs an access file; an admin makes one with `benchlane token create`");
  }
  ASSIGN_OR_RETURN(rpc::Access access,
                   rpc::ReadAccess(options.file.empty() ? home.login : fs::path(options.file)));
  if (!options.address.empty()) {
    RETURN_IF_ERROR(rpc::ParseHostPort("--address", options.address).status());
    if (access.certificate.empty()) return Invalid("a private server has no other address");
    access.address = options.address;
  }
  if (options.certificate.empty()) return access;
  const absl::StatusOr<std::string> text = ReadFile(options.certificate, 32 << 10);
  if (!text.ok()) return Invalid("cannot read the certificate ", text.status().message());
  // Only this part, so that nothing else that the file holds is kept.
  if (!RE2::PartialMatch(*text,
                         R"((-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----))",
                         &access.certificate)) {
    return Invalid(options.certificate, " holds no certificate; give the server's server.crt");
  }
  return access;
}

absl::StatusOr<int> LoginCommand(const LoginOptions& options) {
  ASSIGN_OR_RETURN(const Home home, FindHome());
  ASSIGN_OR_RETURN(const rpc::Access access, ChosenAccess(options, home));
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
  command.add_option("FILE", options.file, "The access file (default: that of the present login)")
      ->type_name("");
  command
      .add_option("--address", options.address,
                  "Reach the server here, as through a tunnel or after a move")
      ->type_name("HOST:PORT");
  command
      .add_option("--certificate", options.certificate,
                  "Trust this server.crt, after the server's key was replaced")
      ->type_name("FILE");
  line.Add("logout", "Forget the login", LogoutCommand);
}

}  // namespace benchlane::client
