#include "agent/devices/ascend/dcmi.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "agent/devices/ascend/dcmi_readings.h"
#include "lib/base/file.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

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
  for (const int die : {dcmi::kDDie, dcmi::kVDie, dcmi::kNDie}) {
    if (die == dcmi::kDDie && !queries.flat) continue;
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

std::string ReadChipAddress(const ChipQueries& queries) {
  Padded<dcmi::Address> address;
  Padded<dcmi::Address> mask;
  if (queries.flat || queries.library.Call(dcmi::kAddress, queries.card, queries.chip,
                                           dcmi::kRocePort, 0, &address.value, &mask.value) != 0) {
    return "";
  }
  const auto& [bytes, type] = address.value;
  if (type != dcmi::kIpv4 || bytes[0] == 0) return "";
  return absl::StrFormat("%d.%d.%d.%d", bytes[0], bytes[1], bytes[2], bytes[3]);
}

AscendChip ReadChip(const ChipQueries& queries) {
  AscendChip chip{.card = queries.card, .chip = queries.chip, .logic_id = ReadLogicId(queries)};
  if (chip.logic_id) chip.physical_id = ReadPhysicalId(queries, *chip.logic_id);
  chip.die_id = ReadDieId(queries);
  if (Padded<dcmi::ChipInfo> info; queries.Read(dcmi::kChipInfo, &info.value) ||
                                   queries.Read(dcmi::kOlderChipInfo, &info.value)) {
    chip.name = DriverText(info.value.name);
  }
  if (Padded<dcmi::PcieInfo> pcie; queries.Read(dcmi::kPcieInfo, &pcie.value)) {
    chip.bus_id = absl::StrFormat("%04x:%02x:%02x.%x", pcie.value.domain, pcie.value.bus,
                                  pcie.value.device, pcie.value.function);
  }
  chip.health = ReadChipHealth(queries).value_or("");
  chip.memory_mb = ReadChipMemory(queries, chip.name);
  chip.ip = ReadChipAddress(queries);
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
  ASSIGN_OR_RETURN(DriverLibrary library, OpenDcmi());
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
  survey.read = MakeDcmiReader(std::move(library), flat);
  return survey;
}

std::string DcmiError(int code) {
  return absl::StrCat(DcmiMeaning(code), " (DCMI error ", code, ")");
}

}  // namespace benchlane::agent
