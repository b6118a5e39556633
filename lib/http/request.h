#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Calls to other people's services. Their addresses hold secrets, so no error here repeats one.
namespace benchlane::http {

struct Request {
  std::string method;
  std::string url;
  // Each as "Name: value".
  std::vector<std::string> headers;
  // Empty for none.
  std::string json;
};

struct Response {
  int status = 0;
  // By their names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  // OK for a success, UNAVAILABLE where another try may do, and else FAILED_PRECONDITION.
  absl::Status Outcome() const;
};

// Follows no redirect, and gives up after 20 s or 32 MiB. UNAVAILABLE if no answer came.
absl::StatusOr<Response> Send(const Request& request);

// All but letters, digits and "-._~" as %XX.
std::string PercentEncoded(absl::string_view bytes);

}  // namespace benchlane::http
