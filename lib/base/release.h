#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

// How programs of different releases get along. docs/fleet.md gives the rule.
namespace benchlane {

// By the first two numbers of each, since a patch release adds no field. False if either is no
// release's name.
bool IsLaterRelease(absl::string_view version, absl::string_view than);

// Names a field or an enum's value, anywhere in the message, that this release does not know and so
// would ignore. Empty if there is none. Messages of the type `except`, a full name, are passed
// over.
std::string FindUnknownField(const google::protobuf::Message& message,
                             absl::string_view except = "");

}  // namespace benchlane
