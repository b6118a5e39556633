#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "benchlane/v1/user_service.grpc.pb.h"
#include "client/link/private_server.h"
#include "lib/base/status.h"
#include "lib/base/ticker.h"
#include "lib/rpc/channel.h"

namespace benchlane::client {

using Api = v1::UserService::Stub;

// A command's connection to the server. Calls are repeated while the link is down.
//
// An error that is the user's to mend keeps its code. All others, a server that cannot be reached
// or that refuses, come out as UNAVAILABLE, which is exit code 4.
class Session {
 public:
  // Through BENCHLANE_ACCESS, else the login, else the private server, which it starts if need be.
  static absl::StatusOr<Session> Open();
  static absl::StatusOr<Session> Open(rpc::Access access,
                                      std::optional<PrivateServer> private_server = std::nullopt);

  // Whether Open would use a private server. It reaches and starts none.
  static bool WouldBePrivate();
  // Whether Open would have to make a new private server, which has no jobs.
  static bool WouldBeNew();

  bool is_private() const { return rpc::IsUnixAddress(access_.address); }
  const v1::HelloResponse& hello() const { return hello_; }
  // For the stub of another service, inside Persist.
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // For a command that follows a job: it outlasts any outage, and restarts a private agent that
  // has died.
  void NeverGiveUp();
  // News of the link goes to `announce`, or to standard error if that is null.
  void AnnounceTo(std::function<void(const std::string&)> announce) {
    announce_ = std::move(announce);
  }
  // Another session on the same link, for another thread. It tries each call once.
  Session Twin() const;
  // For a call that is not safe to repeat.
  void NeverRepeat() { patience_ = absl::ZeroDuration(); }

  // Calls `attempt` with a fresh context until the link holds. It sets `progress` if it got
  // anywhere, which renews the patience.
  absl::Status Persist(
      absl::FunctionRef<absl::Status(Api&, grpc::ClientContext&, bool& progress)> attempt);

  // A method of any of the server's services.
  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) {
    Response response;
    RETURN_IF_ERROR(Persist([&](Api& api, grpc::ClientContext& context, bool&) {
      if constexpr (std::is_same_v<Stub, Api>) {
        return rpc::FromGrpc((api.*method)(&context, request, &response));
      } else {
        return rpc::FromGrpc((Stub(channel_).*method)(&context, request, &response));
      }
    }));
    return response;
  }

  // Gives `take` each page of a list.
  template <typename Method, typename Request, typename Take>
  absl::Status ForEachPage(Method method, Request request, Take take) {
    do {
      ASSIGN_OR_RETURN(auto page, Call(method, request));
      request.set_after(page.next());
      take(page);
    } while (request.after() != 0);
    return absl::OkStatus();
  }

  // Gives `take` each message of a stream. `take` moves `request` on, so that a broken stream
  // resumes where it was.
  template <typename Request, typename Response, typename Take>
  absl::Status Stream(std::unique_ptr<grpc::ClientReader<Response>> (Api::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, Take take) {
    absl::Status taken;
    RETURN_IF_ERROR(Persist([&](Api& api, grpc::ClientContext& context, bool& progress) {
      const auto reader = (api.*method)(&context, request);
      for (Response response; taken.ok() && reader->Read(&response); progress = true) {
        NoteLinkIsUp();
        taken = take(response);
      }
      if (!taken.ok()) context.TryCancel();
      const absl::Status ended = rpc::FromGrpc(reader->Finish());
      return taken.ok() ? ended : absl::OkStatus();
    }));
    return taken;
  }

  // `which` is an id, a tag or "last": the caller's latest job or, unless `own`, else anyone's.
  absl::StatusOr<v1::Job> FindJob(const std::string& which, bool own = false);

 private:
  template <typename, typename>
  friend class Answers;

  Session(rpc::Access access, std::optional<PrivateServer> private_server,
          std::shared_ptr<grpc::Channel> channel);
  void NoteLinkIsUp();
  void Announce(const std::string& news) const;
  // Says which side to upgrade, where the releases may be the cause.
  absl::Status BlameRelease(const absl::Status& status) const;
  absl::Status Explain(const absl::Status& status) const;

  rpc::Access access_;
  std::optional<PrivateServer> private_server_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Api> api_;
  v1::HelloResponse hello_;
  absl::Duration patience_ = absl::Seconds(2);
  absl::Duration call_timeout_ = absl::Seconds(10);
  bool said_link_is_down_ = false;
  std::function<void(const std::string&)> announce_;
  std::shared_ptr<Ticker> agent_watch_;
};

}  // namespace benchlane::client
