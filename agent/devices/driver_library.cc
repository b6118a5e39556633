#include "agent/devices/driver_library.h"

#include <dlfcn.h>

#include <string>
#include <utility>

#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::agent {

absl::StatusOr<DriverLibrary> DriverLibrary::Open(const std::string& name, int missing_code) {
  // Huawei's own tools load DCMI lazily and globally. A driver may leave threads running, so its
  // code is never unmapped.
  Handle handle(dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE), dlclose);
  if (handle == nullptr) return NotFound("library not found (", Printable(dlerror()), ")");
  return DriverLibrary(std::move(handle), missing_code);
}

void* DriverLibrary::Find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

}  // namespace benchlane::agent
