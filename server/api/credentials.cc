#include "server/api/credentials.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/rpc/channel.h"
#include "server/api/auth.h"

namespace benchlane::server {
namespace {

template <typename T, typename Free>
std::unique_ptr<T, Free> Owned(T* pointer, Free free) {
  CHECK(pointer != nullptr);
  return {pointer, free};
}

std::string PemOf(absl::FunctionRef<int(BIO*)> write) {
  const auto buffer = Owned(BIO_new(BIO_s_mem()), BIO_free);
  CHECK(write(buffer.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(buffer.get(), &text);
  return {text, static_cast<size_t>(size)};
}

KeyPair MakeKeyPair() {
  const auto key = Owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = Owned(X509_new(), X509_free);
  X509* x509 = certificate.get();
  const auto names = Owned(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name,
                                               absl::StrCat("DNS:", rpc::kServerName).c_str()),
                           X509_EXTENSION_free);
  X509_NAME* subject = X509_get_subject_name(x509);
  const auto* common_name = reinterpret_cast<const unsigned char*>(rpc::kServerName);
  // Clients pin this very certificate, so an expiry would add nothing but an outage, and a start
  // long past spares machines whose clocks are wrong.
  CHECK(X509_set_version(x509, X509_VERSION_3) == 1 &&
        ASN1_INTEGER_set(X509_get_serialNumber(x509), 1) == 1 &&
        ASN1_TIME_set_string_X509(X509_getm_notBefore(x509), "19700101000000Z") == 1 &&
        ASN1_TIME_set_string_X509(X509_getm_notAfter(x509), "99991231235959Z") == 1 &&
        X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, common_name, -1, -1, 0) == 1 &&
        X509_set_issuer_name(x509, subject) == 1 && X509_set_pubkey(x509, key.get()) == 1 &&
        X509_add_ext(x509, names.get(), -1) == 1 && X509_sign(x509, key.get(), EVP_sha256()) > 0);
  return {PemOf([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          }),
          PemOf([&](BIO* out) { return PEM_write_bio_X509(out, x509); })};
}

}  // namespace

absl::StatusOr<KeyPair> LoadOrMakeKeyPair(const fs::path& folder) {
  const fs::path key_file = folder / "server.key";
  const fs::path certificate_file = folder / "server.crt";
  KeyPair pair;
  if (PathExists(key_file) && PathExists(certificate_file)) {
    ASSIGN_OR_RETURN(pair.key, ReadFile(key_file));
    ASSIGN_OR_RETURN(pair.certificate, ReadFile(certificate_file));
    return pair;
  }
  pair = MakeKeyPair();
  RETURN_IF_ERROR(RemoveTree(certificate_file));
  RETURN_IF_ERROR(ReplaceFile(key_file, pair.key, Durability::kSynced, 0600));
  RETURN_IF_ERROR(ReplaceFile(certificate_file, pair.certificate, Durability::kSynced));
  return pair;
}

absl::Status EnsureAccessFile(DataFolder& data, const std::string& file, rpc::Access advertised,
                              v1::Token token) {
  const fs::path path = data.root() / file;
  const absl::StatusOr<rpc::Access> old = rpc::ReadAccess(path);
  if (old.ok() && Authorise(data.database(), old->token, token.role()).ok()) {
    advertised.token = old->token;
    if (rpc::FormatAccess(advertised) == rpc::FormatAccess(*old)) return absl::OkStatus();
  } else {
    RETURN_IF_ERROR(data.database().Write([&](db::Connection& db) {
      advertised.token = MintToken(db, token);
      db::RecordEvent(db, token.created_at_ms(), "server", "token create",
                      absl::StrCat("token ", token.id(), " for ", file));
      return absl::OkStatus();
    }));
  }
  return rpc::WriteAccess(path, advertised);
}

}  // namespace benchlane::server
