#include "client/tipc/vendor.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace benchlane::tipc {
namespace {

// An argument that chooses a vendor.
struct Choice {
  const Vendor* vendor = nullptr;
  // What comes before the vendor's `device` or `switch_on`.
  std::string prefix;
  bool is_switch = false;
};

Choice ChoiceAt(const Words& arguments, size_t index) {
  static const LazyRE2 kSwitch = {R"(((?:.*[.-])?)(use_[gn]pu=\w+))"};
  static const LazyRE2 kDevice = {R"(((?:.*[._-])?device=)(\w+))"};
  static const LazyRE2 kDeviceFlag = {R"(--(?:\w+_)?device)"};
  Choice choice;
  std::string value = arguments[index];
  choice.is_switch = RE2::FullMatch(arguments[index], *kSwitch, &choice.prefix, &value);
  if (choice.is_switch || RE2::FullMatch(arguments[index], *kDevice, &choice.prefix, &value) ||
      (index > 0 && RE2::FullMatch(arguments[index - 1], *kDeviceFlag))) {
    for (const std::string& name : vendors::NamesWithCpu()) {
      const Vendor* vendor = FindVendor(name);
      if (vendor == nullptr || choice.vendor != nullptr) continue;
      if (absl::EqualsIgnoreCase(
              value, choice.is_switch ? vendor->paddle.switch_on : vendor->paddle.device)) {
        choice.vendor = vendor;
      }
    }
  }
  return choice;
}

}  // namespace

const Vendor* FindVendor(absl::string_view name) {
  static const Vendor kProcessor = {.name = vendors::kCpu,
                                    .paddle = {"cpu", "CPU", "use_gpu=False"}};
  const Vendor* vendor = name == vendors::kCpu ? &kProcessor : vendors::Find(name);
  return vendor == nullptr || vendor->paddle.device.empty() ? nullptr : vendor;
}

const Vendor& VendorOf(const Words& arguments) {
  for (size_t i = arguments.size(); i-- > 0;) {
    if (const Vendor* vendor = ChoiceAt(arguments, i).vendor) return *vendor;
  }
  return vendors::All().front();
}

void MoveToVendor(const Vendor& vendor, Words& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Choice choice = ChoiceAt(arguments, i);
    if (choice.vendor != nullptr) {
      arguments[i] =
          choice.prefix + (choice.is_switch ? vendor.paddle.switch_on : vendor.paddle.device);
    } else if (absl::StrContains(arguments[i], "profil")) {
      absl::StrReplaceAll({{"state=GPU", absl::StrCat("state=", vendor.paddle.state)}},
                          &arguments[i]);
    }
  }
}

}  // namespace benchlane::tipc
