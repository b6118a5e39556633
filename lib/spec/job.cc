#include "lib/spec/job.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "lib/base/file.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/labels.h"
#include "lib/spec/case_reader.h"
#include "lib/spec/command.h"
#include "lib/spec/comparison.h"
#include "lib/spec/formats.h"
#include "lib/spec/git_source.h"
#include "lib/spec/grid.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/load.h"
#include "lib/spec/node.h"
#include "lib/spec/presets.h"
#include "lib/spec/reference.h"
#include "lib/spec/rules.h"
#include "lib/spec/scope.h"
#include "lib/spec/secrets.h"
#include "lib/spec/service.h"
#include "lib/spec/slo.h"

namespace benchlane::spec {
namespace {

// A key that holds for the whole job cannot name a parameter that belongs to a case.
absl::Status CheckConstantsOnly(const Node& node, const ParamTable& params) {
  for (const absl::string_view name : MentionedNames(node.text)) {
    const int index = params.Find(name);
    // Scope has its own words for what a variant sets.
    if (index < 0 || params[index].set_by_variant) continue;
    if (params[index].kind == ParamTable::Param::Kind::kConstant) continue;
    return node.where.Error(Quoted(node.key), " holds for the whole job, and ", Quoted(name),
                            R"( belongs to a case; use only the constants under "params")");
  }
  return absl::OkStatus();
}

// The folder to ship, or "" for none.
absl::StatusOr<std::string> ReadSource(const Node& source, Scope& scope) {
  if (IsGitSource(source)) return "";
  ASSIGN_OR_RETURN(const std::string text, scope.Text(source));
  if (absl::StrContains(text, "://") || absl::StartsWith(text, "git@")) {
    return source.where.Error(R"("source" is a URL, not a folder; write {git: URL, ref: main})");
  }
  if (text.empty()) return source.where.Error(R"("source" is empty; give a folder, or none)");
  return text == "none" ? "" : text;
}

// `--against` compares two shipped folders, so it cannot run where the user stands.
bool UsesDefaultWorkdir(const v1::JobDefinition& definition) {
  return !definition.default_workdir().empty() && definition.against().empty();
}

absl::StatusOr<JobOutline> ReadOutline(const v1::JobDefinition& definition, const MergedJob& job,
                                       const Grid& grid) {
  for (const absl::string_view key : {"name", "priority", "source"}) {
    const Node* node = job.root.Find(key);
    if (node != nullptr) RETURN_IF_ERROR(CheckConstantsOnly(*node, grid.params()));
  }
  Scope scope(grid.params(), grid.Constants());
  JobOutline outline;
  outline.case_count = grid.size();
  outline.variant_count = static_cast<int>(grid.variants().size());
  outline.name = Shorten(Printable(definition.default_name()), kMaxNameBytes);
  if (outline.name.empty()) outline.name = "job";
  if (const Node* name = job.root.Find("name")) {
    ASSIGN_OR_RETURN(outline.name, scope.Label(*name));
    if (outline.name.empty()) return name->where.Error(R"("name" is empty; give one, or omit it)");
  }
  if (const Node* priority = job.root.Find("priority")) {
    ASSIGN_OR_RETURN(outline.priority, scope.Integer(*priority, -kMaxPriority, kMaxPriority));
  }
  ASSIGN_OR_RETURN(outline.secrets, ReadSecretNames(job.root, grid.params()));
  if (const Node* source = job.root.Find("source")) {
    ASSIGN_OR_RETURN(outline.source, ReadSource(*source, scope));
    outline.source_file = job.source_file;
  } else if (job.root.Find("workdir") == nullptr && !UsesDefaultWorkdir(definition)) {
    outline.source = ".";
    outline.source_by_default = true;
    // With an argv, every file is one of `--with`.
    outline.source_file = definition.argv().empty() && !definition.files().empty() ? 0 : -1;
  }
  if (!definition.against().empty() && outline.source.empty()) {
    const Node* source = job.root.Find("source");
    const Node& culprit = source != nullptr ? *source : *job.root.Find("workdir");
    return culprit.where.Error(
        "--against compares a folder of yours with its past, and this job ships none; ",
        IsGitSource(culprit) ? R"(give each ref a variant, with "ref: $rev")"
                             : R"(write "source: FOLDER" instead)");
  }
  return outline;
}

absl::StatusOr<std::string> DefaultWorkdir(const v1::JobDefinition& definition, const Node& job) {
  const std::string& path = definition.default_workdir();
  if (!UsesDefaultWorkdir(definition) || job.Find("source") != nullptr) return "";
  if (path.front() != '/' || absl::StrContains(path, '\0')) {
    return Invalid("the default workdir is ", Quoted(path), "; give an absolute path");
  }
  return path;
}

absl::Status ExpandCases(const Node& job, const Grid& grid, const std::string& default_workdir,
                         const std::string& start_in, const CaseSink& sink) {
  ASSIGN_OR_RETURN(const std::vector<DeclaredMetric> metrics, DeclareMetrics(job));
  std::vector<Reused<v1::MetricRule>> rules(metrics.size());
  ASSIGN_OR_RETURN(const std::vector<v1::ResultFormat> formats, ReadFormats(job));
  if (!formats.empty() && grid.params().Find(metrics::kBenchmark) >= 0 &&
      std::ranges::any_of(formats, [](const auto& each) { return !each.benchmark().empty(); })) {
    return job.where.Error(R"(the job's results have the parameter "benchmark"; rename your own)");
  }
  CaseReader matrix_reader(job, grid.variants(), default_workdir);
  Reused<v1::CompareRule> compare;
  Reused<v1::ParityRule> parity;
  size_t total_bytes = 0;
  v1::CaseSpec spec;
  for (int64_t index = 0; index < grid.size(); ++index) {
    spec.Clear();
    const ParamValues values = grid.Values(index);
    for (const int position : grid.Positions(values)) spec.add_positions(position);
    Scope scope(grid.params(), values);
    scope.set_load_axes(job.ChildrenOf("load"));
    const Node* entry = grid.Entry(index);
    RETURN_IF_ERROR(entry == nullptr
                        ? matrix_reader.Read(scope, spec)
                        : CaseReader(OverlayJob(job, *entry), grid.variants(), default_workdir)
                              .Read(scope, spec));
    if (!start_in.empty()) SetStartFolder(start_in, spec);
    for (size_t i = 0; i < metrics.size(); ++i) {
      ASSIGN_OR_RETURN(const v1::MetricRule* rule,
                       rules[i].Get(scope, [&] { return ReadRule(metrics[i], scope); }));
      *spec.add_metrics() = *rule;
    }
    RETURN_IF_ERROR(CheckMetricNodes(metrics, spec));
    spec.mutable_formats()->Assign(formats.begin(), formats.end());
    ASSIGN_OR_RETURN(const v1::CompareRule* compare_rule,
                     compare.Get(scope, [&] { return ReadCompare(job, metrics, scope); }));
    *spec.mutable_compare() = *compare_rule;
    RETURN_IF_ERROR(ReadTargets(job, scope, spec));
    RETURN_IF_ERROR(CheckServedCase(job, spec));
    if (const Node* node = job.Find("parity")) {
      ASSIGN_OR_RETURN(const v1::ParityRule* parity_rule,
                       parity.Get(scope, [&] { return ReadParity(*node, metrics, scope); }));
      *spec.mutable_parity() = *parity_rule;
    }

    const size_t bytes = spec.ByteSizeLong();
    if (bytes > kMaxCaseBytes) {
      return (entry == nullptr ? job : *entry)
          .where.Error("a case expands to more than the limit of ", FormatBytes(kMaxCaseBytes),
                       "; put long scripts and values in files");
    }
    total_bytes += std::max(bytes, scope.work());
    if (total_bytes > kMaxJobBytes) {
      return job.where.Error("the cases together expand to more than the limit of ",
                             FormatBytes(kMaxJobBytes),
                             "; put long scripts in files, or split the job");
    }
    RETURN_IF_ERROR(sink(spec));
  }
  return absl::OkStatus();
}

}  // namespace

void SetStartFolder(const std::string& folder, v1::CaseSpec& spec) {
  for (v1::VariantSpec& variant : *spec.mutable_variants()) {
    variant.mutable_command()->set_start_in(folder);
    if (variant.has_profile()) variant.mutable_profile()->set_start_in(folder);
    for (v1::Stage& stage : *variant.mutable_prepare())
      stage.mutable_command()->set_start_in(folder);
  }
}

absl::StatusOr<JobOutline> ExpandJob(const v1::JobDefinition& definition, const CaseSink& sink) {
  ASSIGN_OR_RETURN(MergedJob job, MergeFiles(definition));
  if (!definition.argv().empty()) {
    ASSIGN_OR_RETURN(const Node run,
                     LiteralRun({definition.argv().begin(), definition.argv().end()}));
    job.root = OverlayJob(job.root, job.root.WithChildren(Node::Kind::kMap, {run}));
  }
  std::vector<std::string> sets(definition.sets().begin(), definition.sets().end());
  job.root = TakeSetsOfLoad(job.root, sets);
  ASSIGN_OR_RETURN(const Grid grid, Grid::Build(job.root, sets, definition.against()));
  ASSIGN_OR_RETURN(JobOutline outline, ReadOutline(definition, job, grid));
  ASSIGN_OR_RETURN(const std::string default_workdir, DefaultWorkdir(definition, job.root));
  const std::string& start_in = definition.start_in();
  if (!start_in.empty() && !IsPlainPath(start_in)) {
    return Invalid("start_in is ", Quoted(start_in), "; give a relative path inside the source");
  }
  RETURN_IF_ERROR(
      ExpandCases(job.root, grid, default_workdir, start_in, [&](const v1::CaseSpec& spec) {
        if (outline.git_url.empty()) outline.git_url = spec.variants(0).git().url();
        return sink(spec);
      }));
  return outline;
}

absl::StatusOr<Reading> ReadPresets(const std::vector<std::string>& names) {
  const Node presets{.key = "presets", .where = {"--preset"}};
  std::vector<Node> items;
  items.reserve(names.size());
  for (const std::string& name : names) {
    items.push_back({Node::Kind::kScalar, presets.key, name, presets.where});
  }
  const Node job = Node().WithChildren(Node::Kind::kMap,
                                       {presets.WithChildren(Node::Kind::kList, std::move(items))});
  ASSIGN_OR_RETURN(const std::vector<DeclaredMetric> metrics, DeclareMetrics(job));
  const ParamTable no_params;
  Scope scope(no_params, {});
  Reading reading;
  for (const DeclaredMetric& metric : metrics) {
    ASSIGN_OR_RETURN(reading.rules.emplace_back(), ReadRule(metric, scope));
  }
  ASSIGN_OR_RETURN(reading.formats, ReadFormats(job));
  return reading;
}

std::vector<v1::ResultFormat> AllPresetFormats() {
  std::vector<v1::ResultFormat> all;
  for (const std::string& name : PresetNames()) {
    absl::StatusOr<Reading> preset = ReadPresets({name});
    CHECK(preset.ok());
    std::ranges::move(preset->formats, std::back_inserter(all));
  }
  return all;
}

}  // namespace benchlane::spec
