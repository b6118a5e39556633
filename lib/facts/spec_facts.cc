#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "google/protobuf/text_format.h"
#include "lib/base/hash.h"
#include "lib/base/shell.h"
#include "lib/base/text.h"
#include "lib/facts/facts.h"

namespace benchlane::facts {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr absl::string_view kLeftOut = "-";
// The field's own fields are named as if they were its parent's.
constexpr absl::string_view kMerged = "";

// The name in the job file of each field that has another there.
absl::string_view KeyOf(const FieldDescriptor& field) {
  static const absl::flat_hash_map<absl::string_view, absl::string_view> keys = {
      // How the runs are judged, and what the server notes for itself.
      {"CaseSpec.compare", kLeftOut},
      {"CaseSpec.parity", kLeftOut},
      {"CaseSpec.gated_comparisons", kLeftOut},
      {"CaseSpec.strict_gate", kLeftOut},
      {"AutoRepeat.budget_ms", kLeftOut},
      {"AutoRepeat.budget_grows", kLeftOut},
      {"CaseSpec.positions", kLeftOut},
      {"CaseSpec.from_stage", kLeftOut},
      {"VariantSpec.checkout", kLeftOut},
      {"MetricRule.tolerance", kLeftOut},
      {"MetricRule.headline", kLeftOut},
      {"MetricRule.hint", kLeftOut},
      // These are facts by another way: the command's parameters, the one variant, and the source.
      {"CaseSpec.params", kLeftOut},
      {"CaseSpec.variants", kLeftOut},
      {"VariantSpec.source", kLeftOut},
      {"GitSource.ref", kLeftOut},
      {"AutoRepeat.max", kLeftOut},
      {"Command.image_digest", kLeftOut},

      {"CaseSpec.auto_repeat", "repeat"},
      {"MetricRule.auto_skip", "skip.auto"},
      {"MetricRule.reduce_percentile", "reduce.percentile"},
      {"MetricRule.across_percentile", "across.percentile"},
      {"CaseSpec.profile_repeat", "profile.repeat"},
      {"CaseSpec.communication_kernels", "profile.communication"},
      {"CaseSpec.profile_step", "profile.step"},
      {"CaseSpec.record_interference", "on_interference.record"},
      {"VariantSpec.command", kMerged},
      {"VariantSpec.git", "source"},
      {"Stage.command", kMerged},
      {"Command.script", "run"},
      {"Command.argv", "run"},
      {"Command.timeout_succeeds", "on_timeout.succeed"},
      {"Load.axes", kMerged},
      {"Load.Axis.values", kMerged},
      {"Param.value", kMerged},
      {"Binding.value", kMerged},
  };
  if (field.name() == "name") return kLeftOut;
  const auto found = keys.find(absl::StripPrefix(field.full_name(), "benchlane.v1."));
  return found == keys.end() ? absl::StripSuffix(field.name(), "_ms") : found->second;
}

// `index` is -1 for a field that is not repeated.
std::string TextOf(const Message& message, const FieldDescriptor& field, int index) {
  const google::protobuf::Reflection& values = *message.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return index < 0 ? values.GetString(message, &field)
                     : ShellQuoted(values.GetRepeatedString(message, &field, index));
  }
  if (index < 0 && field.cpp_type() == FieldDescriptor::CPPTYPE_INT64 &&
      absl::EndsWith(field.name(), "_ms")) {
    return absl::FormatDuration(absl::Milliseconds(values.GetInt64(message, &field)));
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &text);
  if (field.enum_type() == nullptr) return text;
  return absl::AsciiStrToLower(text.substr(text.find('_') + 1));
}

void Flatten(const Message& message, const std::string& prefix, Facts& facts);

// An item is known by its name if it has one, so that the order of a job file's keys means nothing.
void FlattenItems(const Message& message, const FieldDescriptor& field, const std::string& name,
                  Facts& facts) {
  const FieldDescriptor* key = field.message_type()->FindFieldByName("name");
  for (int i = 0; i < message.GetReflection()->FieldSize(message, &field); ++i) {
    const Message& item = message.GetReflection()->GetRepeatedMessage(message, &field, i);
    const std::string own =
        absl::StrCat(name, ".", key == nullptr ? absl::StrCat(i) : ToUtf8(TextOf(item, *key, -1)));
    const size_t before = facts.size();
    if (field.name() == "formats") {
      facts[own] = Sha256Hex(item.SerializeAsString()).substr(0, 12);
    } else {
      Flatten(item, own, facts);
    }
    if (facts.size() == before) facts[own] = R"("")";
  }
}

void Flatten(const Message& message, const std::string& prefix, Facts& facts) {
  const google::protobuf::Reflection& values = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  values.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const absl::string_view key = KeyOf(*field);
    if (key == kLeftOut) continue;
    const std::string name = key == kMerged ? prefix : absl::StrCat(prefix, ".", key);
    if (field->message_type() != nullptr) {
      field->is_repeated() ? FlattenItems(message, *field, name, facts)
                           : Flatten(values.GetMessage(message, field), name, facts);
    } else if (field->is_repeated()) {
      std::vector<std::string> words(values.FieldSize(message, field));
      for (int i = 0; i < std::ssize(words); ++i) words[i] = TextOf(message, *field, i);
      facts[name] = ToUtf8("[" + absl::StrJoin(words, ", ") + "]");
    } else {
      facts[name] = ToUtf8(TextOf(message, *field, -1));
    }
  }
}

// A stage or a profile run takes most of its settings from the job, and those are told once.
void DropInherited(const Facts& command, const std::string& prefix, Facts& facts) {
  for (const auto& [name, value] : command) {
    const auto own = facts.find(prefix + name);
    if (own != facts.end() && own->second == value) facts.erase(own);
  }
}

}  // namespace

void AddSpecFacts(const v1::CaseSpec& spec, const std::string& variant, Facts& facts) {
  Flatten(spec, "spec", facts);
  const auto own = std::ranges::find(spec.variants(), variant, &v1::VariantSpec::name);
  if (own == spec.variants().end()) return;
  Flatten(*own, "spec", facts);
  if (own->prepare().empty() && !own->has_profile()) return;
  Facts command;
  Flatten(own->command(), "", command);
  if (own->has_profile()) {
    // A setting that the profile run turns off must not read as one that it inherits.
    for (const auto& setting : command) facts.try_emplace("spec.profile" + setting.first, "none");
    DropInherited(command, "spec.profile", facts);
  }
  std::vector<std::string> order;
  for (const v1::Stage& stage : own->prepare()) {
    DropInherited(command, "spec.prepare." + stage.name(), facts);
    order.push_back(stage.name());
  }
  if (!order.empty()) facts["spec.prepare"] = absl::StrJoin(order, ", ");
}

}  // namespace benchlane::facts
