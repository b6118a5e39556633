#include "lib/spec/presets.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/base/text.h"
#include "lib/spec/layers.h"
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

absl::StatusOr<Node> ParsePresetFile(absl::string_view name) {
  const PresetFile* file = std::ranges::find(kPresetFiles, name, &PresetFile::name);
  CHECK(file != std::end(kPresetFiles));
  return ParseYaml(file->name, file->text);
}

}  // namespace

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const PresetFile& file : kPresetFiles) {
    if (file.name.front() != '_') names.emplace_back(file.name);
  }
  return names;
}

absl::StatusOr<Node> LoadPreset(const Node& name) {
  const std::vector<std::string> names = PresetNames();
  if (std::ranges::count(names, name.text) == 0)
    return name.where.Unknown("preset ", Quoted(name.text), Suggest(name.text, names));
  ASSIGN_OR_RETURN(Node preset, ParsePresetFile(name.text));
  if (const Node* base = preset.Find("base")) {
    ASSIGN_OR_RETURN(const Node shared, ParsePresetFile(base->text));
    preset = OverlayJob(shared, preset);
  }
  if (preset.Find("formats") == nullptr || preset.Find("metrics") == nullptr) return preset;
  // Which figures a harness writes depends on its version and its options.
  const Node optional = {Node::Kind::kScalar, "optional", "true", preset.where};
  std::vector<Node> metrics;
  for (const Node& metric : preset.ChildrenOf("metrics"))
    metrics.push_back(metric.WithChildren(Node::Kind::kMap, {optional}));
  const Node all = preset.Find("metrics")->WithChildren(Node::Kind::kMap, std::move(metrics));
  return OverlayJob(preset, preset.WithChildren(Node::Kind::kMap, {all}));
}

}  // namespace benchlane::spec
