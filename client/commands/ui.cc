#include <thread>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "client/commands/command.h"
#include "client/print/history/fetch.h"
#include "client/ui/api.h"
#include "client/ui/http/guard.h"
#include "client/ui/http/listener.h"
#include "lib/base/hash.h"
#include "lib/rpc/names.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

struct UiOptions {
  int port = 7421;
  std::optional<std::string> listen;
  std::vector<std::string> hosts;
  bool no_token = false;
};

// Has the server look for changes before a page asks, and keeps a private one from ending as idle.
[[noreturn]] void KeepServerReady(Session session) {
  for (;; absl::SleepFor(absl::Minutes(1))) FetchChanges(session, {}).IgnoreError();
}

absl::StatusOr<int> UiCommand(const UiOptions& options) {
  rpc::HostPort listen{"127.0.0.1", options.port};
  if (options.listen) {
    ASSIGN_OR_RETURN(listen, rpc::ParseHostPort("--listen", *options.listen));
  }
  const std::string& host = listen.host;
  for (const std::string& name : options.hosts) {
    if (RE2::FullMatch(name, R"((\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d+)?)")) continue;
    return Invalid("--host takes a name such as bench.example.com, not ", Quoted(name));
  }
  ASSIGN_OR_RETURN(const Session session, Session::Open());
  if (options.listen && session.hello().role() != v1::ROLE_VIEWER) {
    return Invalid("--listen needs a viewer's access file, and this one has the role ",
                   rpc::NameOf(session.hello().role()),
                   "; make one with `benchlane token create dashboard --role viewer --out FILE`, "
                   "and name it in BENCHLANE_ACCESS");
  }
  ASSIGN_OR_RETURN(
      const ui::Listener listener,
      ui::Listener::Open(std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]")),
                         listen.port));
  const std::string token = options.no_token ? "" : RandomHex(24);
  std::vector<std::string> hosts = options.hosts;
  hosts.push_back(host == "0.0.0.0" || host == "[::]" ? "localhost" : host);
  const ui::Guard guard(hosts, token, listener.port());
  RETURN_IF_ERROR(Print(absl::StrCat("http://", hosts.back(), ":", listener.port(), "/",
                                     token.empty() ? "" : "?token=", token, "\n")));
  Say("the dashboard is at that address; Ctrl-C ends it");
  std::thread(KeepServerReady, session.Twin()).detach();
  listener.Serve([&](const ui::Request& request) {
    std::optional<ui::Response> response = guard.Intercept(request);
    if (!response) response = ui::Route(session, request);
    ui::Harden(*response);
    return *std::move(response);
  });
}

}  // namespace

void AddUi(CommandLine& line) {
  auto [command, options] = line.Add("ui", "Serve a dashboard for a web browser", UiCommand);
  CLI::Option* port =
      command.add_option("--port", options.port, "On loopback; 0 picks a free one (default: 7421)")
          ->check(CLI::Range(0, 65535).description(""))
          ->type_name("N");
  const char* const group = "For a team, with a viewer's access file";
  CLI::Option* listen =
      command.add_option("--listen", options.listen, "Where to listen, without TLS")
          ->type_name("HOST:PORT")
          ->excludes(port)
          ->group(group);
  command.add_option("--host", options.hosts, "A name that browsers reach it by; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->needs(listen)
      ->group(group);
  command
      .add_flag("--no-token", options.no_token, "Let everyone in, for a proxy that does the login")
      ->needs(listen)
      ->group(group);
}

}  // namespace benchlane::client
