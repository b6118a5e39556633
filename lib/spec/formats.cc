#include "lib/spec/formats.h"

#include <algorithm>
#include <set>

#include "lib/base/text.h"
#include "lib/metrics/name_glob.h"
#include "lib/spec/format_keys.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/presets.h"

namespace benchlane::spec {
namespace {

struct DeclaredFormat {
  Node node;
  // Both are empty for the job's own.
  std::string preset_name;
  Node preset;

  const std::string& name() const { return node.key; }
};

absl::StatusOr<std::vector<DeclaredFormat>> DeclareFormats(const Node& job) {
  std::vector<DeclaredFormat> all;
  const auto find = [&](const Node& node) {
    return std::ranges::find(all, node.key, &DeclaredFormat::name);
  };
  const Node* presets = job.Find("presets");
  for (const Node& name : presets == nullptr ? absl::Span<const Node>() : presets->items()) {
    ASSIGN_OR_RETURN(const Node preset, LoadPreset(name));
    for (const Node& node : preset.ChildrenOf("formats")) {
      if (find(node) == all.end()) all.push_back({node, name.text, preset});
    }
  }
  for (const Node& node : job.ChildrenOf("formats")) {
    if (const auto same = find(node); same != all.end()) {
      same->node = OverlayFormat(same->node, node);
    } else if (all.push_back({node}); all.size() > kMaxFormats) {
      return node.where.Error("more formats than the limit of ", kMaxFormats);
    }
  }
  std::vector<std::string> earlier;
  for (DeclaredFormat& format : all) {
    if (const Node* like = format.node.Find("like")) {
      const auto other = std::ranges::find(earlier, like->text);
      if (other == earlier.end())
        return like->where.Unknown("format ", Quoted(like->text), DidYouMean(like->text, earlier));
      format.node = OverlayFormat(all[other - earlier.begin()].node, format.node);
    }
    earlier.push_back(format.name());
  }
  return all;
}

// A file's numbers stay in the unit of the preset's metric, whatever unit the job asks for.
void AddUnitsOfPreset(const Node& preset, v1::ResultFormat& format) {
  for (v1::ResultFormat::Field& field : *format.mutable_fields()) {
    for (const Node& metric : preset.ChildrenOf("metrics")) {
      const Node* unit = metric.Find("unit");
      if (field.unit().empty() && unit != nullptr && metrics::MatchesGlob(metric.key, field.name()))
        field.set_unit(unit->text);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<v1::ResultFormat>> ReadFormats(const Node& job) {
  ASSIGN_OR_RETURN(const std::vector<DeclaredFormat> declared, DeclareFormats(job));
  std::vector<v1::ResultFormat> formats;
  for (const DeclaredFormat& each : declared) {
    if (each.name().starts_with('_')) continue;
    ASSIGN_OR_RETURN(v1::ResultFormat format, ReadFormatKeys(each.node));
    format.set_preset(each.preset_name);
    AddUnitsOfPreset(each.preset, format);
    formats.push_back(std::move(format));
  }
  return formats;
}

}  // namespace benchlane::spec
