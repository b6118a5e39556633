#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/tracking.pb.h"
#include "client/link/session.h"
#include "lib/format/listing.h"

namespace benchlane::client {

absl::StatusOr<v1::Inquiry> FetchInquiry(Session& session, int64_t id);

Listing ListInquiries(const std::vector<v1::Inquiry>& inquiries);
std::string RenderInquiry(const v1::Inquiry& inquiry, Format format);

// Says each step until the inquiry ends, and prints what it found. Returns 0 if it showed a change,
// and else 1. Ctrl-C detaches.
absl::StatusOr<int> FollowInquiry(Session& session, int64_t id, Format format);

}  // namespace benchlane::client
