#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/ui/http/message.h"

namespace benchlane::client::ui {

// Decides who is let in. docs/security.md has the reasons.
class Guard {
 public:
  // `hosts` are the names that it is reached by besides loopback's. With an empty `token`, whoever
  // knows one of them is let in.
  Guard(const std::vector<std::string>& hosts, std::string token, int port);

  // The refusal, or the redirect that trades the token for a cookie. Absent if the request may
  // pass.
  std::optional<Response> Intercept(const Request& request) const;

 private:
  bool HasCookie(const Request& request) const;

  std::vector<std::string> hosts_ = {"localhost", "127.0.0.1", "[::1]"};
  const std::string token_;
  // NAME=VALUE. Browsers share cookies between ports, so the name has the port.
  const std::string cookie_;
};

// Adds the headers that keep a browser from running, framing or keeping what it should not.
void Harden(Response& response);

}  // namespace benchlane::client::ui
