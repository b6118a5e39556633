#include "client/ui/api.h"
#include "lib/http/request.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kMostWindowBytes = 1 << 20;

absl::StatusOr<v1::ReadOutputRequest> OutputOfQuery(const Query& query) {
  ASSIGN_OR_RETURN(const int64_t run, query.Number("run"));
  ASSIGN_OR_RETURN(const int64_t attempt, query.Number("attempt", 0, INT32_MAX));
  ASSIGN_OR_RETURN(const int64_t node, query.Number("node", 0, INT32_MAX));
  v1::ReadOutputRequest request;
  request.set_run_id(run);
  request.set_attempt(attempt);
  if (query.Has("node")) request.set_node_rank(node);
  return request;
}

// Gives `sink` at most `limit` bytes, and returns the size of the whole output.
absl::StatusOr<int64_t> ReadWindow(Session& session, v1::ReadOutputRequest request, int64_t limit,
                                   const ByteSink& sink) {
  request.set_limit(limit);
  int64_t size = 0;
  RETURN_IF_ERROR(session.Persist([&](Api& api, grpc::ClientContext& context, bool&) {
    // A download takes as long as the browser does.
    context.set_deadline(std::chrono::system_clock::time_point::max());
    const auto reader = api.ReadOutput(&context, request);
    absl::Status taken;
    for (v1::OutputPiece piece; taken.ok() && reader->Read(&piece);) {
      size = piece.size();
      limit -= std::ssize(piece.data());
      taken = limit < 0 ? Precondition("the server is too old for the dashboard; upgrade it")
                        : sink(piece.data());
    }
    if (!taken.ok()) context.TryCancel();
    const absl::Status ended = rpc::FromGrpc(reader->Finish());
    return taken.ok() ? ended : taken;
  }));
  return size;
}

absl::StatusOr<int64_t> SizeOfOutput(Session& session, const v1::ReadOutputRequest& request) {
  return ReadWindow(session, request, 0, [](absl::string_view) { return absl::OkStatus(); });
}

}  // namespace

absl::StatusOr<Response> LogWindow(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(v1::ReadOutputRequest request, OutputOfQuery(query));
  ASSIGN_OR_RETURN(const int64_t limit, query.Number("limit", kMostWindowBytes, kMostWindowBytes));
  ASSIGN_OR_RETURN(int64_t offset, query.Number("offset", 0));
  if (!query.Has("offset")) {
    ASSIGN_OR_RETURN(const int64_t size, SizeOfOutput(session, request));
    offset = std::max<int64_t>(0, size - limit);
  }
  request.set_offset(offset);
  Response response{.type = "application/octet-stream"};
  ASSIGN_OR_RETURN(const int64_t size,
                   ReadWindow(session, request, limit, [&](absl::string_view bytes) {
                     absl::StrAppend(&response.body, bytes);
                     return absl::OkStatus();
                   }));
  response.headers = {{"Log-Offset", absl::StrCat(offset)}, {"Log-Size", absl::StrCat(size)}};
  return response;
}

absl::StatusOr<Response> Download(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(v1::ReadOutputRequest request, OutputOfQuery(query));
  request.set_artifact(query.Bytes("artifact"));
  ASSIGN_OR_RETURN(const int64_t size, SizeOfOutput(session, request));
  const std::string path = query.Text("artifact");
  const std::string name = path.empty() ? absl::StrCat("run-", request.run_id(), ".log")
                                        : path.substr(path.rfind('/') + 1);
  const auto own = std::make_shared<Session>(session.Twin());
  return Response{.type = "application/octet-stream",
                  .headers = {{"Content-Disposition",
                               "attachment; filename*=UTF-8''" + http::PercentEncoded(name)}},
                  .stream =
                      [own, request, size](const ByteSink& sink) {
                        return ReadWindow(*own, request, size, sink).status();
                      },
                  .stream_size = size};
}

std::string AddressOfArtifact(int64_t run_id, int node_rank, const std::string& name) {
  return absl::StrCat("api/download?run=", run_id, "&node=", node_rank,
                      "&artifact=", http::PercentEncoded(name));
}

}  // namespace benchlane::client::ui
