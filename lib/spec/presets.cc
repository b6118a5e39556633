#include "lib/spec/presets.h"

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/base/text.h"
#include "lib/spec/yaml.h"

namespace benchlane::spec {
namespace {

struct PresetFile {
  absl::string_view name;
  absl::string_view text;
};

constexpr PresetFile kPresetFiles[] = {
#include "presets.inc"
};

}  // namespace

absl::StatusOr<Node> LoadPreset(const Node& name) {
  std::vector<std::string> names;
  for (const PresetFile& file : kPresetFiles) {
    if (file.name == name.text) return ParseYaml(file.name, file.text);
    names.emplace_back(file.name);
  }
  return name.where.Unknown("preset ", Quoted(name.text), Suggest(name.text, names));
}

}  // namespace benchlane::spec
