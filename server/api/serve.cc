#include "server/api/serve.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "absl/time/clock.h"
#include "benchlane/health/health.pb.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/api/calls.h"
#include "server/api/credentials.h"
#include "server/api/metrics.h"
#include "server/api/services.h"

namespace benchlane::server {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(500);

absl::StatusOr<std::string> AdvertisedAddress(const ServerOptions& options, int port) {
  if (rpc::IsUnixAddress(options.listen)) return options.listen;
  if (!options.advertise.empty()) {
    RETURN_IF_ERROR(rpc::ParseHostPort("--advertise", options.advertise).status());
    return options.advertise;
  }
  ASSIGN_OR_RETURN(const rpc::HostPort listen, rpc::ParseHostPort("--listen", options.listen));
  const std::string& host = listen.host;
  return absl::StrCat(host == "0.0.0.0" || host == "[::]" ? HostName() : host, ":", port);
}

void Configure(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Else two servers share a port.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
  // A window that gRPC may grow lets a quick sender fill a busy server's memory.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 << 20);
  // With fewer, a thread is started and ended for most calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 16);
}

absl::Status WriteAccessFiles(Backend& backend, bool is_private) {
  v1::Token token;
  token.set_created_at_ms(backend.coordinator.settings().clock());
  token.set_name("agent");
  token.set_role(v1::ROLE_AGENT);
  RETURN_IF_ERROR(EnsureAccessFile(backend.data, "agent.access", backend.advertised, token));
  const passwd* owner = is_private ? getpwuid(getuid()) : nullptr;
  token.set_name(owner == nullptr ? "admin" : ToUtf8(owner->pw_name));
  token.set_role(v1::ROLE_ADMIN);
  return EnsureAccessFile(backend.data, "admin.access", backend.advertised, token);
}

void PruneByRetention(Backend& backend, absl::Duration retention) {
  const absl::Status status =
      PruneAndRecord(backend, "server", absl::ToUnixMillis(absl::Now() - retention),
                     /*routine=*/true)
          .status();
  if (!status.ok()) LogWarning("cannot prune: ", status.message());
}

// Time is counted in ticks and not read from a clock, so a server that was paused, or whose clock
// was set, does not find every lease expired.
void KeepTime(Backend& backend, const ServerOptions& options, const sigset_t& stop_signals) {
  WorkPool pruner(1);
  absl::Duration idle_for, until_prune;
  absl::Status last_trouble;
  for (const timespec tick = absl::ToTimespec(kTick);
       sigtimedwait(&stop_signals, nullptr, &tick) < 0;) {
    const absl::Status trouble = backend.coordinator.Tick(kTick);
    if (!trouble.ok() && trouble != last_trouble) LogWarning(trouble.message());
    last_trouble = trouble;
    // The fleet may have changed, and with it why a case waits.
    if (backend.coordinator.TakeFleetChanged()) backend.notifier.NotifyAll(kJobTopics);
    for (const int64_t id : backend.uploads.growing_logs().TakeChangedJobs())
      backend.notifier.Notify(JobTopic(id));

    backend.data.database().FinishErasing();

    until_prune -= kTick;
    if (options.retention && until_prune <= absl::ZeroDuration()) {
      pruner.Post([&] { PruneByRetention(backend, *options.retention); });
      until_prune = std::clamp(*options.retention / 10, absl::Seconds(1), absl::Hours(1));
    }
    const bool idle = !backend.called.exchange(false) && backend.Idle();
    idle_for = idle ? idle_for + kTick : absl::ZeroDuration();
    if (options.idle_exit && idle_for >= *options.idle_exit) {
      return LogInfo("idle for ", FormatSpan(idle_for));
    }
  }
}

sigset_t PrepareProcess() {
  umask(077);
  // Each of the allocator's arenas keeps what its threads once needed, and there may be hundreds.
  mallopt(M_ARENA_MAX, 4);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  return stop_signals;
}

}  // namespace

absl::Status Serve(ServerOptions options) {
  const sigset_t stop_signals = PrepareProcess();
  const bool is_private = rpc::IsUnixAddress(options.listen);
  if (!is_private) RETURN_IF_ERROR(rpc::ParseHostPort("--listen", options.listen).status());
  RETURN_IF_ERROR(AdvertisedAddress(options, 0).status());
  if (!options.metrics.empty())
    RETURN_IF_ERROR(rpc::ParseHostPort("--metrics", options.metrics).status());
  ASSIGN_OR_RETURN(const std::unique_ptr<DataFolder> data, DataFolder::Open(options.data));

  options.settings.clock = [] { return absl::ToUnixMillis(absl::Now()); };
  options.settings.new_token = [] { return RandomHex(16); };
  options.settings.is_private = is_private;
  ASSIGN_OR_RETURN(options.settings.vault, Vault::Open(data->root() / "environments"));
  RETURN_IF_ERROR(data->database().Read([&](db::Connection& db) {
    options.settings.vault.EraseSpent(db, /*unknown=*/false);
    return absl::OkStatus();
  }));
  Backend backend(*data, options.settings, options.max_followers);
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::InsecureServerCredentials();
  if (!is_private) {
    ASSIGN_OR_RETURN(const KeyPair pair, LoadOrMakeKeyPair(data->root()));
    grpc::SslServerCredentialsOptions tls;
    tls.pem_key_cert_pairs.push_back({pair.key, pair.certificate});
    credentials = grpc::SslServerCredentials(tls);
    backend.advertised.certificate = pair.certificate;
  }

  const std::unique_ptr<grpc::Service> sources = MakeSourceService(backend);
  const std::unique_ptr<grpc::Service> tracking = MakeTrackingService(backend);
  const std::unique_ptr<grpc::Service> users = MakeUserService(backend);
  const std::unique_ptr<grpc::Service> agents = MakeAgentService(backend);
  const std::unique_ptr<grpc::Service> history = MakeHistoryService(backend);
  const std::unique_ptr<grpc::Service> verdicts = MakeVerdictService(backend);
  const std::unique_ptr<grpc::Service> pools = MakePoolService(backend);
  // Neither takes a token: probes cannot send one, and the API's shape is no secret.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  std::shared_ptr<void> metrics;
  if (!options.metrics.empty()) {
    ASSIGN_OR_RETURN(metrics, ExposeMetrics(options.metrics, backend.coordinator, builder));
  }
  int port = 0;
  builder.AddListeningPort(options.listen, credentials, &port);
  builder.RegisterService(users.get()).RegisterService(agents.get());
  builder.RegisterService(history.get()).RegisterService(pools.get());
  builder.RegisterService(tracking.get()).RegisterService(sources.get());
  builder.RegisterService(verdicts.get());
  // The port is known only once calls can arrive, so CreateToken waits for the address.
  std::unique_lock address_unknown(backend.advertised_mutex);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr || port == 0) {
    return Precondition("cannot listen on ", options.listen,
                        ": the port is in use, or the address is not this machine's");
  }
  backend.advertised.address = *AdvertisedAddress(options, port);
  address_unknown.unlock();

  absl::Status status = WriteAccessFiles(backend, is_private);
  if (status.ok()) {
    LogInfo("listening as ", backend.advertised.address, "; admin.access and agent.access are in ",
            data->root().native());
    backend.StartBackground();
    KeepTime(backend, options, stop_signals);
    LogInfo("stopping; runs on agents go on");
  }
  server->GetHealthCheckService()->Shutdown();
  backend.closing = true;
  backend.notifier.NotifyAll();
  server->Shutdown(absl::ToChronoTime(absl::Now() + absl::Seconds(2)));
  return status;
}

}  // namespace benchlane::server
