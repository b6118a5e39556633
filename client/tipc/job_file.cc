#include "client/tipc/job_file.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/text.h"
#include "lib/spec/job.h"
#include "lib/spec/layers.h"
#include "lib/spec/reference.h"

namespace benchlane::tipc {
namespace {

// In the order in which the job file has them; others follow.
constexpr const char* kKeyOrder[] = {"name",   "source",  "workdir",   "resources", "params",
                                     "env",    "links",   "setup",     "prepare",   "variants",
                                     "repeat", "timeout", "on_timeout"};

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_string()) {
    const std::string& text = value.get_ref<const std::string&>();
    // yaml-cpp's blocks keep neither an indented start nor any but one final line feed.
    const bool block = text.size() > 1 && text.back() == '\n' && !absl::ascii_isspace(text[0]) &&
                       !absl::ascii_isspace(text[text.size() - 2]);
    if (block) out << YAML::Literal;
    out << (block ? text.substr(0, text.size() - 1) : text);
    return;
  }
  const auto is_word = [](const Json& item) {
    return item.is_string() && !absl::StrContains(item.get_ref<const std::string&>(), '\n');
  };
  if (std::all_of(value.begin(), value.end(), is_word)) out << YAML::Flow;
  out << (value.is_array() ? YAML::BeginSeq : YAML::BeginMap);
  for (const auto& item : value.items()) {
    if (!value.is_array()) out << YAML::Key << item.key() << YAML::Value;
    Emit(item.value(), out);
  }
  out << (value.is_array() ? YAML::EndSeq : YAML::EndMap);
}

std::string YamlText(const Json& keys) {
  std::string text;
  for (const auto& item : keys.items()) {
    YAML::Emitter out;
    out << YAML::BeginMap << YAML::Key << item.key() << YAML::Value;
    Emit(item.value(), out);
    out << YAML::EndMap;
    absl::StrAppend(&text, out.c_str(), "\n");
  }
  return text;
}

// Without the keys that hold nothing.
Json JsonOf(const spec::Node& node) {
  if (node.kind == spec::Node::Kind::kScalar) return node.text;
  Json json = node.kind == spec::Node::Kind::kList ? Json::array() : Json::object();
  for (const spec::Node& child : node.children()) {
    if (json.is_array()) {
      json.push_back(JsonOf(child));
    } else if (child.kind != spec::Node::Kind::kEmpty) {
      json[child.key] = JsonOf(child);
    }
  }
  return json;
}

absl::Status CheckOverlay(const Translation& job, const spec::Node& merged) {
  for (const spec::Node& param : merged.ChildrenOf("params")) {
    if (!job.keys["cases"][0]["params"].contains(param.key)) continue;
    return param.where.Error("the config decides ", Quoted(param.key), "; rename this parameter");
  }
  const spec::Node* workdir = merged.Find("workdir");
  if (workdir == nullptr || job.edits.empty()) return absl::OkStatus();
  return workdir->where.Error(job.edits, ", which in a workdir would be your own files; remove ",
                              R"("workdir", and reach the data with "links")");
}

std::string JoinSetup(const Translation& job, absl::string_view users) {
  users = absl::StripAsciiWhitespace(users);
  std::string setup =
      users.empty() ? "" : absl::StrCat(users, "\n(exit $?)  # stops here if that failed\n");
  setup += "if [[ $BENCHLANE_KIND != prepare ]]; then\n";
  for (const std::string& line : job.setup) absl::StrAppend(&setup, "  ", line, "\n");
  return setup + "fi\n";
}

}  // namespace

absl::StatusOr<std::string> WriteJobFile(const Translation& job, const Request& request) {
  v1::JobDefinition layers;
  v1::JobDefinition::File& own = *layers.add_files();
  own.set_name(kJobFileName);
  own.set_text(YamlText(job.keys));
  layers.MergeFrom(request.overlay);
  ASSIGN_OR_RETURN(const spec::MergedJob merged, spec::MergeFiles(layers));
  RETURN_IF_ERROR(CheckOverlay(job, merged.root));
  // Here a fault still has the line of the user's own file.
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(layers, [](const v1::CaseSpec&) { return absl::OkStatus(); }));

  Json keys = JsonOf(merged.root);
  if (outline.source_file > 0 && !outline.source.empty()) {
    const fs::path folder = fs::path(layers.files(outline.source_file).name()).parent_path();
    keys["source"] = spec::EscapeDollars((folder / outline.source).native());
  }
  if (!job.setup.empty()) keys["setup"] = JoinSetup(job, keys.value("setup", ""));
  for (const auto& stage : job.stages.items()) keys["prepare"][stage.key()] = stage.value();

  Json ordered = Json::object();
  for (const char* key : kKeyOrder) {
    if (keys.contains(key)) ordered[key] = keys[key];
  }
  const Json cases = keys["cases"];
  keys.erase("cases");
  ordered.update(keys);
  ordered["cases"] = cases;
  return absl::StrCat("# Made from ", Printable(request.config.filename().native()),
                      ". Keep it in the folder where `benchlane tipc` ran.\n", YamlText(ordered));
}

}  // namespace benchlane::tipc
