#include "server/ingest/reparse_attempt.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "db/outputs.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/spec/lane.h"
#include "server/coordinator/built_in_metrics.h"
#include "server/ingest/read_metrics.h"
#include "server/storage/output_reader.h"

namespace benchlane::server {
namespace {

struct StoredTask {
  std::optional<v1::Outcome> success;
  std::vector<v1::Artifact> artifacts;
};

metrics::ByteSource StoredBytes(DataFolder& data, v1::ReadOutputRequest request) {
  return [&data, request = std::move(request)](const ByteSink& sink) -> absl::Status {
    ASSIGN_OR_RETURN(OutputReader reader, OutputReader::Open(data, request));
    while (true) {
      ASSIGN_OR_RETURN(const std::string bytes, reader.Read());
      if (bytes.empty()) return absl::OkStatus();
      RETURN_IF_ERROR(sink(bytes));
    }
  };
}

absl::StatusOr<metrics::MetricSet> ReparseNode(DataFolder& data, const Lane& lane,
                                               const db::AttemptRecord& attempt, int rank,
                                               const StoredTask& stored) {
  v1::ReadOutputRequest request;
  request.set_run_id(attempt.run_id);
  request.set_attempt(attempt.number);
  request.set_node_rank(rank);
  metrics::RunOutput output{.devices = lane.DeviceCount()};
  for (const v1::Artifact& artifact : stored.artifacts) {
    request.set_artifact(artifact.name());
    output.files.push_back({artifact.name(), StoredBytes(data, request)});
  }
  request.clear_artifact();
  request.set_offset(std::max<int64_t>(stored.success->setup_bytes(), 0));
  output.log = StoredBytes(data, request);
  return ReadNodeMetrics({.kind = attempt.slot.kind,
                          .command = lane.CommandOf(attempt.slot),
                          .rules = {lane.spec.metrics().begin(), lane.spec.metrics().end()},
                          .node_rank = rank,
                          .nodes = static_cast<int>(lane.record.nodes.size()),
                          .formats = {lane.spec.formats().begin(), lane.spec.formats().end()},
                          .benchmarks = attempt.benchmarks,
                          .repeat = attempt.slot.repeat,
                          .allow_failures = lane.spec.allow_failures()},
                         *stored.success, output);
}

void AddNewMetrics(std::vector<metrics::MetricValue> metrics, ReparsedAttempt& reparsed) {
  std::set<std::string> taken;
  for (const metrics::MetricValue& metric : reparsed.metrics) taken.insert(metric.name);
  for (metrics::MetricValue& metric : metrics) {
    if (!taken.contains(metric.name)) reparsed.metrics.push_back(std::move(metric));
  }
}

}  // namespace

absl::StatusOr<ReparsedAttempt> ReparseAttempt(DataFolder& data, const Lane& lane,
                                               const db::AttemptRecord& attempt) {
  std::vector<StoredTask> stored;
  RETURN_IF_ERROR(data.database().Read([&](db::Connection& db) {
    for (const db::TaskRecord& task : attempt.tasks) {
      if (db::IsTaskPruned(db, task.id)) return Precondition("its log was pruned");
      stored.push_back({db::GetSuccess(db, task.id), db::ListArtifacts(db, task.id)});
    }
    return absl::OkStatus();
  }));
  std::vector<EndedNode> nodes;
  for (size_t i = 0; i < stored.size(); ++i) {
    const db::TaskRecord& task = attempt.tasks[i];
    const int rank = task.node_rank;
    nodes.push_back({rank, stored.size() == 1 ? "" : absl::StrCat("node ", rank, ": "),
                     spec::GivesMetrics(lane.spec, rank), task.end.value_or(disk::TaskEnd())});
    if (stored[i].success) {
      nodes.back().end.set_state(v1::STATE_SUCCEEDED);
    } else if (attempt.state == v1::STATE_SUCCEEDED && nodes.back().gives_metrics) {
      return Precondition(nodes.back().label, "no whole output of its command is on record");
    }
  }
  ReparsedAttempt reparsed{OutcomeOfAttempt(nodes).state == v1::STATE_SUCCEEDED};
  if (!reparsed.commands_succeeded) return reparsed;

  for (size_t i = 0; i < stored.size(); ++i) {
    if (!nodes[i].gives_metrics) continue;
    ASSIGN_OR_RETURN(metrics::MetricSet reading,
                     ReparseNode(data, lane, attempt, nodes[i].rank, stored[i]));
    if (!reading.problems.empty()) {
      return Precondition(nodes[i].label, Shorten(absl::StrJoin(reading.problems, "; "), 1000));
    }
    for (const std::string& note : reading.notes) {
      reparsed.doubts.push_back(metrics::MakeDoubt(v1::Doubt::KIND_READING,
                                                   nodes[i].label + Printable(Shorten(note, 500))));
    }
    AddNewMetrics(std::move(reading.metrics), reparsed);
  }
  if (attempt.benchmarks.empty()) AddNewMetrics(BuiltInMetrics(lane.spec, nodes), reparsed);
  return reparsed;
}

}  // namespace benchlane::server
