#include "lib/base/hash.h"

#include <openssl/evp.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "lib/base/status.h"

namespace benchlane {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Looked up once: that takes far longer than hashing a token.
  static const EVP_MD* const kMethod = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  CHECK(context_ != nullptr && EVP_DigestInit_ex(context_.get(), kMethod, nullptr) == 1);
}

void Sha256::Add(absl::string_view bytes) {
  CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Sha256::Finish() {
  unsigned char digest[32];
  CHECK(EVP_DigestFinal_ex(context_.get(), digest, nullptr) == 1);
  return absl::BytesToHexString({reinterpret_cast<char*>(digest), sizeof digest});
}

std::string Sha256Hex(absl::string_view bytes) {
  Sha256 hash;
  hash.Add(bytes);
  return hash.Finish();
}

bool IsHex(absl::string_view text, size_t bytes) {
  return text.size() == 2 * bytes && std::ranges::count_if(text, [](char digit) {
                                       return static_cast<unsigned char>(digit - '0') > 9 &&
                                              static_cast<unsigned char>(digit - 'a') > 5;
                                     }) == 0;
}

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  CHECK(getentropy(random.data(), random.size()) == 0);
  return absl::BytesToHexString(random);
}

}  // namespace benchlane
