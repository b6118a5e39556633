#include "lib/spec/image.h"

#include "absl/strings/strip.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::spec {

bool IsImage(absl::string_view image) {
  // The grammar of the OCI distribution specification.
  static const LazyRE2 kName = {R"(([a-zA-Z0-9][a-zA-Z0-9.-]*(:\d+)?/)?)"
                                R"([a-z0-9]+((\.|__?|-+|/)[a-z0-9]+)*)"
                                R"((:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?)"};
  // Podman would read `dir:x` or `oci-archive:x` from the agent's disk.
  static const LazyRE2 kTransport = {
      "(atomic|containers-storage|dir|docker(-archive|-daemon)?|oci(-archive)?|ostree|sif|tarball):"
      ".*"};
  static const LazyRE2 kFile = {R"(/[^\x00-\x1f]*\.sif)"};
  const std::string text(image);
  if (IsImageFile(image)) return text.size() <= 4000 && RE2::FullMatch(text, *kFile);
  return text.size() <= 500 && RE2::FullMatch(text, *kName) && !RE2::FullMatch(text, *kTransport);
}

bool IsImageDigest(absl::string_view text) {
  return absl::ConsumePrefix(&text, "sha256:") && IsSha256(text);
}

std::string RepositoryOf(absl::string_view image) {
  image = image.substr(0, image.find('@'));
  return std::string(image.substr(0, image.find(':', image.rfind('/') + 1)));
}

absl::Status ReadImage(const Node& job, Scope& scope, v1::Command& command) {
  const Node* node = job.Find("image");
  if (node == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text, scope.Text(*node));
  const absl::string_view image = absl::StripPrefix(text, "docker://");
  if (!text.empty() && !IsImage(image)) {
    return node->where.Error(Quoted(text), " cannot name an image; write it like ",
                             "nvcr.io/nvidia/pytorch:25.06-py3, in lower case up to the tag, or ",
                             "give the absolute path of a .sif file on the agent");
  }
  command.set_image(std::string(image));
  return absl::OkStatus();
}

}  // namespace benchlane::spec
