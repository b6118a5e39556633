#include "benchlane/v1/pool.grpc.pb.h"
#include "server/api/services.h"
#include "server/api/unary.h"

namespace benchlane::server {

absl::StatusOr<v1::ListDemandResponse> Handle(const Call& call, const v1::ListDemandRequest&) {
  ASSIGN_OR_RETURN(const Coordinator::Load load, call.backend.coordinator.CurrentLoad());
  v1::ListDemandResponse response;
  response.mutable_demands()->Assign(load.demands.begin(), load.demands.end());
  return response;
}

absl::StatusOr<v1::SyncPoolResponse> Handle(const Call& call, const v1::SyncPoolRequest& request) {
  return call.backend.coordinator.SyncPool(call.caller, request);
}

namespace {

class PoolService final : public v1::PoolService::Service {
 public:
  explicit PoolService(Backend& backend) : backend_(backend) {}

  BENCHLANE_UNARY(ListDemand, ListDemandRequest, ListDemandResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(SyncPool, SyncPoolRequest, SyncPoolResponse, ROLE_AGENT)

 private:
  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakePoolService(Backend& backend) {
  return std::make_unique<PoolService>(backend);
}

}  // namespace benchlane::server
