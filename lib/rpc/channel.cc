#include "lib/rpc/channel.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <openssl/ssl.h>

#include <future>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace benchlane::rpc {
namespace {

gpr_timespec DeadlineIn(absl::Duration span) {
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_millis(absl::ToInt64Milliseconds(span), GPR_TIMESPAN));
}

}  // namespace

void InitProcess() {
  // Debian's Abseil would otherwise track every lock's order, at a cost on each call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // gRPC's errors reach us as statuses; its own log lines would only repeat them obscurely.
  if (GetEnv("GRPC_VERBOSITY").empty()) gpr_set_log_function([](gpr_log_func_args*) {});
}

std::shared_ptr<grpc::Channel> OpenChannel(const Access& access) {
  // OpenSSL and gRPC each take milliseconds to start, and can do so side by side.
  const std::future<void> tls_ready =
      std::async(IsUnixAddress(access.address) ? std::launch::deferred : std::launch::async,
                 [] { SSL_CTX_free(SSL_CTX_new(TLS_client_method())); });
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 3'000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A fixed window bounds the memory behind a slow reader, and spares a ping for most messages.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20);
  // One Sync message holds the specs of all the tasks that an agent is yet to start.
  arguments.SetMaxReceiveMessageSize(256 << 20);
  if (IsUnixAddress(access.address)) {
    return grpc::CreateCustomChannel(access.address, grpc::InsecureChannelCredentials(), arguments);
  }
  arguments.SetSslTargetNameOverride(kServerName);
  return grpc::CreateCustomChannel(
      access.address, grpc::SslCredentials({.pem_root_certs = access.certificate}), arguments);
}

void PauseForLink(grpc::Channel& channel) {
  if (channel.GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY) {
    return absl::SleepFor(absl::Milliseconds(100));
  }
  channel.WaitForConnected(DeadlineIn(absl::Milliseconds(500)));
}

std::unique_ptr<grpc::ClientContext> MakeContext(const std::string& token, absl::Duration timeout) {
  auto context = std::make_unique<grpc::ClientContext>();
  context->AddMetadata("authorization", "Bearer " + token);
  if (timeout != absl::InfiniteDuration()) context->set_deadline(DeadlineIn(timeout));
  return context;
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), Shorten(status.message(), 1000)};
}

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

}  // namespace benchlane::rpc
