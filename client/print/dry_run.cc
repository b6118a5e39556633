#include "client/print/dry_run.h"

#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/base/shell.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/job.h"
#include "lib/spec/lane.h"
#include "lib/spec/substitute.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

std::string DescribeAutoRepeat(const v1::AutoRepeat& range) {
  std::string counts = absl::StrCat(range.min(), " to ", range.max());
  if (range.budget_ms() == 0 || range.budget_grows()) return counts;
  return absl::StrCat(counts, " in ", FormatSpan(absl::Milliseconds(range.budget_ms())));
}

constexpr size_t kMostRunsListed = 200'000;

// What only an agent can know stays as ${NAME}.
std::string CompleteWhatIsKnown(const std::string& text, Environment known) {
  static const LazyRE2 kReference = {R"(\$\{(\w+)\})", RE2::Latin1};
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, *kReference, &name);) {
    known.try_emplace(name, "${" + name + "}");
  }
  return ToUtf8(spec::CompleteTemplate(text, known).value_or(text));
}

Json PlannedRun(const v1::CaseSpec& spec, const v1::VariantSpec& variant,
                const v1::Command& command, const char* kind, int repeat,
                const std::string& stage) {
  std::vector<int> ids(spec.resources().devices());
  std::iota(ids.begin(), ids.end(), 0);
  const Environment known = {{"BENCHLANE_DEVICES", absl::StrCat(ids.size())},
                             {"BENCHLANE_DEVICE_IDS", absl::StrJoin(ids, ",")},
                             {"BENCHLANE_KIND", kind},
                             {"BENCHLANE_REPEAT", absl::StrCat(repeat)},
                             {"BENCHLANE_NODES", absl::StrCat(spec::NodeCount(spec.resources()))},
                             {"BENCHLANE_NODE_RANK", "0"}};
  Environment env;
  for (const v1::Param& param : command.params()) {
    env[param.name()] = spec::CompleteParam(param.value(), known);
  }
  for (const v1::Binding& variable : command.env()) {
    env[variable.name()] = CompleteWhatIsKnown(variable.value(), known);
  }
  env.insert(known.begin(), known.end());
  std::vector<std::string> argv;
  for (const std::string& word : command.argv()) argv.push_back(CompleteWhatIsKnown(word, env));
  if (argv.empty()) argv = {"bash", "-eo", "pipefail", "-c", ToUtf8(command.script())};
  Json run = {{"kind", kind},
              {"params", ParamsJson(spec.params())},
              {"variant", variant.name()},
              {"repeat", repeat},
              {"stage", TextJson(stage)},
              {"setup", TextJson(ToUtf8(command.setup()))},
              {"argv", argv},
              {"env", env}};
  if (command.has_service()) run["service"] = ToUtf8(command.service().run());
  for (const v1::Load::Axis& axis : command.load().axes()) {
    const Json values = std::vector<std::string>(axis.values().begin(), axis.values().end());
    const bool searched = command.load().search() && &axis == &*command.load().axes().rbegin();
    run["load"][axis.name()] = searched ? Json{{"search", values}} : values;
  }
  return run;
}

void AddPlannedRuns(const v1::CaseSpec& spec, std::set<std::string>& stages_seen, Json& runs) {
  for (const v1::VariantSpec& variant : spec.variants()) {
    std::string stages = variant.git().SerializeAsString();
    for (const v1::Stage& stage : variant.prepare()) stages += stage.SerializeAsString();
    if (!stages_seen.insert(stages).second) continue;
    for (const v1::Stage& stage : variant.prepare()) {
      runs.push_back(PlannedRun(spec, variant, stage.command(), "prepare", 0, stage.name()));
    }
  }
  const int certain = spec.has_auto_repeat() ? spec.auto_repeat().min() : spec.repeat();
  for (int round = 0; round < spec.warmup() + certain; ++round) {
    const bool warmup = round < spec.warmup();
    for (const v1::VariantSpec& variant : spec.variants()) {
      runs.push_back(PlannedRun(spec, variant, variant.command(), warmup ? "warmup" : "measure",
                                warmup ? round : round - spec.warmup(), ""));
    }
  }
  for (int round = 0; round < spec.profile_repeat(); ++round) {
    for (const v1::VariantSpec& variant : spec.variants()) {
      runs.push_back(PlannedRun(spec, variant, variant.profile(), "profile", round, ""));
    }
  }
}

std::vector<std::string> PlannedCase(const v1::CaseSpec& spec, size_t number) {
  const v1::VariantSpec& variant = spec.variants(0);
  const v1::Resources& resources = spec.resources();
  const Json argv = PlannedRun(spec, variant, variant.command(), "measure", 0, "")["argv"];
  const std::string command = variant.command().argv().empty()
                                  ? argv.back().get<std::string>()
                                  : absl::StrJoin(argv.get<std::vector<std::string>>(), " ");
  std::vector<std::string> images;
  for (const v1::VariantSpec& each : spec.variants()) {
    const std::string& image = each.command().image();
    if (!image.empty() && std::ranges::count(images, image) == 0) images.push_back(image);
  }
  const v1::Load& load = variant.command().load();
  const std::string kind = absl::StrCat(resources.vendor(), " ", resources.model());
  return {
      absl::StrCat(number),
      FormatParams(spec.params()),
      FormatDevices(kind == " " ? "any" : std::string(absl::StripAsciiWhitespace(kind)),
                    resources.devices()),
      resources.nodes() > 1 ? absl::StrCat(resources.nodes()) : "",
      absl::StrJoin(variant.prepare(), ", ",
                    [](std::string* out, const v1::Stage& stage) { *out += stage.name(); }),
      spec.warmup() == 0 ? "" : absl::StrCat(spec.warmup()),
      spec.has_auto_repeat() ? DescribeAutoRepeat(spec.auto_repeat()) : absl::StrCat(spec.repeat()),
      spec.profile_repeat() == 0 ? "" : absl::StrCat(spec.profile_repeat()),
      absl::StrJoin(spec.variants(), ", ",
                    [](std::string* out, const v1::VariantSpec& each) { *out += each.name(); }),
      Shorten(absl::StrJoin(images, ", "), 200),
      Shorten(variant.command().service().run(), 200),
      absl::StrJoin(load.axes(), " ",
                    [&](std::string* out, const v1::Load::Axis& axis) {
                      const bool searched = load.search() && &axis == &*load.axes().rbegin();
                      absl::StrAppend(
                          out, axis.name(), "=",
                          Shorten(absl::StrJoin(axis.values(), searched ? " to " : ","), 100));
                    }),
      Shorten(absl::StripAsciiWhitespace(command), 200)};
}

// The job's own variables and the argv, as one would type them.
std::string TypedCommand(const Json& run, const v1::Command& command) {
  std::vector<std::string> words;
  for (const v1::Binding& variable : command.env()) {
    words.push_back(variable.name() + "=" +
                    ShellQuoted(run["env"][variable.name()].get<std::string>()));
  }
  for (const Json& word : run["argv"]) words.push_back(ShellQuoted(word.get<std::string>()));
  return absl::StrJoin(words, " ");
}

std::string CommandsOfCase(const v1::CaseSpec& spec, size_t number) {
  std::string text = "\n" + Printable(NameCase(number, spec.params())) + "\n";
  for (const v1::VariantSpec& variant : spec.variants()) {
    const auto add = [&](const v1::Command& command, const char* kind) {
      absl::StrAppend(
          &text, "    ", variant.name(), variant.name().empty() ? "" : " ", kind, ": ",
          Printable(TypedCommand(PlannedRun(spec, variant, command, kind, 0, ""), command)), "\n");
    };
    if (spec.repeat() > 0) add(variant.command(), "measure");
    if (spec.profile_repeat() > 0) add(variant.profile(), "profile");
  }
  return text;
}

// With `adjust`, people get the commands below the table and not in it.
absl::StatusOr<std::string> RenderPlan(const v1::JobDefinition& definition, Format format,
                                       const std::function<void(v1::CaseSpec&)>& adjust) {
  Listing listing{.table = {{"case", "params", "devices", "nodes", "prepare", "warmup", "repeat",
                             "profile", "variants", "image", "service", "load", "run"}}};
  std::set<std::string> stages_seen;
  std::string commands;
  const auto add_case = [&](const v1::CaseSpec& spec) {
    std::vector<std::vector<std::string>>& rows = listing.table.rows;
    if (IsForPeople(format)) {
      rows.push_back(PlannedCase(spec, rows.size() + 1));
      if (adjust) {
        rows.back().back().clear();
        commands += CommandsOfCase(spec, rows.size());
      }
    } else {
      AddPlannedRuns(spec, stages_seen, listing.records);
    }
    if (listing.records.size() <= kMostRunsListed) return absl::OkStatus();
    return Invalid("a dry run lists at most ", kMostRunsListed, " runs; a table lists cases");
  };
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
                     if (!adjust) return add_case(spec);
                     v1::CaseSpec adjusted = spec;
                     adjust(adjusted);
                     return add_case(adjusted);
                   }));
  if (format == Format::kJson) {
    return RenderJson({{"name", outline.name}, {"runs", std::move(listing.records)}});
  }
  const std::string caption = absl::StrCat(outline.name, ": ", Count(outline.case_count, "case"));
  if (format == Format::kMarkdown && adjust) commands = "\n````" + commands + "````\n";
  return (IsForPeople(format) ? RenderLine(caption, format) : "") + Render(listing, format) +
         commands;
}

}  // namespace

absl::StatusOr<std::string> RenderDryRun(const v1::JobDefinition& definition, Format format) {
  return RenderPlan(definition, format, nullptr);
}

absl::StatusOr<std::string> RenderCommands(const v1::JobDefinition& definition, Format format,
                                           const std::function<void(v1::CaseSpec&)>& adjust) {
  return RenderPlan(definition, format, adjust);
}

}  // namespace benchlane::client
