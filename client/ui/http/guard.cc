#include "client/ui/http/guard.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"

namespace benchlane::client::ui {
namespace {

// By their hashes, so that the time taken says nothing of the secret.
bool IsSecret(absl::string_view given, absl::string_view secret) {
  return Sha256Hex(given) == Sha256Hex(secret);
}

// A tunnel or a proxy may have any port.
std::string NameOfHost(absl::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  const bool has_port = last != absl::string_view::npos && host[last] == ':';
  return absl::AsciiStrToLower(has_port ? host.substr(0, last) : host);
}

}  // namespace

Guard::Guard(const std::vector<std::string>& hosts, std::string token, int port)
    : token_(std::move(token)), cookie_(absl::StrCat("benchlane-", port, "=", RandomHex(24))) {
  for (const std::string& host : hosts) hosts_.push_back(NameOfHost(host));
}

bool Guard::HasCookie(const Request& request) const {
  const std::vector<absl::string_view> cookies = absl::StrSplit(request.cookies, ';');
  return std::ranges::any_of(cookies, [&](absl::string_view cookie) {
    return IsSecret(absl::StripAsciiWhitespace(cookie), cookie_);
  });
}

std::optional<Response> Guard::Intercept(const Request& request) const {
  if (const std::string host = NameOfHost(request.host);
      host.empty() || std::ranges::count(hosts_, host) == 0) {
    return Response{
        .status = 403,
        .body = absl::StrCat("This dashboard does not answer to the name ", Quoted(host),
                             ". `benchlane ui --listen` takes more with --host.\n")};
  }
  if (request.method != "GET") {
    return Response{
        .status = 405, .body = "This dashboard only reads.\n", .headers = {{"Allow", "GET"}}};
  }
  if (token_.empty()) return std::nullopt;
  if (request.path == "/" && IsSecret(request.query.Bytes("token"), token_)) {
    // The relative address and the cookie's default path both suit a proxy's prefix.
    return Response{
        .status = 303,
        .headers = {{"Location", "./"}, {"Set-Cookie", cookie_ + "; HttpOnly; SameSite=Lax"}}};
  }
  if (HasCookie(request)) return std::nullopt;
  return Response{.status = 403,
                  .body = "Open the link that `benchlane ui` printed. Each start has a new one.\n"};
}

void Harden(Response& response) {
  response.headers.insert(
      response.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
}

}  // namespace benchlane::client::ui
