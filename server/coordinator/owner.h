#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "benchlane/v1/model.pb.h"

namespace benchlane::server {

// Refuses all but `owner` and admins. `thing` is as "job 7", and `act` as "cancel it".
inline absl::Status CheckOwner(const v1::Token& caller, absl::string_view owner,
                               absl::string_view thing, absl::string_view act) {
  if (caller.role() == v1::ROLE_ADMIN || caller.name() == owner) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat(thing, " is ", owner, "'s; only they or an admin may ", act));
}

}  // namespace benchlane::server
