#pragma once

#include <string>

#include "absl/time/time.h"
#include "benchlane/disk/records.pb.h"

// What the supervisor in a container does about the image's own files.
namespace benchlane::agent {

// Python looks for a user's packages under HOME, which is not the image's. This leads it from there
// to those of the image's user, which come after its own and before the system's, as they should.
void LeadToImagesUserPackages(const disk::Container& container);

// A volume is writable in a read-only image, and goes with its container. Returns one in which
// something has changed since `start`, or "".
std::string FindChangedVolume(const disk::Container& container, absl::Time start);

}  // namespace benchlane::agent
