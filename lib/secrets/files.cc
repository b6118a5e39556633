#include "lib/secrets/files.h"

#include <string>

#include "lib/secrets/detect.h"
#include "re2/re2.h"

namespace benchlane::secrets {
namespace {

// A data set may quote anything, so only a file of a script's size is searched for tokens.
constexpr size_t kMaxScriptBytes = size_t{64} << 10;

bool Mentions(absl::string_view text, const LazyRE2& regex) {
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), *regex);
}

}  // namespace

bool IsCredentialPath(absl::string_view path) {
  static const LazyRE2 kUsual = {
      // Folders.
      R"((?:^|/)(?:\.ssh|\.gnupg|\.aws|\.azure|\.kube|\.oci|\.ngc|\.config/gcloud|\.password-store|)"
      R"(\.modelscope/credentials)/|)"
      // Files.
      R"((?:^|/)(?:\.env(?:[.-][^/]*|~)?|[._]netrc|\.git-credentials|\.pypirc|\.pgpass|\.my\.cnf|)"
      R"(\.htpasswd|\.s3cfg|\.boto|\.obsutilconfig|\.ossutilconfig|\.vault-token|\.databrickscfg|)"
      R"(\.comet\.config|\.dockercfg|\.docker/config\.json|gh/hosts\.yml|\.cargo/credentials\.toml|)"
      R"(\.?huggingface/(?:token|stored_tokens)|kaggle\.json|clearml\.conf|rclone\.conf|kubeconfig|)"
      R"(\.?credentials(?:\.json|\.csv)?|client_secret[^/]*\.json|\.?secrets\.(?:toml|ya?ml|json|env)|)"
      R"(id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[^/]*\.(?:p12|pfx|jks|keystore|ppk|keytab|kdbx)|)"
      R"(\.(?:bash|zsh|python|psql|mysql)_history)$)",
      RE2::Latin1};
  static const LazyRE2 kTemplate = {R"((?:^|/)\.env[^/]*[.-](?:example|sample|template|dist)$)",
                                    RE2::Latin1};
  return Mentions(path, kUsual) && !Mentions(path, kTemplate);
}

bool SpeaksOfCredentials(absl::string_view name) {
  static const LazyRE2 kWords = {
      R"((?i)(?:^|[^a-z])(?:pem|keys?|env|id|certs?|secrets?|credentials?|p12|pfx|jks)(?:$|[^a-z]))",
      RE2::Latin1};
  return Mentions(name, kWords) || IsCredentialPath(std::string(name) + "/");
}

bool HoldsCredential(absl::string_view path, absl::string_view content) {
  if (content.size() > kMaxScriptBytes) return FindPrivateKey(content).has_value();
  static const LazyRE2 kConfiguration = {
      R"((?:\.(?:env|sh|bash|json|ya?ml|toml|ini|cfg|conf|properties|tfvars)|(?:^|/)\.[^/]*)$)",
      RE2::Latin1};
  return (Mentions(path, kConfiguration) ? FindCredential(content) : FindToken(content))
      .has_value();
}

}  // namespace benchlane::secrets
