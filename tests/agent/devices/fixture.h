#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/devices/ascend/driver.h"
#include "agent/devices/nvidia/driver.h"
#include "tests/support/testing.h"

namespace benchlane::agent {

// A machine with both stand-in libraries, no npu-smi, and an environment that is put back.
class FakeMachine : public testing::Test {
 protected:
  FakeMachine() {
    // The loader answers a bare name with a loaded library of that name, before any real one.
    CHECK(dlopen(FAKES_DIR "/nvidia/libnvidia-ml.so.1", RTLD_NOW) != nullptr);
    CHECK(dlopen(FAKES_DIR "/ascend/libdcmi.so", RTLD_NOW) != nullptr);
    clearenv();
    Set("PATH", folder_.path());
  }

  ~FakeMachine() override {
    clearenv();
    for (const auto& [name, value] : saved_) Set(name, value);
  }

  static void Set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
  }

  void InstallNpuSmiScript(const std::string& script) const {
    folder_.Write("npu-smi", "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script + "\n", 0755);
  }

  void InstallNpuSmi(const std::string& info, const std::string& map) const {
    folder_.Write("npu-smi.info", info);
    folder_.Write("npu-smi.info -m", map);
    InstallNpuSmiScript(R"(cat "$0.$*")");
  }

 private:
  const Environment saved_ = CurrentEnvironment();
  TempFolder folder_;
};

inline absl::StatusOr<v1::Inventory> ProbeNvidia() {
  ASSIGN_OR_RETURN(const Driver driver, OpenNvidia());
  return driver.inventory;
}

inline absl::StatusOr<v1::Inventory> ProbeAscend(const DiscoveryOptions& options) {
  ASSIGN_OR_RETURN(const Driver driver, OpenAscend(options));
  return driver.inventory;
}

// One field of every device.
template <typename Getter>
auto Column(const v1::Inventory& inventory, Getter getter) {
  std::vector<std::decay_t<std::invoke_result_t<Getter, const v1::Device&>>> values;
  for (const v1::Device& device : inventory.devices()) {
    values.push_back(std::invoke(getter, device));
  }
  return values;
}

inline v1::Device MakeDevice(const std::string& vendor, int index, const std::string& id = "") {
  v1::Device device;
  device.set_vendor(vendor);
  device.set_index(index);
  device.set_id(id.empty() ? absl::StrCat(vendor, index) : id);
  return device;
}

}  // namespace benchlane::agent
