// The static libgcc and libstdc++ each make one call that glibc 2.34 lacks. The linker's --wrap
// sends them here, so that programs built on Debian 12 also start on RHEL 9, openEuler 22.03 and
// Ubuntu 22.04.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <span>

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-no-int-to-ptr)

extern "C" uint32_t __wrap_arc4random() {
  uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0) std::abort();
  return value;
}

#if __GLIBC_PREREQ(2, 35)
// Finds the unwinding table of the object that holds `address`; libgcc reads no other field.
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  struct Search {
    uintptr_t address;
    uintptr_t table;
  } search = {reinterpret_cast<uintptr_t>(address), 0};
  const auto visit = [](dl_phdr_info* object, size_t, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    bool holds = false;
    wanted.table = 0;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && wanted.address - start < segment.p_memsz) holds = true;
      if (segment.p_type == PT_GNU_EH_FRAME) wanted.table = start;
    }
    return holds ? 1 : 0;
  };
  if (dl_iterate_phdr(visit, &search) == 0) return -1;
  *result = {.dlfo_eh_frame = reinterpret_cast<void*>(search.table)};
  return 0;
}
#endif

// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-no-int-to-ptr)
