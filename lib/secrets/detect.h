#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

// Telling credentials from other text. It finds what is plainly one, and leaves alone what might
// not be, since whatever it finds is refused or left behind.
namespace benchlane::secrets {

struct Sighting {
  size_t offset = 0;
  // Such as "a Hugging Face token". It holds nothing of the value.
  std::string what;

  int64_t LineIn(absl::string_view text) const {
    return 1 + std::count(text.begin(), text.begin() + offset, '\n');
  }
};

// A private key in PEM, DER, OpenSSH, PGP, PuTTY or age form. Code that only names the header is
// none.
std::optional<Sighting> FindPrivateKey(absl::string_view text);

// That, or a token with a prefix that its issuer gives all of them.
std::optional<Sighting> FindToken(absl::string_view text);

// Those, a password in a URL, or a long opaque value of an option, variable or key that is named
// like a credential.
std::optional<Sighting> FindCredential(absl::string_view text);

}  // namespace benchlane::secrets
