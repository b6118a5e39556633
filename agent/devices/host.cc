#include "agent/devices/host.h"

#include <sys/utsname.h>

#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// Linux gives an Arm processor's implementer and part numbers, but no name.
constexpr std::pair<const char*, const char*> kArmParts[] = {
    {"0x41 0xd0c", "Arm Neoverse-N1"},       {"0x41 0xd40", "Arm Neoverse-V1"},
    {"0x41 0xd49", "Arm Neoverse-N2"},       {"0x41 0xd4f", "Arm Neoverse-V2"},
    {"0x48 0xd01", "HiSilicon Kunpeng-920"},
};

}  // namespace

std::string HostScopedId(absl::string_view place) {
  utsname system{};
  CHECK(uname(&system) == 0);
  return absl::StrCat(ToUtf8(system.nodename), "/", place);
}

std::string ParseCpuModel(absl::string_view cpuinfo) {
  std::map<absl::string_view, std::string> first;
  for (const absl::string_view line : absl::StrSplit(cpuinfo, '\n')) {
    std::pair<absl::string_view, std::string> field = absl::StrSplit(line, absl::MaxSplits(':', 1));
    absl::RemoveExtraAsciiWhitespace(&field.second);
    first.try_emplace(absl::StripAsciiWhitespace(field.first), ToUtf8(field.second));
  }
  const std::string part = absl::StrCat(first["CPU implementer"], " ", first["CPU part"]);
  for (const auto& [numbers, name] : kArmParts) {
    if (part == numbers) return name;
  }
  if (!first["model name"].empty()) return first["model name"];
  return first["CPU part"].empty() ? "unknown CPU" : "Arm " + part;
}

}  // namespace benchlane::agent
