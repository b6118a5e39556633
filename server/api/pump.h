#pragma once

#include <grpcpp/server_context.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/work_pool.h"
#include "lib/rpc/channel.h"
#include "server/api/notifier.h"

namespace benchlane::server {

// The token or agent secret that came with a call.
inline std::string SecretOf(const grpc::ServerContextBase& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return "";
  return std::string(absl::StripPrefix({header->second.data(), header->second.size()}, "Bearer "));
}

enum class PumpAction { kSend, kWait, kEnd };

// A server stream that holds no thread while it waits. Produce runs on a pool, one call at a time:
// at the start, after each message has gone, and when the topic is notified.
template <typename Reactor, typename Response>
class Pump : public Reactor {
 public:
  // Makes a stream that owns itself until gRPC is done with it.
  template <typename Stream, typename... Args>
  static Stream* Launch(Args&&... args) {
    const auto stream = std::make_shared<Stream>(std::forward<Args>(args)...);
    stream->self_ = stream;
    stream->Wake();
    return stream.get();
  }

  void OnWriteDone(bool ok) override {
    if (!ok) OnCancel();
    PostStep();
  }

  void OnCancel() override {
    {
      const std::lock_guard lock(mutex_);
      cancelled_ = true;
    }
    Wake();
  }

  void OnDone() override {
    if (subscription_) notifier_.Unsubscribe(*subscription_);
    // Destructors may take locks, which must not be waited for on gRPC's threads.
    pool_.Post([self = std::move(self_)] {});
  }

 protected:
  Pump(WorkPool& pool, Notifier& notifier) : pool_(pool), notifier_(notifier) {}

  // An error ends the stream with it.
  virtual absl::StatusOr<PumpAction> Produce(Response& response) = 0;

  // From Produce, before it first looks at what the topic is about. It has one at a time.
  void Listen(const std::string& topic) {
    if (subscription_ && (*subscription_)->first == topic) return;
    if (subscription_) notifier_.Unsubscribe(*subscription_);
    subscription_ = notifier_.Subscribe(topic, [this] { Wake(); });
  }

  void Wake() {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    if (!std::exchange(busy_, true)) PostStep();
  }

 private:
  void PostStep() {
    pool_.Post([self = self_] { self->TakeStep(); });
  }

  void TakeStep() {
    std::unique_lock lock(mutex_);
    while (true) {
      woken_ = false;
      const bool cancelled = cancelled_;
      lock.unlock();
      response_ = Response();
      const absl::StatusOr<PumpAction> step =
          cancelled ? absl::CancelledError() : Produce(response_);
      // `busy_` stays set through a write, and for good after the end.
      if (!step.ok() || *step == PumpAction::kEnd) return this->Finish(rpc::ToGrpc(step.status()));
      if (*step == PumpAction::kSend) return this->StartWrite(&response_);
      lock.lock();
      if (!woken_) break;
    }
    busy_ = false;
  }

  WorkPool& pool_;
  Notifier& notifier_;
  std::shared_ptr<Pump> self_;
  std::optional<Notifier::Subscription> subscription_;
  Response response_;

  std::mutex mutex_;  // Guards all below.
  bool busy_ = false;
  bool woken_ = false;
  bool cancelled_ = false;
};

}  // namespace benchlane::server
