#include "lib/secrets/files.h"

#include <string>

#include "absl/strings/match.h"
#include "lib/secrets/regex.h"

namespace benchlane::secrets {
namespace {

// A data set may quote anything, so only a file of a script's size is searched for everything.
constexpr size_t kMaxScriptBytes = size_t{64} << 10;

}  // namespace

bool IsCredentialPath(absl::string_view path) {
  static const LazyRE2 kUsual = {
      // Folders.
      R"((?:^|/)(?:\.ssh|\.gnupg|\.aws|\.azure|\.kube|\.oci|\.ngc|\.config/gcloud|\.password-store|)"
      R"(\.modelscope/credentials)/|)"
      // Files.
      R"((?:^|/)(?:#?\.env(?:[._ -][^/]*|[~#])?|[._]netrc|\.git-credentials|\.pypirc|\.pgpass|\.my\.cnf|)"
      R"(\.htpasswd|\.s3cfg|\.boto|\.obsutilconfig|\.ossutilconfig|\.vault-token|\.databrickscfg|)"
      R"(\.comet\.config|\.dockercfg|\.docker/config\.json|gh/hosts\.yml|\.cargo/credentials\.toml|)"
      R"(\.?huggingface/(?:token|stored_tokens)|kaggle\.json|clearml\.conf|rclone\.conf|kubeconfig|)"
      R"(\.?credentials(?:\.json|\.csv)?|client_secret[^/]*\.json|\.?secrets\.(?:toml|ya?ml|json|env)|)"
      R"(id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[^/]*\.(?:key|p12|pfx|jks|keystore|ppk|keytab|kdbx)|)"
      R"(\.(?:bash|zsh|python|psql|mysql)_history)$)",
      RE2::Latin1};
  static const LazyRE2 kTemplate = {R"((?:^|/)\.env[^/]*[._-](?:example|sample|template|dist)$)",
                                    RE2::Latin1};
  return Mentions(path, kUsual) && !Mentions(path, kTemplate);
}

bool IsCredentialFolder(absl::string_view name) {
  return name == "certs" || name == "secrets" || IsCredentialPath(std::string(name) + "/");
}

bool IsCredentialPattern(absl::string_view pattern) {
  static const LazyRE2 kWords = {
      R"((?i)\.(?:pem|key|der|env|p12|pfx|jks)(?:$|[.*])|^id_|secret|credential)", RE2::Latin1};
  return Mentions(pattern, kWords);
}

std::optional<Sighting> FindCredentialInFile(absl::string_view path, absl::string_view content) {
  if (content.size() <= kMaxScriptBytes) return FindCredential(content);
  const bool code = absl::EndsWith(path, ".ipynb") || absl::EndsWith(path, ".py");
  return code ? FindToken(content) : FindPrivateKey(content);
}

}  // namespace benchlane::secrets
