#pragma once

#include <grpcpp/server_builder.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/coordinator/coordinator.h"

namespace benchlane::server {

// Serves Prometheus metrics over HTTP at `address`, for as long as the result is held, and has the
// server that `builder` makes time its calls. docs/api.md lists the metrics.
absl::StatusOr<std::shared_ptr<void>> ExposeMetrics(const std::string& address,
                                                    Coordinator& coordinator,
                                                    grpc::ServerBuilder& builder);

}  // namespace benchlane::server
