#include "client/link/session.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "client/link/console.h"
#include "client/link/home.h"
#include "lib/base/process.h"
#include "lib/base/protocol.h"
#include "lib/base/release.h"
#include "lib/base/tag.h"

namespace benchlane::client {

Session::Session(rpc::Access access, std::optional<PrivateServer> private_server,
                 std::shared_ptr<grpc::Channel> channel)
    : access_(std::move(access)),
      private_server_(std::move(private_server)),
      channel_(std::move(channel)),
      api_(v1::UserService::NewStub(channel_)) {}

absl::StatusOr<Session> Session::Open() {
  fs::path file = GetEnv("BENCHLANE_ACCESS");
  if (file.empty()) {
    ASSIGN_OR_RETURN(const Home home, FindHome());
    if (!PathExists(home.login)) {
      const PrivateServer own(home.local);
      ASSIGN_OR_RETURN(rpc::Access access, own.EnsureRunning());
      return Open(std::move(access), own);
    }
    file = home.login;
  }
  ASSIGN_OR_RETURN(rpc::Access access, rpc::ReadAccess(file));
  return Open(std::move(access));
}

bool Session::WouldBeNew() {
  const Home home = FindHome().value_or(Home());
  return GetEnv("BENCHLANE_ACCESS").empty() && !PathExists(home.login) && !PathExists(home.local);
}

bool Session::WouldBePrivate() {
  fs::path file = GetEnv("BENCHLANE_ACCESS");
  if (file.empty()) {
    file = FindHome().value_or(Home()).login;
    if (!PathExists(file)) return true;
  }
  return rpc::IsUnixAddress(rpc::ReadAccess(file).value_or(rpc::Access()).address);
}

absl::StatusOr<Session> Session::Open(rpc::Access access,
                                      std::optional<PrivateServer> private_server) {
  std::shared_ptr<grpc::Channel> channel = rpc::OpenChannel(access);
  // Closing the last channel waits for gRPC's threads: 5 ms as a rule, and now and then 100.
  [[maybe_unused]] static const std::shared_ptr<grpc::Channel> kept_open = channel;
  Session session(std::move(access), std::move(private_server), std::move(channel));
  v1::HelloRequest hello;
  hello.set_protocol(kProtocol);
  hello.set_version(BENCHLANE_VERSION);
  ASSIGN_OR_RETURN(session.hello_, session.Call(&Api::Hello, hello));
  // From here on, keepalive pings find a server that has gone, and a restart is waited for.
  session.call_timeout_ = absl::InfiniteDuration();
  session.patience_ = absl::Seconds(30);
  return session;
}

absl::Status Session::Persist(
    absl::FunctionRef<absl::Status(Api&, grpc::ClientContext&, bool&)> attempt) {
  for (std::optional<absl::Duration> down_since;; rpc::PauseForLink(*channel_)) {
    bool progress = false;
    const absl::Status status =
        attempt(*api_, *rpc::MakeContext(access_.token, call_timeout_), progress);
    if (!rpc::IsTransient(status)) {
      NoteLinkIsUp();
      return absl::IsUnimplemented(status) ? BlameRelease(status) : Explain(BlameRelease(status));
    }
    if (progress || !down_since) down_since = Monotonic();
    const absl::Duration down_for = Monotonic() - *down_since;
    if (down_for >= patience_ || absl::IsDeadlineExceeded(status)) return Explain(status);
    if (down_for > absl::Seconds(3) && !std::exchange(said_link_is_down_, true)) {
      Announce(absl::StrCat("lost the link to ", access_.address,
                            "; runs go on, and this keeps trying"));
    }
    if (private_server_ && down_for > absl::Seconds(1)) {
      RETURN_IF_ERROR(private_server_->Revive());
    }
  }
}

void Session::NoteLinkIsUp() {
  if (std::exchange(said_link_is_down_, false)) Announce("the link is back");
}

void Session::Announce(const std::string& news) const { announce_ ? announce_(news) : Say(news); }

Session Session::Twin() const {
  Session twin(access_, std::nullopt, channel_);
  twin.hello_ = hello_;
  twin.NeverRepeat();
  return twin;
}

void Session::NeverGiveUp() {
  patience_ = absl::InfiniteDuration();
  if (!private_server_) return;
  agent_watch_ = std::make_shared<Ticker>(absl::Seconds(1), [own = *private_server_] {
    if (own.AgentPid() == 0) own.Revive().IgnoreError();
  });
}

absl::Status Session::BlameRelease(const absl::Status& status) const {
  const std::string& theirs = hello_.version();
  const char* remedy = is_private() ? "`benchlane local stop` lets the next command start a new one"
                                    : "upgrade the server";
  if (absl::IsUnimplemented(status)) {
    return absl::UnavailableError(
        theirs.empty()
            ? absl::StrCat("what answers at ", access_.address, " is no benchlane server")
            : absl::StrCat("the server (", theirs, ") lacks a call that this client (",
                           BENCHLANE_VERSION, ") needs; ", remedy));
  }
  const bool refused =
      absl::IsInvalidArgument(status) || (is_private() && absl::IsFailedPrecondition(status));
  if (!refused || !IsLaterRelease(BENCHLANE_VERSION, theirs)) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; the server (", theirs, ") is older than this client (",
                       BENCHLANE_VERSION, "), so if this is new, ", remedy)};
}

absl::Status Session::Explain(const absl::Status& status) const {
  if (status.ok() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
      absl::IsFailedPrecondition(status) || absl::IsAlreadyExists(status)) {
    return status;
  }
  if (absl::IsUnauthenticated(status)) {
    return WithCause(absl::UnavailableError(status.message()), Cause::kTokenRefused);
  }
  if (!rpc::IsTransient(status)) return absl::UnavailableError(status.message());
  absl::string_view cause = status.message();
  if (absl::StrContains(cause, "Ssl handshake failed")) {
    cause =
        "its certificate is not the one in the access file, or it does not speak TLS; if an admin "
        "replaced it, use `benchlane login --certificate server.crt`";
  } else if (absl::StrContains(cause, "Connection refused")) {
    cause = "nothing listens there";
  } else if (absl::IsDeadlineExceeded(status)) {
    cause = "it does not answer";
  }
  return absl::UnavailableError(
      absl::StrCat("cannot reach the server at ", access_.address, ": ", cause));
}

absl::StatusOr<v1::Job> Session::FindJob(const std::string& which, bool own) {
  v1::GetJobRequest request;
  if (int64_t id = 0; absl::SimpleAtoi(which, &id) && id > 0) {
    request.set_job_id(id);
  } else if (IsTag(which)) {
    request.set_tag(which);
  } else if (which != "last") {
    return Invalid("a job is an id, a tag or \"last\", not ", Quoted(which),
                   "; `benchlane jobs` lists them");
  }
  request.set_own(own);
  return Call(&Api::GetJob, request);
}

}  // namespace benchlane::client
