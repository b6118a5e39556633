#include "benchlane/v1/sources.grpc.pb.h"
#include "server/api/services.h"
#include "server/api/unary.h"
#include "server/storage/sources.h"

namespace benchlane::server {

// Not file-local, so that Answer finds it.
absl::StatusOr<v1::PatchManifestResponse> Handle(const Call& call,
                                                 const v1::PatchManifestRequest& request) {
  return PatchManifest(call.backend.data, request, call.now());
}

namespace {

class SourceService final : public v1::SourceService::Service {
 public:
  explicit SourceService(Backend& backend) : backend_(backend) {}

  BENCHLANE_UNARY(PatchManifest, PatchManifestRequest, PatchManifestResponse, ROLE_USER)

 private:
  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSourceService(Backend& backend) {
  return std::make_unique<SourceService>(backend);
}

}  // namespace benchlane::server
