#include "agent/containers/mounts.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

using Mounts = google::protobuf::RepeatedPtrField<disk::Container::Mount>;

constexpr absl::string_view kSoftwareFolders[] = {
    "/",        "/bin",       "/etc",       "/lib",           "/lib64",
    "/opt",     "/opt/conda", "/sbin",      "/usr",           "/usr/bin",
    "/usr/lib", "/usr/lib64", "/usr/local", "/usr/local/bin", "/usr/local/lib"};

void PutMount(const fs::path& source, const fs::path& target, bool read_only, Mounts& mounts) {
  const auto same = std::ranges::find(mounts, target.native(), &disk::Container::Mount::target);
  if (same != mounts.end()) return same->set_read_only(same->read_only() && read_only);
  disk::Container::Mount& mount = *mounts.Add();
  mount.set_source(source);
  mount.set_target(target);
  mount.set_read_only(read_only);
}

// `real` has no link in it. The result is that, or the first folder on the way to it in which the
// user may rename the next step.
absl::StatusOr<fs::path> BeyondReachOf(uid_t user, const fs::path& real) {
  fs::path folder = "/";
  for (const fs::path& name : real.relative_path()) {
    struct stat parent = {}, child = {};
    if (lstat(folder.c_str(), &parent) != 0 || lstat((folder / name).c_str(), &child) != 0)
      return Invalid(ErrnoError(real.native()).message());
    // The group's bit stands for any access list too.
    const bool open = (parent.st_mode & (S_IWGRP | S_IWOTH)) != 0 &&
                      ((parent.st_mode & S_ISVTX) == 0 || child.st_uid == user);
    if (open || parent.st_uid == user || S_ISLNK(child.st_mode)) break;
    folder /= name;
  }
  return folder;
}

}  // namespace

absl::Status AddMount(const fs::path& path, bool read_only, std::optional<uid_t> lesser_user,
                      disk::Container& container) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) return Invalid(path.native(), ": ", error.message());
  if (std::ranges::count(path, "..") != 0)
    return Invalid(path.native(), R"( goes through "..", which a container may lack; give )",
                   real.native());
  fs::path source = real;
  if (lesser_user) {
    ASSIGN_OR_RETURN(source, BeyondReachOf(*lesser_user, real));
  }
  const fs::path named = (path / "").lexically_normal().parent_path();
  for (const std::string& text : {source.native(), named.native()}) {
    // Every engine parts the options of a mount with commas.
    if (text.find_first_of(",\"") != std::string::npos || Printable(text) != text) {
      return Invalid(Quoted(text), " cannot be mounted in a container, since it has a comma, a ",
                     "quote or a control character");
    }
    if (std::ranges::count(kSoftwareFolders, text) != 0 || LiesIn(text, kOwnFolder))
      return Invalid(Quoted(text), " would hide the image's own files; name a folder inside it");
  }
  PutMount(source, source, read_only, *container.mutable_mounts());
  if (named == real || LiesIn(named, source)) return absl::OkStatus();
  if (source != real) {
    return Invalid(path.native(), " leads through a link to a folder that commands can change; ",
                   "give ", real.native());
  }
  PutMount(source, named, read_only, *container.mutable_mounts());
  return absl::OkStatus();
}

void AddOwnProgram(disk::Container& container) {
  // After an upgrade this is the new program, which reads what the old one wrote.
  PutMount(std::string(absl::StripSuffix(ProgramPath().native(), " (deleted)")),
           fs::path(kOwnFolder) / "agent", true, *container.mutable_mounts());
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* mounts) {
        std::error_code error;
        const fs::path path = object->dlpi_name, real = fs::canonical(path, error);
        if (!path.is_absolute() || error) return 0;
        const bool is_loader = object->dlpi_addr == getauxval(AT_BASE);
        PutMount(real, kOwnFolder / (is_loader ? "loader" : path.filename()), true,
                 *static_cast<Mounts*>(mounts));
        return 0;
      },
      container.mutable_mounts());
}

absl::Status AddDevices(const std::vector<v1::Device>& lane, const fs::path& host_root,
                        disk::Container& container) {
  const auto add_if_there = [&](const std::string& path, bool read_only, Mounts& mounts) {
    std::error_code error;
    const fs::path real = fs::canonical(host_root / fs::path(path).relative_path(), error);
    if (!error) PutMount(real, path, read_only, mounts);
    return !error;
  };
  // Without them a collective falls back to TCP, and says nothing.
  add_if_there("/dev/infiniband", false, *container.mutable_devices());
  const vendors::Vendor* vendor = lane.empty() ? nullptr : vendors::Find(lane[0].vendor());
  if (vendor == nullptr) return absl::OkStatus();
  const vendors::InContainers& needs = vendor->in_containers;
  for (const v1::Device& device : lane) {
    if (needs.own_device.empty()) {
      container.add_gpus(device.id());
    } else if (!device.has_physical_id() ||
               !add_if_there(absl::StrCat(needs.own_device, device.physical_id()), false,
                             *container.mutable_devices())) {
      return absl::InternalError(absl::StrCat("the agent finds no ", needs.own_device, "N for ",
                                              vendor->device_word, " ", device.index()));
    }
  }
  for (const std::string& path : needs.shared_devices)
    add_if_there(path, false, *container.mutable_devices());
  for (const std::string& path : needs.driver_files)
    add_if_there(path, true, *container.mutable_mounts());
  return absl::OkStatus();
}

}  // namespace benchlane::agent
