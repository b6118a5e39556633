#include "tests/sim/network.h"

namespace benchlane::sim {

void Network::Call(const std::string& host, std::function<Reply()> serve,
                   std::function<void(const Reply&)> then) {
  calls_.push_back({host, std::move(serve), std::move(then)});
}

void Network::StepCalls() {
  std::vector<int> ready;
  for (int i = 0; i < std::ssize(calls_); ++i) {
    if (world_.calm || (calls_[i].due <= world_.now && Reaches(calls_[i].host))) ready.push_back(i);
  }
  if (ready.empty()) return;
  std::swap(calls_[world_.Pick(ready)], calls_.back());
  Flight call = std::move(calls_.back());
  calls_.pop_back();

  if (world_.Fault("call delayed", 20)) {
    call.due = world_.now + world_.Below(kLeaseSeconds);
  } else if (world_.Fault(call.reply ? "reply dropped" : "request dropped", 25)) {
    return call.then(absl::UnavailableError("dropped"));
  } else if (call.reply) {
    return call.then(*call.reply);
  } else {
    if (world_.Fault("request doubled", 12)) {
      calls_.push_back(
          {call.host, call.serve, [](const Reply&) {}, std::nullopt, world_.now + world_.Below(4)});
    }
    call.reply = call.serve();
  }
  calls_.push_back(std::move(call));
}

void Network::StepStreams() {
  if (server_.streams().empty()) return;
  Stream& stream = *world_.Pick(server_.streams());
  // The server may be slow to notice that a peer has gone, and reads on until it does.
  if (stream.agent_closed && world_.OneIn(4)) return server_.Close(stream, absl::CancelledError());
  if (!Reaches(stream.agent_id)) return;
  if (!stream.up.empty()) {
    if (world_.Fault("report dropped", 20)) return stream.up.pop_front();
    if (world_.Fault("report doubled", 20)) stream.up.push_front(stream.up.front());
  }
  server_.Serve(stream);
}

std::optional<v1::SyncResponse> Network::Receive(Stream& stream) {
  if (stream.down.empty() || !Reaches(stream.agent_id) || world_.Fault("answer delayed", 5)) {
    return std::nullopt;
  }
  v1::SyncResponse wanted = stream.down.front();
  if (world_.Fault("answer doubled", 20)) return wanted;
  stream.down.pop_front();
  if (!world_.Fault("answer dropped", 20)) return wanted;
  stream.resend = true;
  return std::nullopt;
}

}  // namespace benchlane::sim
