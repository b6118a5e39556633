#pragma once

#include <functional>
#include <string>

#include "client/ui/http/message.h"

namespace benchlane::client::ui {

// A plain HTTP server that answers one request on each connection.
class Listener {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Port 0 picks a free one.
  static absl::StatusOr<Listener> Open(const std::string& host, int port);

  int port() const { return port_; }

  // Calls `handle` from many threads, for as long as the program runs.
  [[noreturn]] void Serve(const Handler& handle) const;

 private:
  Listener(Fd socket, int port) : socket_(std::move(socket)), port_(port) {}

  Fd socket_;
  int port_;
};

}  // namespace benchlane::client::ui
