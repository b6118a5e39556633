#include "benchlane/v1/history.grpc.pb.h"
#include "server/api/services.h"
#include "server/api/unary.h"
#include "server/history/changes.h"
#include "server/history/import.h"
#include "server/history/trend.h"

namespace benchlane::server {
namespace {

Actor ActorOf(const Call& call) {
  return {call.caller.name(), call.backend.coordinator.settings().clock()};
}

template <typename Request>
absl::Status CheckSelectionSize(const Request& request) {
  if (request.series_ids_size() > 200) return Invalid("a query may name at most 200 series");
  if (request.where_size() + request.metrics_size() <= 200) return absl::OkStatus();
  return Invalid("a query may name at most 200 parameter values and metrics");
}

}  // namespace

absl::StatusOr<v1::ListSeriesResponse> Handle(const Call& call,
                                              const v1::ListSeriesRequest& request) {
  RETURN_IF_ERROR(CheckSelectionSize(request));
  return call.database().Answer(/*writes=*/false,
                                [&](db::Connection& db) { return ListSeries(db, request); });
}

absl::StatusOr<v1::ListSeriesResponse> Handle(const Call& call,
                                              const v1::ListSeriesKeysRequest& request) {
  return call.database().Get([&](db::Connection& db) { return ListSeriesKeys(db, request); });
}

absl::StatusOr<v1::ListNamesResponse> Handle(const Call& call,
                                             const v1::ListNamesRequest& request) {
  return call.database().Get(
      [&](db::Connection& db) { return db::ListNames(db, request.after()); });
}

absl::StatusOr<v1::ListChangesResponse> Handle(const Call& call,
                                               const v1::ListChangesRequest& request) {
  RETURN_IF_ERROR(CheckSelectionSize(request));
  if (request.after() < 0) return Invalid("`after` must be the `next` of an earlier page");
  return ListChanges(call.database(), request);
}

absl::StatusOr<v1::Change> Handle(const Call& call, const v1::AcknowledgeRequest& request) {
  return call.database().Answer(
      /*writes=*/true, [&](db::Connection& db) { return Acknowledge(db, ActorOf(call), request); });
}

absl::StatusOr<v1::Series> Handle(const Call& call, const v1::MuteRequest& request) {
  return call.database().Answer(
      /*writes=*/true, [&](db::Connection& db) { return Mute(db, ActorOf(call), request); });
}

absl::StatusOr<v1::UndoImportResponse> Handle(const Call& call,
                                              const v1::UndoImportRequest& request) {
  const std::lock_guard one_import(call.backend.import_mutex);
  return call.database().Answer(/*writes=*/!request.dry_run(), [&](db::Connection& db) {
    return UndoImport(db, ActorOf(call), call.caller.role() == v1::ROLE_ADMIN, request);
  });
}

absl::StatusOr<v1::ImportResponse> Handle(const Call& call, const v1::ImportRequest& request) {
  const std::lock_guard one_import(call.backend.import_mutex);
  absl::StatusOr<v1::ImportResponse> response = Import(call.database(), ActorOf(call), request);
  call.backend.notifier.NotifyAll(kJobTopics);  // Its jobs have ended, or are gone.
  RETURN_IF_ERROR(response.status());
  for (const int64_t id : response->job_ids()) call.backend.changes.NoteEnded(id);
  return response;
}

namespace {

class HistoryService final : public v1::HistoryService::Service {
 public:
  explicit HistoryService(Backend& backend) : backend_(backend) {}

  BENCHLANE_UNARY(ListSeries, ListSeriesRequest, ListSeriesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListSeriesKeys, ListSeriesKeysRequest, ListSeriesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListNames, ListNamesRequest, ListNamesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListChanges, ListChangesRequest, ListChangesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(Acknowledge, AcknowledgeRequest, Change, ROLE_USER)
  BENCHLANE_UNARY(Mute, MuteRequest, Series, ROLE_USER)
  BENCHLANE_UNARY(UndoImport, UndoImportRequest, UndoImportResponse, ROLE_USER)

  grpc::Status Import(grpc::ServerContext* context, grpc::ServerReader<v1::ImportRequest>* reader,
                      v1::ImportResponse* response) override {
    return rpc::ToGrpc([&]() -> absl::Status {
      RETURN_IF_ERROR(Admit(backend_, *context, v1::ROLE_USER).status());
      ImportStream stream;
      for (v1::ImportRequest part; reader->Read(&part);) {
        RETURN_IF_ERROR(CheckUnderstood(part));
        RETURN_IF_ERROR(stream.Add(part));
      }
      return Answer(backend_, *context, v1::ROLE_USER, stream.whole(), *response);
    }());
  }

 private:
  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHistoryService(Backend& backend) {
  return std::make_unique<HistoryService>(backend);
}

}  // namespace benchlane::server
