#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "lib/rpc/access.h"

namespace benchlane::rpc {

// The name in every server's certificate. Trust rests on the pinned certificate and not on a host
// name, so a server can move or be reached through a tunnel.
inline constexpr char kServerName[] = "benchlane";

// Sets up gRPC and Abseil for one of our programs. Call it first in main, before any thread starts.
void InitProcess();

std::shared_ptr<grpc::Channel> OpenChannel(const Access& access);

// The pause between two tries. gRPC connects only while somebody waits on the channel, so a plain
// sleep would put off a reconnection by seconds.
void PauseForLink(grpc::Channel& channel);

// A context for one call. An infinite `timeout` sets no deadline.
std::unique_ptr<grpc::ClientContext> MakeContext(const std::string& token, absl::Duration timeout);

absl::Status FromGrpc(const grpc::Status& status);

// The message is cut to a length, and cleaned to a form, that gRPC can carry.
grpc::Status ToGrpc(const absl::Status& status);

// Whether the same call may succeed later because only the link or the server was down.
bool IsTransient(const absl::Status& status);

}  // namespace benchlane::rpc
