#include "agent/devices/dcmi.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "agent/devices/dcmi_api.h"
#include "agent/devices/driver_library.h"
#include "lib/base/file.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// More than any chip has: a larger figure is in another unit, or is no figure at all.
constexpr uint64_t kMaxChipMemoryMb = uint64_t{1} << 21;

absl::string_view DcmiMeaning(int code) {
  switch (code) {
    case dcmi::kNotPermitted:
      return "no permission; add this user to the driver's group, usually HwHiAiUser";
    case dcmi::kTimeout:
      return "the driver timed out";
    case dcmi::kNotReady:
      return "the driver is not ready";
    case dcmi::kNotInContainer:
      return "not available in a container";
    case dcmi::kUpgrading:
      return "an upgrade is under way";
    case dcmi::kOccupied:
      return "the device is in use elsewhere, such as by another container";
    case dcmi::kUnsupported:
      return "this driver does not support the call";
    default:
      return "the driver failed or is not loaded";
  }
}

// Queries one chip through either version of the interface.
struct ChipQueries {
  const DriverLibrary& library;
  bool flat;
  int card;
  int chip;

  template <typename Query, typename... Arguments>
  bool Read(const Query& query, Arguments... arguments) const {
    return (flat ? library.Call(query.v2, card, arguments...)
                 : library.Call(query.v1, card, chip, arguments...)) == dcmi::kSuccess;
  }

  template <typename Output>
  bool Read(DriverFunction<int, int, Output*> only_v1, Output* output) const {
    return !flat && library.Call(only_v1, card, chip, output) == dcmi::kSuccess;
  }
};

std::optional<int> ReadLogicId(const ChipQueries& queries) {
  if (queries.flat) return queries.card;
  int id = -1;
  const int code = queries.library.Call(dcmi::kLogicId, &id, queries.card, queries.chip);
  return code == dcmi::kSuccess && id >= 0 ? std::optional(id) : std::nullopt;
}

std::optional<int> ReadPhysicalId(const ChipQueries& queries, int logic_id) {
  unsigned id = UINT32_MAX;
  const int code =
      queries.library.Call(queries.flat ? dcmi::kPhysicalIdV2 : dcmi::kPhysicalId, logic_id, &id);
  return code == dcmi::kSuccess && id <= INT32_MAX ? std::optional<int>(id) : std::nullopt;
}

std::string ReadDieId(const ChipQueries& queries) {
  for (const int die : {dcmi::kVDie, dcmi::kNDie}) {
    Padded<dcmi::DieId> id;
    const auto blank = [](uint32_t word) { return word == 0 || word == UINT32_MAX; };
    if (!queries.Read(dcmi::kDieId, die, &id.value) || std::ranges::all_of(id.value, blank)) {
      continue;
    }
    return absl::StrJoin(id.value, "-", [](std::string* out, uint32_t word) {
      absl::StrAppendFormat(out, "%08X", word);
    });
  }
  return "";
}

MemoryUsage PlausibleMemory(uint64_t used, uint64_t total) {
  if (total == 0 || total > kMaxChipMemoryMb) return {};
  return {.used = used <= total ? std::optional<int64_t>(used) : std::nullopt, .total = total};
}

// Only the 310 family lacks HBM. A 910 has DDR too, which must not stand in for a failed reading.
MemoryUsage ReadChipMemory(const ChipQueries& queries, absl::string_view name) {
  if (absl::StrContains(name, "310")) {
    Padded<dcmi::DdrInfo> ddr;
    if (!queries.Read(dcmi::kDdrInfo, &ddr.value)) return {};
    return PlausibleMemory(ddr.value.size_mb - ddr.value.available_mb, ddr.value.size_mb);
  }
  Padded<dcmi::HbmInfo> hbm;
  if (!queries.Read(dcmi::kHbmInfo, &hbm.value)) return {};
  return PlausibleMemory(hbm.value.used_mb, hbm.value.size_mb);
}

AscendChip ReadChip(const ChipQueries& queries) {
  AscendChip chip{.card = queries.card, .chip = queries.chip, .logic_id = ReadLogicId(queries)};
  if (chip.logic_id) chip.physical_id = ReadPhysicalId(queries, *chip.logic_id);
  chip.die_id = ReadDieId(queries);
  if (Padded<dcmi::ChipInfo> info; queries.Read(dcmi::kChipInfo, &info.value) ||
                                   queries.Read(dcmi::kOlderChipInfo, &info.value)) {
    chip.name = DriverText(info.value.name);
  }
  constexpr const char* kLevels[] = {"OK", "Warning", "Alarm", "Critical"};
  if (unsigned level = UINT32_MAX;
      queries.Read(dcmi::kHealth, &level) && level < std::size(kLevels)) {
    chip.health = kLevels[level];
  }
  if (Padded<dcmi::PcieInfo> pcie; queries.Read(dcmi::kPcieInfo, &pcie.value)) {
    chip.bus_id = absl::StrFormat("%04x:%02x:%02x.%x", pcie.value.domain, pcie.value.bus,
                                  pcie.value.device, pcie.value.function);
  }
  chip.memory_mb = ReadChipMemory(queries, chip.name);
  return chip;
}

// The card ids, or the flat ids of version 2.
absl::StatusOr<std::vector<int>> ListCards(const DriverLibrary& library, bool flat) {
  std::vector<int> ids(dcmi::kMaxIds);
  int count = 0;
  int code = flat ? library.Call(dcmi::kDeviceListV2, ids.data(), &count, dcmi::kMaxIds)
                  : library.Call(dcmi::kCardList, &count, ids.data(), dcmi::kMaxIds);
  if (!flat && code == dcmi::kUnsupported) {
    code = library.Call(dcmi::kOlderCardList, &count, ids.data(), dcmi::kMaxIds);
  }
  if (code != dcmi::kSuccess) return Precondition(DcmiError(code));
  if (count < 0 || count > dcmi::kMaxIds) return Precondition("the driver lists ", count, " cards");
  ids.resize(count);
  return ids;
}

absl::Status ReadCard(const DriverLibrary& library, int card, std::vector<AscendChip>& chips) {
  int count = 0;
  int mcu = -1;
  int cpu = -1;
  if (const int code = library.Call(dcmi::kChipsInCard, card, &count, &mcu, &cpu)) {
    return Precondition(DcmiError(code));
  }
  if (count < 1 || count > dcmi::kMaxIds) return Precondition("the driver lists ", count, " chips");
  for (int chip = 0; chip < count; ++chip) {
    int type = dcmi::kTypeNpu;
    const bool typed = library.Call(dcmi::kChipType, card, chip, &type) == dcmi::kSuccess;
    if (typed ? type != dcmi::kTypeNpu : chip == mcu || chip == cpu) continue;
    chips.push_back(ReadChip({library, /*flat=*/false, card, chip}));
  }
  return absl::OkStatus();
}

absl::StatusOr<DriverLibrary> OpenDcmi() {
  absl::StatusOr<DriverLibrary> library = DriverLibrary::Open(dcmi::kLibrary, dcmi::kUnsupported);
  for (const char* path : dcmi::kInstalledPaths) {
    if (!library.ok() && PathExists(path)) library = DriverLibrary::Open(path, dcmi::kUnsupported);
  }
  return library;
}

}  // namespace

absl::StatusOr<AscendSurvey> SurveyWithDcmi() {
  ASSIGN_OR_RETURN(const DriverLibrary library, OpenDcmi());
  int code = library.Call(dcmi::kInit);
  const bool flat = code == dcmi::kUnsupported;
  if (flat) code = library.Call(dcmi::kInitV2);
  if (code != dcmi::kSuccess) return Precondition(DcmiError(code));
  ASSIGN_OR_RETURN(const std::vector<int> cards, ListCards(library, flat));
  if (cards.empty()) return NotFound("the driver lists no card");

  AscendSurvey survey;
  if (std::array<char, 256> version{};
      library.Call(dcmi::kDriverVersion, version.data(), version.size()) == dcmi::kSuccess) {
    survey.driver = DriverText(version);
  }
  for (const int card : cards) {
    if (flat) {
      survey.chips.push_back(ReadChip({library, flat, card, /*chip=*/0}));
    } else if (const absl::Status read = ReadCard(library, card, survey.chips); !read.ok()) {
      survey.notes.push_back(absl::StrCat("card ", card, " is left out: ", read.message()));
    }
  }
  if (survey.chips.empty()) {
    return NotFound(survey.notes.empty() ? "the driver lists no compute chip" : survey.notes[0]);
  }
  return survey;
}

std::string DcmiError(int code) {
  return absl::StrCat(DcmiMeaning(code), " (DCMI error ", code, ")");
}

}  // namespace benchlane::agent
