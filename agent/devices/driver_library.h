#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/base/text.h"

namespace benchlane::agent {

// The name and parameters of a C function that returns an int code.
template <typename... Parameters>
struct DriverFunction {
  const char* name;
};

// A zeroed output with room after it, since the vendors' structs have grown between releases.
template <typename T>
struct Padded {
  T value{};
  std::array<char, 512> room{};
};

// What a driver wrote into `buffer`, as UTF-8. It need not end in a NUL.
template <size_t kSize>
std::string DriverText(const std::array<char, kSize>& buffer) {
  const absl::string_view bytes(buffer.data(), kSize);
  return ToUtf8(bytes.substr(0, bytes.find('\0')));
}

// A vendor's library, loaded at run time so that building needs no vendor SDK.
class DriverLibrary {
 public:
  // Loads a path, or a bare name by the ordinary library search; NOT_FOUND gives the loader's
  // reason. `missing_code` is what a call returns when the library lacks the function.
  static absl::StatusOr<DriverLibrary> Open(const std::string& name, int missing_code);

  template <typename... Parameters>
  int Call(DriverFunction<Parameters...> function,
           std::type_identity_t<Parameters>... arguments) const {
    const auto address = reinterpret_cast<int (*)(Parameters...)>(Find(function.name));
    return address == nullptr ? missing_code_ : address(arguments...);
  }

  bool Has(const char* symbol) const { return Find(symbol) != nullptr; }

 private:
  using Handle = std::unique_ptr<void, int (*)(void*)>;

  DriverLibrary(Handle handle, int missing_code)
      : handle_(std::move(handle)), missing_code_(missing_code) {}
  void* Find(const char* symbol) const;

  Handle handle_;
  int missing_code_;
};

}  // namespace benchlane::agent
