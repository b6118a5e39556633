// libFuzzer's entry point. BENCHLANE_FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "lib/base/process.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

Target ChosenTarget() {
  for (const Target& target : kTargets) {
    if (GetEnv("BENCHLANE_FUZZ_TARGET") == target.name) return target;
  }
  std::fputs("set BENCHLANE_FUZZ_TARGET to the name of a folder in tests/fuzz/seeds\n", stderr);
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Target target = ChosenTarget();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace benchlane::fuzz
