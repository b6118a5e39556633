#include "lib/base/release.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/message.h"
#include "google/protobuf/unknown_field_set.h"

namespace benchlane {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::optional<std::pair<int, int>> MajorAndMinor(absl::string_view version) {
  const std::vector<absl::string_view> parts = absl::StrSplit(version, '.');
  std::pair<int, int> numbers;
  if (parts.size() < 2 || !absl::SimpleAtoi(parts[0], &numbers.first) ||
      !absl::SimpleAtoi(parts[1], &numbers.second)) {
    return std::nullopt;
  }
  return numbers;
}

// `index` counts only in a repeated field.
std::string FindUnknownIn(const Message& message, const FieldDescriptor* field, int index,
                          absl::string_view except) {
  const auto& access = *message.GetReflection();
  if (field->enum_type() == nullptr) {
    return FindUnknownField(field->is_repeated() ? access.GetRepeatedMessage(message, field, index)
                                                 : access.GetMessage(message, field),
                            except);
  }
  const int value = field->is_repeated() ? access.GetRepeatedEnumValue(message, field, index)
                                         : access.GetEnumValue(message, field);
  return field->enum_type()->FindValueByNumber(value) != nullptr
             ? ""
             : absl::StrCat("value ", value, " of ", field->enum_type()->name());
}

}  // namespace

bool IsLaterRelease(absl::string_view version, absl::string_view than) {
  const auto earlier = MajorAndMinor(than);
  return earlier && MajorAndMinor(version) > earlier;
}

std::string FindUnknownField(const Message& message, absl::string_view except) {
  if (message.GetDescriptor()->full_name() == except) return "";
  const auto& access = *message.GetReflection();
  if (const auto& unknown = access.GetUnknownFields(message); !unknown.empty()) {
    return absl::StrCat("field ", unknown.field(0).number(), " of ",
                        message.GetDescriptor()->name());
  }
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr && field->enum_type() == nullptr) continue;
    const int count = field->is_repeated() ? access.FieldSize(message, field) : 1;
    for (int index = 0; index < count; ++index) {
      std::string found = FindUnknownIn(message, field, index, except);
      if (!found.empty()) return found;
    }
  }
  return "";
}

}  // namespace benchlane
