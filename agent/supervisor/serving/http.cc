#include "agent/supervisor/serving/http.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "absl/strings/str_cat.h"

namespace benchlane::agent {

absl::StatusOr<std::string> GetFromService(int port, const std::string& path,
                                           absl::Duration timeout) {
  namespace http = boost::beast::http;
  namespace ip = boost::asio::ip;
  using Error = boost::system::error_code;
  constexpr size_t kMostBodyBytes = size_t{64} << 20;

  http::request<http::empty_body> request(http::verb::get, path, 11);
  request.set(http::field::host, absl::StrCat("localhost:", port));
  request.keep_alive(false);
  http::response_parser<http::string_body> parser;
  parser.body_limit(kMostBodyBytes);
  boost::beast::flat_buffer buffer;
  Error error = boost::asio::error::timed_out;
  boost::asio::io_context context;
  ip::tcp::socket socket(context);
  const auto exchange = [&](const Error& connected) {
    Error written;
    if (!connected) http::write(socket, request, written);
    if (connected || written) return void(error = connected ? connected : written);
    http::async_read(socket, buffer, parser, [&](const Error& read, size_t) { error = read; });
  };
  const auto at = [&](const ip::address& address) {
    return ip::tcp::endpoint(address, static_cast<uint16_t>(port));
  };
  // A server that was told "localhost" may have taken either address.
  socket.async_connect(at(ip::address_v4::loopback()), [&](const Error& first) {
    if (!first) return exchange(first);
    socket = ip::tcp::socket(context);
    socket.async_connect(at(ip::address_v6::loopback()),
                         [&, first](const Error& second) { exchange(second ? first : second); });
  });
  context.run_for(absl::ToChronoMilliseconds(timeout));
  if (error) return absl::UnavailableError(error.message());
  const unsigned status = parser.get().result_int();
  if (status / 100 == 2) return std::move(parser.get().body());
  if (status / 100 == 3 && !path.ends_with('/') &&
      std::string(parser.get()[http::field::location]).ends_with(path + "/")) {
    return GetFromService(port, path + "/", timeout);
  }
  return absl::UnavailableError(absl::StrCat("status ", status));
}

}  // namespace benchlane::agent
