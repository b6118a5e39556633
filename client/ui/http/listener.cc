#include "client/ui/http/listener.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::client::ui {
namespace {

namespace http = boost::beast::http;

constexpr int kMostConnections = 128;
// Browsers send the cookies of every program on the same host.
constexpr size_t kMostHeadBytes = 60 << 10;
constexpr absl::Duration kTimeForHead = absl::Seconds(10);
constexpr timeval kTimeForWrite = {.tv_sec = 60};

// INVALID_ARGUMENT if what came is not a request, and CANCELLED if too little came.
absl::StatusOr<Request> ReadRequest(int socket) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kMostHeadBytes);
  const absl::Duration deadline = Monotonic() + kTimeForHead;
  for (std::string input; !parser.is_header_done();) {
    pollfd ready = {.fd = socket, .events = POLLIN};
    const int64_t left_ms = absl::ToInt64Milliseconds(deadline - Monotonic());
    if (left_ms <= 0 || poll(&ready, 1, left_ms) <= 0) return absl::CancelledError();
    char buffer[16 << 10];
    const ssize_t count = read(socket, buffer, sizeof buffer);
    if (count <= 0) return absl::CancelledError();
    input.append(buffer, count);
    boost::beast::error_code error;
    input.erase(0, parser.put(boost::asio::const_buffer(input.data(), input.size()), error));
    if (error && error != http::error::need_more) return Invalid("bad request: ", error.message());
  }
  const auto& head = parser.get();
  const std::pair<std::string, std::string> target =
      absl::StrSplit(std::string(head.target()), absl::MaxSplits('?', 1));
  Request request{std::string(head.method_string()), target.first, Query(target.second),
                  std::string(head[http::field::host])};
  for (auto [field, end] = head.equal_range(http::field::cookie); field != end; ++field) {
    absl::StrAppend(&request.cookies, std::string(field->value()), ";");
  }
  return request;
}

absl::Status WriteResponse(int socket, const Response& response) {
  std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ",
      std::string(http::obsolete_reason(http::int_to_status(response.status))),
      "\r\nConnection: close\r\nContent-Type: ", response.type,
      "\r\nContent-Length: ", response.stream ? response.stream_size : std::ssize(response.body));
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&head, "\r\n", name, ": ", value);
  }
  RETURN_IF_ERROR(WriteAll(socket, absl::StrCat(head, "\r\n\r\n", response.body)));
  if (!response.stream) return absl::OkStatus();
  return response.stream([&](absl::string_view bytes) { return WriteAll(socket, bytes); });
}

// A failure only ends the connection, which the browser tells from the length that was promised.
void AnswerConnection(const Fd socket, const Listener::Handler& handle) {
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kTimeForWrite, sizeof kTimeForWrite);
  const absl::StatusOr<Request> request = ReadRequest(socket.get());
  if (absl::IsCancelled(request.status())) return;
  WriteResponse(socket.get(),
                request.ok()
                    ? handle(*request)
                    : Response{.status = 400, .body = std::string(request.status().message())})
      .IgnoreError();
}

}  // namespace

absl::StatusOr<Listener> Listener::Open(const std::string& host, int port) {
  const std::string failure = absl::StrCat("cannot listen on port ", port, " of ", host);
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found)) {
    return Invalid(failure, ": ", gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  Fd own(socket(address->ai_family, SOCK_STREAM, 0));
  const int on = 1;
  if (!own.valid() || setsockopt(own.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(own.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(own.get(), SOMAXCONN) != 0 ||
      getsockname(own.get(), address->ai_addr, &address->ai_addrlen) != 0) {
    if (errno == EADDRINUSE) return Invalid(failure, ": it is in use; port 0 picks a free one");
    return Invalid(ErrnoError(failure).message());
  }
  // IPv4 and IPv6 have it in the same place.
  return Listener(std::move(own),
                  ntohs(reinterpret_cast<sockaddr_in*>(address->ai_addr)->sin_port));
}

void Listener::Serve(const Handler& handle) const {
  std::signal(SIGPIPE, SIG_IGN);
  std::mutex mutex;
  std::condition_variable freed;
  int open = 0;
  while (true) {
    Fd connection(accept(socket_.get(), nullptr, nullptr));
    if (!connection.valid()) {
      absl::SleepFor(absl::Milliseconds(10));  // Descriptors may have run out.
      continue;
    }
    std::unique_lock lock(mutex);
    freed.wait(lock, [&] { return open < kMostConnections; });
    ++open;
    std::thread([&, connection = std::move(connection)]() mutable {
      AnswerConnection(std::move(connection), handle);
      const std::lock_guard done(mutex);
      --open;
      freed.notify_one();
    }).detach();
  }
}

}  // namespace benchlane::client::ui
