#include "client/commands/command.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {
namespace {

struct AuditOptions {
  int limit = 100;
  Format format = Format::kTable;
};

Json EventJson(const v1::Event& event) {
  return {{"at", TimeJson(event.at_ms())},
          {"user", event.user()},
          {"action", event.action()},
          {"detail", event.detail()}};
}

absl::StatusOr<int> AuditCommand(const AuditOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  Listing listing{.example = EventJson({}), .table = {{"at", "user", "action", "detail"}}};
  v1::ListEventsRequest request;
  do {
    request.set_limit(options.limit - std::ssize(listing.records));
    ASSIGN_OR_RETURN(const v1::ListEventsResponse page, session.Call(&Api::ListEvents, request));
    for (const v1::Event& event : page.events()) {
      listing.records.push_back(EventJson(event));
      listing.table.rows.push_back(
          {FormatTime(event.at_ms()), event.user(), event.action(), event.detail()});
    }
    request.set_after(page.next());
  } while (request.after() != 0 && std::ssize(listing.records) < options.limit);
  return PrintAndSucceed(Render(listing, options.format));
}

}  // namespace

void AddAudit(CommandLine& line) {
  auto [command, options] =
      line.Add("audit", "List who submitted, cancelled or changed what (admin)", AuditCommand);
  command.add_option("--limit", options.limit, "The most to list, newest first")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
