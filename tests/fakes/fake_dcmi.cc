// A stand-in for libdcmi.so. Its ids all differ, so that a mix-up shows: logic id i is chip i % 2
// of card 20 + 3 * (i / 2), with physical id 8 + i, and 3000 + i of its 65536 MB in use. Cards are
// listed last first, and each has an MCU after its chips. Chip i is 40 + i % busy at 30 + i
// degrees, and each chip gives its card's 150 W; the MCU gives 70 W.
//
//   FAKE_DCMI_COUNT   chips (8)
//   FAKE_DCMI_MODELS  names, cycled (910B3); a 310 has no HBM, only its 15000 MB of DDR
//   FAKE_DCMI_SERIAL  any text; its hash is the first word of every die id
//   FAKE_DCMI_HEALTH  levels, cycled (0): 0 OK, 1 Warning, 2 Alarm, 3 Critical, -1 absent
//   FAKE_DCMI_DIE     "zero", or "same" for one die id on every chip
//   FAKE_DCMI_HBM_MB  the size of the HBM (65536)
//   FAKE_DCMI_V2      if set, only the Ascend 950's dcmiv2 calls work
//   FAKE_DCMI_FAIL    FUNCTION[@LOGIC_ID]=CODE,...; a card goes by its first chip
//   FAKE_DCMI_HANG    if set, every call blocks for good
//   FAKE_DCMI_PROCESSES    LOGIC_ID:PID:MB,...
//   FAKE_DCMI_UTILISATION  cycled, in place of 40 + i
//   FAKE_DCMI_CLOCK        the AI Core's MHz, cycled (1800, which is its rated clock)
//   FAKE_DCMI_ADDRESSES    if set, chip i has the address 192.0.2.(100 + i)

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "tests/fakes/fake_settings.h"

namespace benchlane::fakes {
namespace {

constexpr int kBadParameter = -8001;
constexpr int kBadDeviceId = -8007;
constexpr int kUnsupported = -8255;
constexpr int kNoChip = -1;

int ChipCount() { return Number("FAKE_DCMI_COUNT", "8"); }
std::string Model(int id) { return Cycled("FAKE_DCMI_MODELS", "910B3", id); }

int LogicId(int card, int chip) {
  if (card < 20 || (card - 20) % 3 != 0 || chip < 0 || chip > 1) return kNoChip;
  return (card - 20) / 3 * 2 + chip;
}

int ChipsIn(int card) { return std::min(2, ChipCount() - LogicId(card, 0)); }

int Fail(const std::string& function) {
  HangIfSet("FAKE_DCMI_HANG");
  if (function.starts_with("dcmiv2") == Setting("FAKE_DCMI_V2").empty()) return kUnsupported;
  return Fault("FAKE_DCMI_FAIL", function, kNoChip);
}

int Fail(const std::string& function, int id) {
  if (const int code = Fail(function)) return code;
  return id < 0 || id >= ChipCount() ? kBadDeviceId : Fault("FAKE_DCMI_FAIL", function, id);
}

int PhysicalId(const char* function, unsigned id, unsigned* physical) {
  if (const int code = Fail(function, static_cast<int>(id))) return code;
  *physical = 8 + id;
  return 0;
}

int ChipInfo(const char* function, int id, void* info, size_t size) {
  if (const int code = Fail(function, id)) return code;
  std::memset(info, 0, size);
  PutText(info, 0, 32, "Ascend");
  PutText(info, 32, 32, Model(id));
  PutText(info, 64, 32, "V1");
  return 0;
}

int PcieInfo(const char* function, int id, void* info) {
  if (const int code = Fail(function, id)) return code;
  std::memset(info, 0, 64);
  Put<uint32_t>(info, 0, 0x19e5);
  Put<uint32_t>(info, 20, 0xC1 + id);
  return 0;
}

int DieId(const char* function, int id, int die, uint32_t* words) {
  if (const int code = Fail(function, id)) return code;
  if (std::string(function).starts_with("dcmiv2") ? die != 2 : die > 1) return kBadParameter;
  std::fill_n(words, 5, 0);
  const std::string kind = Setting("FAKE_DCMI_DIE");
  if (kind == "zero") return 0;
  words[0] = Serial("FAKE_DCMI_SERIAL");
  words[1] = 0xD1E0 + die;
  words[4] = kind == "same" ? 0 : id;
  return 0;
}

int Health(const char* function, int id, unsigned* level) {
  if (const int code = Fail(function, id)) return code;
  *level = std::stoi(Cycled("FAKE_DCMI_HEALTH", "0", id));
  return 0;
}

int HbmInfo(const char* function, int id, void* info) {
  if (const int code = Fail(function, id)) return code;
  if (Model(id).starts_with("310")) return kUnsupported;
  Put<uint64_t>(info, 0, Number("FAKE_DCMI_HBM_MB", "65536"));
  Put<uint32_t>(info, 8, 1600);
  Put<uint64_t>(info, 16, 3000 + id + MbOfProcesses("FAKE_DCMI_PROCESSES", id));
  // A newer driver's longer struct.
  std::memset(static_cast<char*>(info) + 24, 0x55, 40);
  return 0;
}

template <typename T>
int Give(const char* function, int id, T* output, int64_t value) {
  if (const int code = Fail(function, id)) return code;
  *output = static_cast<T>(value);
  return 0;
}

int Utilisation(const char* function, int id, int type, unsigned* percent) {
  if (type != 2) return kUnsupported;
  const std::string usual = std::to_string(40 + id);
  return Give(function, id, percent, CycledNumber("FAKE_DCMI_UTILISATION", usual.c_str(), id));
}

int Frequency(const char* function, int id, int type, unsigned* mhz) {
  const int64_t core = type == 7 ? CycledNumber("FAKE_DCMI_CLOCK", "1800", id) : 1800;
  return Give(function, id, mhz, type == 6 ? 1600 : type == 1 ? 2133 : core);
}

int ListProcesses(const char* function, int id, char* records, int* count) {
  if (const int code = Fail(function, id)) return code;
  *count = 0;
  for (const FakeProcess& process : Processes("FAKE_DCMI_PROCESSES", id)) {
    char* record = records + 16 * (*count)++;
    Put<int>(record, 0, process.pid);
    Put<int64_t>(record, 8, int64_t{process.mb} << 20);
  }
  return 0;
}

int CardList(const char* function, int* count, int* cards, int capacity) {
  if (const int code = Fail(function)) return code;
  *count = (ChipCount() + 1) / 2;
  if (*count > capacity) return kBadParameter;
  for (int i = 0; i < *count; ++i) cards[i] = 20 + 3 * (*count - 1 - i);
  return 0;
}

}  // namespace

extern "C" {

int dcmi_init() { return Fail(__func__); }

int dcmi_get_driver_version(char* version, unsigned size) {
  if (const int code = Fail(__func__)) return code;
  PutText(version, 0, size, "24.1.0");
  return 0;
}

int dcmi_get_card_list(int* count, int* cards, int capacity) {
  return CardList(__func__, count, cards, capacity);
}

int dcmi_get_card_num_list(int* count, int* cards, int capacity) {
  return CardList(__func__, count, cards, capacity);
}

int dcmi_get_device_id_in_card(int card, int* count, int* mcu, int* cpu) {
  if (const int code = Fail(__func__, LogicId(card, 0))) return code;
  *count = ChipsIn(card);
  *mcu = *count;
  *cpu = -1;
  return 0;
}

int dcmi_get_device_type(int card, int chip, int* type) {
  if (const int code = Fail(__func__, LogicId(card, 0))) return code;
  *type = chip == ChipsIn(card) ? 1 : 0;
  return 0;
}

int dcmi_get_device_logic_id(int* id, int card, int chip) {
  if (const int code = Fail(__func__, LogicId(card, chip))) return code;
  *id = LogicId(card, chip);
  return 0;
}

int dcmi_get_device_phyid_from_logicid(unsigned id, unsigned* physical) {
  return PhysicalId(__func__, id, physical);
}

int dcmi_get_device_chip_info_v2(int card, int chip, void* info) {
  return ChipInfo(__func__, LogicId(card, chip), info, 132);
}

int dcmi_get_device_chip_info(int card, int chip, void* info) {
  return ChipInfo(__func__, LogicId(card, chip), info, 100);
}

int dcmi_get_device_pcie_info_v2(int card, int chip, void* info) {
  return PcieInfo(__func__, LogicId(card, chip), info);
}

int dcmi_get_device_die_v2(int card, int chip, int die, uint32_t* words) {
  return DieId(__func__, LogicId(card, chip), die, words);
}

int dcmi_get_device_health(int card, int chip, unsigned* level) {
  return Health(__func__, LogicId(card, chip), level);
}

int dcmi_get_device_hbm_info(int card, int chip, void* info) {
  return HbmInfo(__func__, LogicId(card, chip), info);
}

int dcmi_get_device_memory_info_v3(int card, int chip, void* info) {
  if (const int code = Fail(__func__, LogicId(card, chip))) return code;
  std::memset(info, 0, 112);
  Put<uint64_t>(info, 0, 15000);
  Put<uint64_t>(info, 8, 14000);
  return 0;
}

int dcmiv2_init() { return Fail(__func__); }

int dcmiv2_get_device_list(int* ids, int* count, int capacity) {
  if (const int code = Fail(__func__)) return code;
  if (ChipCount() > capacity) return kBadParameter;
  *count = ChipCount();
  for (int id = 0; id < *count; ++id) ids[id] = id;
  return 0;
}

int dcmiv2_get_chip_phy_id_by_dev_id(unsigned id, unsigned* physical) {
  return PhysicalId(__func__, id, physical);
}

int dcmiv2_get_device_chip_info(int id, void* info) { return ChipInfo(__func__, id, info, 132); }
int dcmiv2_get_device_pcie_info(int id, void* info) { return PcieInfo(__func__, id, info); }
int dcmiv2_get_device_health(int id, unsigned* level) { return Health(__func__, id, level); }
int dcmiv2_get_device_hbm_info(int id, void* info) { return HbmInfo(__func__, id, info); }

int dcmiv2_get_device_die_id(int id, int die, uint32_t* words) {
  return DieId(__func__, id, die, words);
}

int dcmi_get_device_utilization_rate(int card, int chip, int type, unsigned* percent) {
  return Utilisation(__func__, LogicId(card, chip), type, percent);
}

int dcmiv2_get_device_utilization_rate(int id, int type, unsigned* percent) {
  return Utilisation(__func__, id, type, percent);
}

int dcmi_get_device_frequency(int card, int chip, int type, unsigned* mhz) {
  return Frequency(__func__, LogicId(card, chip), type, mhz);
}

int dcmiv2_get_device_frequency(int id, int type, unsigned* mhz) {
  return Frequency(__func__, id, type, mhz);
}

int dcmi_get_device_power_info(int card, int chip, int* tenths) {
  return Give(__func__, LogicId(card, chip), tenths, 1500);
}

int dcmiv2_get_device_power_info(int id, int* tenths) { return Give(__func__, id, tenths, 1500); }

int dcmi_get_device_temperature(int card, int chip, int* celsius) {
  return Give(__func__, LogicId(card, chip), celsius, 30 + LogicId(card, chip));
}

int dcmiv2_get_device_temperature(int id, int* celsius) {
  return Give(__func__, id, celsius, 30 + id);
}

int dcmi_get_device_resource_info(int card, int chip, char* records, int* count) {
  return ListProcesses(__func__, LogicId(card, chip), records, count);
}

int dcmiv2_get_device_proc_mem_info(int id, char* records, int* count) {
  return ListProcesses(__func__, id, records, count);
}

int dcmi_mcu_get_power_info(int card, int* tenths) {
  return Give(__func__, LogicId(card, 0), tenths, 700);
}

int dcmi_get_device_ip(int card, int chip, int port_type, int port, void* address, void* mask) {
  if (const int code = Fail(__func__, LogicId(card, chip))) return code;
  if (port_type != 1 || port != 0 || Setting("FAKE_DCMI_ADDRESSES").empty()) return kUnsupported;
  std::memset(address, 0, 20);
  std::memset(mask, 0xFF, 20);
  Put<uint8_t>(address, 0, 192);
  Put<uint8_t>(address, 2, 2);
  Put<uint8_t>(address, 3, 100 + LogicId(card, chip));
  return 0;
}

}  // extern "C"
}  // namespace benchlane::fakes
