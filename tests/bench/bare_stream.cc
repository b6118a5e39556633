// The baseline for storing a log: one gRPC stream over TLS, from a file into a file, with no hash,
// compression or parsing. Prints the seconds until the copy is on disk.
//
// Usage: bare_stream DATA_FOLDER FROM TO    the folder lends its key and certificate

#include <fcntl.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include <iostream>

#include "benchlane/v1/user_service.grpc.pb.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/rpc/channel.h"

namespace benchlane {
namespace {

class Receiver final : public v1::UserService::Service {
 public:
  explicit Receiver(Fd file) : file_(std::move(file)) {}

  grpc::Status PutBlobs(grpc::ServerContext*, grpc::ServerReader<v1::BlobBatch>* reader,
                        v1::PutBlobsResponse*) override {
    for (v1::BlobBatch batch; reader->Read(&batch);) {
      CHECK(WriteAll(file_.get(), batch.pieces(0).data()).ok());
    }
    CHECK(fsync(file_.get()) == 0);
    return grpc::Status::OK;
  }

 private:
  const Fd file_;
};

absl::StatusOr<absl::Duration> TimeCopy(const fs::path& data, const fs::path& from,
                                        const fs::path& to) {
  ASSIGN_OR_RETURN(const std::string key, ReadFile(data / "server.key"));
  ASSIGN_OR_RETURN(const std::string certificate, ReadFile(data / "server.crt"));
  ASSIGN_OR_RETURN(Fd copy, OpenFile(to, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  Receiver receiver(std::move(copy));
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({key, certificate});
  int port = 0;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::SslServerCredentials(tls), &port)
          .RegisterService(&receiver)
          .BuildAndStart();
  v1::UserService::Stub stub(
      rpc::OpenChannel({.address = absl::StrCat("127.0.0.1:", port), .certificate = certificate}));

  const absl::Duration start = Monotonic();
  grpc::ClientContext context;
  v1::PutBlobsResponse response;
  const auto writer = stub.PutBlobs(&context, &response);
  v1::BlobBatch batch;
  v1::BlobPiece& piece = *batch.add_pieces();
  RETURN_IF_ERROR(ReadChunks(from, [&](absl::string_view chunk) {
    piece.set_data(chunk.data(), chunk.size());
    return writer->Write(batch) ? absl::OkStatus() : absl::CancelledError();
  }));
  writer->WritesDone();
  RETURN_IF_ERROR(rpc::FromGrpc(writer->Finish()));
  return Monotonic() - start;
}

}  // namespace
}  // namespace benchlane

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  benchlane::rpc::InitProcess();
  const absl::StatusOr<absl::Duration> took = benchlane::TimeCopy(argv[1], argv[2], argv[3]);
  if (!took.ok()) {
    std::cerr << took.status() << "\n";
    return 1;
  }
  std::cout << absl::ToDoubleSeconds(*took) << "\n";
  return 0;
}
