#include "lib/spec/layers.h"

#include <array>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/spec/yaml.h"

namespace benchlane::spec {
namespace {

constexpr auto kJobKeys = std::to_array<absl::string_view>({"name",
                                                            "source",
                                                            "workdir",
                                                            "resources",
                                                            "params",
                                                            "matrix",
                                                            "exclude",
                                                            "cases",
                                                            "env",
                                                            "links",
                                                            "setup",
                                                            "prepare",
                                                            "run",
                                                            "priority",
                                                            "warmup",
                                                            "repeat",
                                                            "timeout",
                                                            "silence",
                                                            "on_timeout",
                                                            "presets",
                                                            "metrics",
                                                            "collect",
                                                            "variants",
                                                            "compare",
                                                            "parity",
                                                            "profile",
                                                            "on_interference",
                                                            "interference_budget",
                                                            "secrets",
                                                            "python",
                                                            "budget",
                                                            "formats",
                                                            "service",
                                                            "load",
                                                            "slo",
                                                            "saturation",
                                                            "allow_failures",
                                                            "image"});
constexpr auto kCaseKeys = std::to_array<absl::string_view>(
    {"params", "run", "env", "timeout", "on_timeout", "silence", "resources", "profile", "image"});
constexpr auto kProfileKeys =
    std::to_array<absl::string_view>({"params", "run", "env", "timeout", "on_timeout", "silence",
                                      "repeat", "communication", "tool", "step"});
constexpr auto kMergedKeys = std::to_array<absl::string_view>(
    {"params", "env", "resources", "metrics", "links", "prepare", "matrix", "compare", "parity",
     "python", "formats", "service", "load", "slo"});

absl::Status CheckLayer(const Node& layer, absl::Span<const absl::string_view> keys) {
  RETURN_IF_ERROR(ExpectMap(layer));
  RETURN_IF_ERROR(ExpectKeys(layer, keys));
  for (const Node& child : layer.children()) {
    if (absl::c_linear_search(kMergedKeys, child.key)) RETURN_IF_ERROR(ExpectMap(child));
  }
  const Node* profile = layer.Find("profile");
  if (profile == nullptr || IsNoProfile(*profile)) return absl::OkStatus();
  if (profile->kind == Node::Kind::kScalar || profile->kind == Node::Kind::kList) {
    return profile->where.Error(R"("profile" takes none, or what its runs do differently, )",
                                "such as {params: {extra: --profile}}");
  }
  return CheckLayer(*profile, kProfileKeys);
}

absl::Status CheckFile(const Node& file) {
  if (file.kind == Node::Kind::kScalar || file.kind == Node::Kind::kList) {
    return file.where.Error(R"(a job file is a map of keys; start with "run: COMMAND")");
  }
  RETURN_IF_ERROR(CheckLayer(file, kJobKeys));
  const Node* workdir = file.Find("workdir");
  if (workdir != nullptr && file.Find("source") != nullptr) {
    return workdir->where.Error(
        R"("source" ships a folder and "workdir" runs in one on the agent; keep one of them)");
  }
  if (const Node* secrets = file.Find("secrets")) RETURN_IF_ERROR(ExpectScalars(*secrets));
  for (const Node& metric : file.ChildrenOf("metrics")) RETURN_IF_ERROR(ExpectMap(metric));
  for (const Node& format : file.ChildrenOf("formats")) RETURN_IF_ERROR(ExpectMap(format));
  return absl::OkStatus();
}

// Lays one map over another. `join` decides a key that both have; a key keeps its first place.
template <typename Join>
Node MergeMaps(const Node& under, const Node& over, Join join) {
  std::vector<Node> merged(under.children().begin(), under.children().end());
  for (const Node& child : over.children()) {
    const auto same = absl::c_find_if(merged, [&](const Node& n) { return n.key == child.key; });
    if (same == merged.end()) {
      merged.push_back(child);
    } else {
      *same = join(*same, child);
    }
  }
  return over.WithChildren(Node::Kind::kMap, std::move(merged));
}

Node LaterWins(const Node& /*under*/, const Node& over) { return over; }

Node JoinLists(const Node& under, const Node& over) {
  std::vector<Node> items(under.items().begin(), under.items().end());
  items.insert(items.end(), over.items().begin(), over.items().end());
  return over.WithChildren(Node::Kind::kList, std::move(items));
}

// `under` without `displaced`, if `over` gives any of `rivals`.
Node Displace(const Node& under, const Node& over, absl::Span<const absl::string_view> rivals,
              absl::Span<const absl::string_view> displaced) {
  if (absl::c_none_of(rivals, [&](absl::string_view key) { return over.Find(key) != nullptr; })) {
    return under;
  }
  std::vector<Node> kept;
  for (const Node& child : under.children()) {
    if (!absl::c_linear_search(displaced, child.key)) kept.push_back(child);
  }
  return under.WithChildren(Node::Kind::kMap, std::move(kept));
}

// A tolerance that a later layer gives the whole job goes before those of earlier layers' metrics.
Node DisplaceOwnTolerances(const Node& job, const Node& later_compare) {
  const Node* declared = job.Find("metrics");
  if (declared == nullptr || declared->kind != Node::Kind::kMap) return job;
  std::vector<Node> metrics;
  for (const Node& metric : declared->children())
    metrics.push_back(Displace(metric, later_compare, {"tolerance"}, {"tolerance"}));
  const Node bare = declared->WithChildren(Node::Kind::kMap, std::move(metrics));
  return MergeMaps(job, job.WithChildren(Node::Kind::kMap, {bare}), LaterWins);
}

}  // namespace

absl::StatusOr<MergedJob> MergeFiles(const v1::JobDefinition& definition) {
  if (static_cast<size_t>(definition.files_size()) > kMaxJobFiles) {
    return Where{"--with"}.Error("more files than the limit of ", kMaxJobFiles, "; join some");
  }
  MergedJob job;
  for (int i = 0; i < definition.files_size(); ++i) {
    const v1::JobDefinition::File& file = definition.files(i);
    ASSIGN_OR_RETURN(const Node layer, ParseYaml(file.name(), file.text()));
    RETURN_IF_ERROR(CheckFile(layer));
    job.root = OverlayJob(job.root, layer);
    if (layer.Find("source") != nullptr) job.source_file = i;
  }
  job.root.where =
      definition.files().empty() ? Where{"the command line"} : Where{definition.files(0).name(), 1};
  return job;
}

bool IsJobKey(absl::string_view key) { return absl::c_linear_search(kJobKeys, key); }

bool IsNoProfile(const Node& profile) {
  return profile.kind == Node::Kind::kScalar && profile.text == "none";
}

absl::Status CheckCaseEntry(const Node& entry) {
  absl::Status status = CheckLayer(entry, kCaseKeys);
  if (status.ok() || entry.kind != Node::Kind::kMap) return status;
  for (const Node& child : entry.children()) {
    const bool is_param = !absl::c_linear_search(kJobKeys, child.key) &&
                          DidYouMean(child.key, {kCaseKeys.begin(), kCaseKeys.end()}).empty();
    if (is_param) {
      return child.where.Unknown("key ", Quoted(child.key),
                                 "; a case's parameters go in {params: {name: value}}");
    }
  }
  return status;
}

Node OverlayJob(const Node& job, const Node& over) {
  Node under = Displace(job, over, {"source", "workdir"}, {"source", "workdir"});
  if (const Node* compare = over.Find("compare")) under = DisplaceOwnTolerances(under, *compare);
  return MergeMaps(under, over, [](const Node& earlier, const Node& later) {
    if (later.key == "profile" && !IsNoProfile(later)) return OverlayJob(earlier, later);
    if (later.key == "secrets") return JoinLists(earlier, later);
    if (later.key == "metrics") return MergeMaps(earlier, later, OverlayMetric);
    if (later.key == "formats") return MergeMaps(earlier, later, OverlayFormat);
    if (absl::c_linear_search(kMergedKeys, later.key)) return MergeMaps(earlier, later, LaterWins);
    return later;
  });
}

Node OverlayMetric(const Node& metric, const Node& over) {
  return MergeMaps(Displace(metric, over, {"after", "regex"}, {"after", "regex", "hint"}), over,
                   LaterWins);
}

Node OverlayFormat(const Node& format, const Node& over) {
  return MergeMaps(format, over, [](const Node& earlier, const Node& later) {
    return later.key == "fields" && later.kind == Node::Kind::kMap
               ? MergeMaps(earlier, later, LaterWins)
               : later;
  });
}

}  // namespace benchlane::spec
