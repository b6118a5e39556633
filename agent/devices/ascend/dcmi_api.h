// The part of Huawei's DCMI C interface that we call. It is not thread-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "agent/devices/driver_library.h"

namespace benchlane::agent::dcmi {

inline constexpr char kLibrary[] = "libdcmi.so";
// Where the driver installs it. A service's library path seldom has these.
inline constexpr const char* kInstalledPaths[] = {
    "/usr/local/Ascend/driver/lib64/driver/libdcmi.so", "/usr/local/dcmi/libdcmi.so"};

enum Code : int {
  kSuccess = 0,
  kNotPermitted = -8002,
  kTimeout = -8006,
  kNotReady = -8012,
  kNotInContainer = -8013,
  kUpgrading = -8017,
  kOccupied = -8020,
  kUnsupported = -8255,
};

inline constexpr int kMaxIds = 64;
inline constexpr int kTypeNpu = 0;
inline constexpr int kNDie = 0;
inline constexpr int kVDie = 1;
// The Ascend 950's, which only the `dcmiv2` calls take.
inline constexpr int kDDie = 2;
inline constexpr int kAiCoreUse = 2;
inline constexpr int kDdrClock = 1;
inline constexpr int kHbmClock = 6;
inline constexpr int kAiCoreClock = 7;
inline constexpr int kAiCoreRatedClock = 9;
inline constexpr int kRocePort = 1;
inline constexpr int kIpv4 = 0;

// The older call fills all but `npu_name`.
struct ChipInfo {
  std::array<char, 32> type, name, version;
  uint32_t aicore_count;
  std::array<char, 32> npu_name;
};
static_assert(sizeof(ChipInfo) == 132 && offsetof(ChipInfo, npu_name) == 100);

struct PcieInfo {
  uint32_t vendor_id, subvendor_id, device_id, subdevice_id;
  int32_t domain;
  uint32_t bus, device, function;
  std::array<char, 32> reserved;
};
static_assert(sizeof(PcieInfo) == 64);

using DieId = std::array<uint32_t, 5>;
static_assert(sizeof(DieId) == 20);

struct HbmInfo {
  uint64_t size_mb;
  uint32_t mhz;
  uint64_t used_mb;
  int32_t temperature;
  uint32_t bandwidth_percent;
};
static_assert(sizeof(HbmInfo) == 32 && offsetof(HbmInfo, used_mb) == 16);

struct DdrInfo {
  uint64_t size_mb, available_mb;
  uint32_t mhz;
  uint64_t hugepage_kb, hugepages_total, hugepages_free;
  uint32_t percent;
  std::array<char, 60> reserved;
};
static_assert(sizeof(DdrInfo) == 112 && offsetof(DdrInfo, percent) == 48);

// The id is the host's.
struct ProcessInfo {
  int32_t pid;
  uint64_t used_bytes;
};
static_assert(sizeof(ProcessInfo) == 16);
// The call takes no capacity, and is documented to write 32 at most.
using ProcessList = std::array<ProcessInfo, 1024>;

struct Address {
  std::array<uint8_t, 16> bytes;
  int32_t type;
};
static_assert(sizeof(Address) == 20);

// A query about one chip. Version 1 addresses it by card and chip, version 2 by one flat id.
template <typename... Parameters>
struct ChipQuery {
  DriverFunction<int, int, Parameters...> v1;
  DriverFunction<int, Parameters...> v2;
};

inline constexpr ChipQuery<ChipInfo*> kChipInfo{{"dcmi_get_device_chip_info_v2"},
                                                {"dcmiv2_get_device_chip_info"}};
inline constexpr ChipQuery<PcieInfo*> kPcieInfo{{"dcmi_get_device_pcie_info_v2"},
                                                {"dcmiv2_get_device_pcie_info"}};
inline constexpr ChipQuery<int, DieId*> kDieId{{"dcmi_get_device_die_v2"},
                                               {"dcmiv2_get_device_die_id"}};
inline constexpr ChipQuery<unsigned*> kHealth{{"dcmi_get_device_health"},
                                              {"dcmiv2_get_device_health"}};
inline constexpr ChipQuery<HbmInfo*> kHbmInfo{{"dcmi_get_device_hbm_info"},
                                              {"dcmiv2_get_device_hbm_info"}};
inline constexpr ChipQuery<int, unsigned*> kUtilisation{{"dcmi_get_device_utilization_rate"},
                                                        {"dcmiv2_get_device_utilization_rate"}};
// In tenths of a watt.
inline constexpr ChipQuery<int*> kPower{{"dcmi_get_device_power_info"},
                                        {"dcmiv2_get_device_power_info"}};
inline constexpr ChipQuery<int*> kTemperature{{"dcmi_get_device_temperature"},
                                              {"dcmiv2_get_device_temperature"}};
inline constexpr ChipQuery<int, unsigned*> kClock{{"dcmi_get_device_frequency"},
                                                  {"dcmiv2_get_device_frequency"}};
inline constexpr ChipQuery<ProcessInfo*, int*> kProcesses{{"dcmi_get_device_resource_info"},
                                                          {"dcmiv2_get_device_proc_mem_info"}};

// Version 1. Its init gives kUnsupported on the Ascend 950.
inline constexpr DriverFunction<> kInit{"dcmi_init"};
inline constexpr DriverFunction<char*, unsigned> kDriverVersion{"dcmi_get_driver_version"};
// Count, ids, capacity.
inline constexpr DriverFunction<int*, int*, int> kCardList{"dcmi_get_card_list"};
inline constexpr DriverFunction<int*, int*, int> kOlderCardList{"dcmi_get_card_num_list"};
// Card; then the count of chips, the MCU's chip id and the CPU's.
inline constexpr DriverFunction<int, int*, int*, int*> kChipsInCard{"dcmi_get_device_id_in_card"};
inline constexpr DriverFunction<int, int, int*> kChipType{"dcmi_get_device_type"};
// The output comes first.
inline constexpr DriverFunction<int*, int, int> kLogicId{"dcmi_get_device_logic_id"};
inline constexpr DriverFunction<unsigned, unsigned*> kPhysicalId{
    "dcmi_get_device_phyid_from_logicid"};
inline constexpr DriverFunction<int, int, ChipInfo*> kOlderChipInfo{"dcmi_get_device_chip_info"};
inline constexpr DriverFunction<int, int, DdrInfo*> kDdrInfo{"dcmi_get_device_memory_info_v3"};
// A whole card's, in tenths of a watt.
inline constexpr DriverFunction<int, int*> kCardPower{"dcmi_mcu_get_power_info"};
// Card, chip, the port's type and number; then the address and its mask.
inline constexpr DriverFunction<int, int, int, int, Address*, Address*> kAddress{
    "dcmi_get_device_ip"};

// Version 2, whose flat id is the logic id.
inline constexpr DriverFunction<> kInitV2{"dcmiv2_init"};
// Ids, count, capacity: not the order of version 1.
inline constexpr DriverFunction<int*, int*, int> kDeviceListV2{"dcmiv2_get_device_list"};
inline constexpr DriverFunction<unsigned, unsigned*> kPhysicalIdV2{
    "dcmiv2_get_chip_phy_id_by_dev_id"};

}  // namespace benchlane::agent::dcmi
