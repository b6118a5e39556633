#pragma once

#include "absl/status/statusor.h"
#include "lib/base/file.h"

namespace benchlane::client {

// All are in $BENCHLANE_HOME, or else in the XDG folders, and absolute.
struct Home {
  // Where `benchlane login` keeps its copy of the access file.
  fs::path login;
  // The private server's and agent's folder.
  fs::path local;
  // What is remembered of sources that were sent; only a cache.
  fs::path memos;
};

absl::StatusOr<Home> FindHome();

}  // namespace benchlane::client
