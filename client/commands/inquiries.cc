#include "benchlane/v1/tracking.grpc.pb.h"
#include "client/commands/command.h"
#include "client/print/inquiry.h"

namespace benchlane::client {
namespace {

struct InquiriesOptions {
  int64_t id = 0;
  std::string name;
  bool wait = false;
  bool cancel = false;
  Format format = Format::kTable;
};

absl::StatusOr<int> InquiriesCommand(const InquiriesOptions& options) {
  using Stub = v1::TrackingService::Stub;
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (options.wait) return FollowInquiry(session, options.id, options.format);
  if (options.id != 0) {
    v1::CancelInquiryRequest cancel;
    cancel.set_id(options.id);
    ASSIGN_OR_RETURN(const v1::Inquiry inquiry, options.cancel
                                                    ? session.Call(&Stub::CancelInquiry, cancel)
                                                    : FetchInquiry(session, options.id));
    return PrintAndSucceed(RenderInquiry(inquiry, options.format));
  }
  v1::ListInquiriesRequest request;
  request.set_name(ToUtf8(options.name));
  std::vector<v1::Inquiry> all;
  RETURN_IF_ERROR(session.ForEachPage(&Stub::ListInquiries, request, [&](const auto& page) {
    all.insert(all.end(), page.inquiries().begin(), page.inquiries().end());
  }));
  if (all.empty() && IsForPeople(options.format)) {
    Say("there is no inquiry; a schedule opens one for a night that got worse, and so does "
        "`bisect`");
  }
  return PrintAndSucceed(Render(ListInquiries(all), options.format));
}

}  // namespace

void AddInquiries(CommandLine& line) {
  auto [command, options] =
      line.Add("inquiries", "Show confirmations of suspect nights, and searches for a commit",
               InquiriesCommand);
  CLI::Option* id = command.add_option("ID", options.id, "One of them, in full")
                        ->check(CLI::PositiveNumber)
                        ->type_name("");
  command.add_option("--name", options.name, "Only those of this job name")->excludes(id);
  CLI::Option* wait = command.add_flag("--wait", options.wait, "Follow it to its end")->needs(id);
  command.add_flag("--cancel", options.cancel, "End it, and its job")->needs(id)->excludes(wait);
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
