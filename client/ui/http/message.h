#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/file.h"

namespace benchlane::client::ui {

// An address's parameters, decoded.
class Query {
 public:
  Query() = default;
  // `text` is what follows the "?".
  explicit Query(absl::string_view text);

  bool Has(const std::string& name) const { return values_.contains(name); }
  // Empty if it is absent.
  std::string Bytes(const std::string& name) const;
  // The same, made fit for a Protobuf string.
  std::string Text(const std::string& name) const;
  // From 0 to `most`. Without `absent`, it is required.
  absl::StatusOr<int64_t> Number(const std::string& name,
                                 std::optional<int64_t> absent = std::nullopt,
                                 int64_t most = INT64_MAX) const;

 private:
  std::map<std::string, std::string> values_;
};

struct Request {
  std::string method;
  std::string path;
  Query query;
  std::string host;
  // Of all its Cookie headers.
  std::string cookies;
};

struct Response {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`, for one too large to hold. It gives exactly `stream_size` bytes, or fails.
  std::function<absl::Status(const ByteSink&)> stream;
  int64_t stream_size = 0;
};

}  // namespace benchlane::client::ui
