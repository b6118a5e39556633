#include "absl/time/clock.h"
#include "client/commands/command.h"
#include "client/print/fleet.h"
#include "client/print/labels.h"
#include "client/print/terminal.h"

namespace benchlane::client {
namespace {

struct AgentsOptions {
  bool watch = false;
  Format format = Format::kTable;
};

struct ChangeAgentOptions {
  v1::ChangeAgentRequest::Change change{};
  std::string name;
  const char* done = "";
};

// Until it is interrupted. Into a pipe it writes the table whenever that has changed.
absl::StatusOr<int> WatchAgents(Session& session) {
  session.NeverGiveUp();
  for (std::string shown;; absl::SleepFor(absl::Seconds(1))) {
    ASSIGN_OR_RETURN(const std::vector<v1::Agent> agents, FetchAgents(session, /*live=*/true));
    const std::string view = RenderLine(SummariseFleet(agents), Format::kTable) +
                             RenderTable(LiveFleet(agents), Format::kTable);
    const std::string frame = absl::StrCat(FormatTime(absl::ToUnixMillis(absl::Now())), "  ", view);
    if (CanRedraw(STDOUT_FILENO)) {
      RETURN_IF_ERROR(Print(FillScreen(frame, TerminalSize(STDOUT_FILENO))));
    } else if (std::exchange(shown, view) != view) {
      RETURN_IF_ERROR(Print(frame + "\n"));
    }
  }
}

absl::StatusOr<int> AgentsCommand(const AgentsOptions& options) {
  if (options.watch && options.format != Format::kTable) {
    return Invalid(
        "--watch draws a table; a program can call `agents --format json` again and again");
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (options.watch) return WatchAgents(session);
  ASSIGN_OR_RETURN(const std::vector<v1::Agent> agents, FetchAgents(session, /*live=*/false));
  if (agents.empty() && IsForPeople(options.format)) {
    Say("no agent has joined; on each machine run: benchlane-agent --access agent.access --state "
        "DIR");
  }
  return PrintAndSucceed(Render(ListFleet(agents), options.format));
}

absl::StatusOr<int> ChangeAgentCommand(const ChangeAgentOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::ChangeAgentRequest request;
  request.set_name(ToUtf8(options.name));
  request.set_change(options.change);
  RETURN_IF_ERROR(session.Call(&Api::ChangeAgent, request).status());
  Say("agent ", options.name, options.done);
  return 0;
}

}  // namespace

void AddAgents(CommandLine& line) {
  auto added = line.Add("agents", "Show the fleet and its devices", AgentsCommand);
  AddFormatFlag(added.first, added.second.format);
  added.first.add_flag("-w,--watch", added.second.watch,
                       "Keep showing each device's load and who holds it, until Ctrl-C");
  const auto add_change = line.ChangeAdder(added.first, ChangeAgentCommand, "The agent");
  using Request = v1::ChangeAgentRequest;
  add_change("drain", "Let an agent finish its cases and give it no more",
             {Request::CHANGE_DRAIN, "", " will finish its cases and take no more"});
  add_change("resume", "Give a drained agent cases again",
             {Request::CHANGE_RESUME, "", " takes cases again"});
  add_change("remove", "Forget an agent; its cases move elsewhere",
             {Request::CHANGE_REMOVE, "", " was removed"});
}

}  // namespace benchlane::client
