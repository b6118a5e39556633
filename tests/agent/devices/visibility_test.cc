#include "lib/vendors/visibility.h"

#include <string>
#include <vector>

#include "tests/agent/devices/fixture.h"

namespace benchlane::agent {
namespace {

// The indices that `list` allows on a machine whose GPU 2 is not on offer.
std::string Allowed(absl::string_view vendor, absl::string_view list) {
  const v1::Device devices[] = {MakeDevice("nvidia", 0, "GPU-aa11"),
                                MakeDevice("nvidia", 1, "GPU-aa22"),
                                MakeDevice("nvidia", 3, "GPU-bb33"),
                                MakeDevice("ascend", -1),
                                MakeDevice("ascend", 0),
                                MakeDevice("ascend", 1),
                                MakeDevice("cpu", 0)};
  std::vector<const v1::Device*> all;
  for (const v1::Device& device : devices) all.push_back(&device);
  std::string indices;
  for (const v1::Device* device : vendors::VisibleDevices(all, vendor, list)) {
    EXPECT_EQ(device->vendor(), vendor);
    indices += std::to_string(device->index());
  }
  return indices;
}

TEST(Visibility, KeepsTheDevicesOwnOrder) {
  EXPECT_EQ(Allowed("nvidia", "3, 0,3"), "03");
  EXPECT_EQ(Allowed("ascend", "1"), "1");
}

TEST(Visibility, AnEmptyListAllowsNone) {
  EXPECT_EQ(Allowed("nvidia", ""), "");
  EXPECT_EQ(Allowed("ascend", ""), "");
}

TEST(Visibility, TakesUuidsAndTheirUniquePrefixes) {
  EXPECT_EQ(Allowed("nvidia", "GPU-aa22,GPU-b"), "13");
  EXPECT_EQ(Allowed("ascend", "ascend0"), "");
}

TEST(Visibility, AnInvalidEntryEndsTheList) {
  for (const std::string entry : {"-1", "", "4", "x", "GPU-aa", "GPU-c", "MIG-1", "99999999999"}) {
    EXPECT_EQ(Allowed("nvidia", "1," + entry + ",0"), "1") << entry;
  }
  EXPECT_EQ(Allowed("ascend", "-1,0"), "");
}

TEST(Visibility, ADeviceThatIsNotOnOfferDoesNotEndTheList) {
  EXPECT_EQ(Allowed("nvidia", "2,3"), "3");
}

}  // namespace
}  // namespace benchlane::agent
