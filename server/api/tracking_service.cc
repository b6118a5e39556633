#include "benchlane/v1/tracking.grpc.pb.h"
#include "db/alerts.h"
#include "db/inquiries.h"
#include "db/tokens.h"
#include "lib/base/text.h"
#include "lib/spec/secrets.h"
#include "re2/re2.h"
#include "server/alerts/messages.h"
#include "server/alerts/webhook.h"
#include "server/api/services.h"
#include "server/api/unary.h"

namespace benchlane::server {

absl::StatusOr<v1::Schedule> Handle(const Call& call, const v1::AddScheduleRequest& request) {
  RETURN_IF_ERROR(spec::CheckHoldsNoCredential(request.job().definition()));
  return call.backend.schedules.Add(call.caller, request, call.abandoned);
}

absl::StatusOr<v1::ListSchedulesResponse> Handle(const Call& call,
                                                 const v1::ListSchedulesRequest& request) {
  return call.backend.schedules.List(request.after());
}

absl::StatusOr<v1::Schedule> Handle(const Call& call, const v1::ChangeScheduleRequest& request) {
  return call.backend.schedules.Change(call.caller, request, call.abandoned);
}

absl::StatusOr<v1::Inquiry> Handle(const Call& call, const v1::StartBisectRequest& request) {
  RETURN_IF_ERROR(spec::CheckHoldsNoCredential(request.job().definition()));
  return call.backend.inquiries.StartBisect(call.caller, request, call.abandoned);
}

absl::StatusOr<v1::ListInquiriesResponse> Handle(const Call& call,
                                                 const v1::ListInquiriesRequest& request) {
  return call.database().Get([&](db::Connection& db) { return db::ListInquiries(db, request); });
}

absl::StatusOr<v1::Inquiry> Handle(const Call& call, const v1::CancelInquiryRequest& request) {
  return call.backend.inquiries.Cancel(call.caller, request.id());
}

absl::StatusOr<v1::ListWebhooksResponse> Handle(const Call& call, const v1::ListWebhooksRequest&) {
  ASSIGN_OR_RETURN(std::vector<v1::Webhook> all, call.database().Get(db::ListWebhooks));
  v1::ListWebhooksResponse response;
  for (v1::Webhook& webhook : all) {
    webhook.set_host(HostOfWebhook(webhook.host()).value_or(""));
    *response.add_webhooks() = std::move(webhook);
  }
  return response;
}

absl::StatusOr<v1::ListWebhooksResponse> Handle(const Call& call,
                                                const v1::ChangeWebhookRequest& request) {
  using Request = v1::ChangeWebhookRequest;
  const std::string& name = request.name();
  // The message does not repeat it, since it may be an address given in the wrong place.
  if (!RE2::FullMatch(name, R"([\w.-]{1,64})")) {
    return Invalid(R"(a webhook's name is 1 to 64 letters, digits, ".", "_" and "-")");
  }
  const bool sets = request.change() == Request::CHANGE_SET;
  const db::WebhookTarget given{request.url(), request.kind(), request.secret()};
  if (sets) RETURN_IF_ERROR(CheckWebhook(given));
  ASSIGN_OR_RETURN(const db::WebhookTarget stored, call.database().Get([&](db::Connection& db) {
    return db::GetWebhook(db, name);
  }));
  if (!sets && stored.url.empty()) return NotFound("no webhook is named ", Quoted(name));
  if (request.change() == Request::CHANGE_TEST) {
    const absl::Status sent = PostToWebhook(stored, AlertOfTest(call.caller.name()));
    if (!sent.ok()) return Precondition("the message did not arrive: ", sent.message());
  } else if (sets || request.change() == Request::CHANGE_REMOVE) {
    RETURN_IF_ERROR(call.database().Write([&](db::Connection& db) {
      sets ? db::PutWebhook(db, name, given) : db::DeleteWebhook(db, name);
      db::RecordEvent(db, call.backend.coordinator.settings().clock(), call.caller.name(),
                      sets ? "webhook add" : "webhook remove", name);
      return absl::OkStatus();
    }));
  } else {
    return Invalid("the change must be set, remove or test");
  }
  return Handle(call, v1::ListWebhooksRequest());
}

namespace {

class TrackingService final : public v1::TrackingService::Service {
 public:
  explicit TrackingService(Backend& backend) : backend_(backend) {}

  BENCHLANE_UNARY(AddSchedule, AddScheduleRequest, Schedule, ROLE_USER)
  BENCHLANE_UNARY(ListSchedules, ListSchedulesRequest, ListSchedulesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ChangeSchedule, ChangeScheduleRequest, Schedule, ROLE_USER)
  BENCHLANE_UNARY(StartBisect, StartBisectRequest, Inquiry, ROLE_USER)
  BENCHLANE_UNARY(ListInquiries, ListInquiriesRequest, ListInquiriesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(CancelInquiry, CancelInquiryRequest, Inquiry, ROLE_USER)
  BENCHLANE_UNARY(ChangeWebhook, ChangeWebhookRequest, ListWebhooksResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(ListWebhooks, ListWebhooksRequest, ListWebhooksResponse, ROLE_VIEWER)

 private:
  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTrackingService(Backend& backend) {
  return std::make_unique<TrackingService>(backend);
}

}  // namespace benchlane::server
