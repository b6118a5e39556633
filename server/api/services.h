#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/api/backend.h"

namespace benchlane::server {

std::unique_ptr<grpc::Service> MakeSourceService(Backend& backend);
std::unique_ptr<grpc::Service> MakeTrackingService(Backend& backend);
std::unique_ptr<grpc::Service> MakeUserService(Backend& backend);
std::unique_ptr<grpc::Service> MakeAgentService(Backend& backend);
std::unique_ptr<grpc::Service> MakeHistoryService(Backend& backend);
std::unique_ptr<grpc::Service> MakeVerdictService(Backend& backend);
std::unique_ptr<grpc::Service> MakePoolService(Backend& backend);

}  // namespace benchlane::server
