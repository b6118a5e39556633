#include "tests/sim/conductor.h"

#include "lib/base/protocol.h"

namespace benchlane::sim {
namespace {

// A service on several nodes is ready once all have started, and the first node falls with any
// other.
Progress Serve(World& world, const std::string& token, v1::Sweep& sweep) {
  TaskTruth& truth = world.tasks[token];
  absl::StrAppend(&truth.service_log, "task: ", world.Below(1000), " is no metric\n");
  if (world.Happens("large service log", 100)) truth.service_log.append(kSmallOutputBytes, '.');
  if (world.Fault("service died", 20)) return Progress::kServiceDied;
  bool all_started = true;
  for (int rank = 0; rank < truth.spec.nodes(); ++rank) {
    const TaskTruth& node = world.TaskOnNode(token, rank);
    all_started &= node.starts > 0;
    if (node.ended && truth.spec.node_rank() == 0) return Progress::kServiceDied;
    // In every other job, the other nodes go on until they are stopped.
    if (node.ended && truth.spec.job_id() % 2 == 0 &&
        world.Happens("service fell after its first node", 2)) {
      return Progress::kServiceDied;
    }
  }
  if (all_started && truth.spec.node_rank() == 0) sweep.set_ready_ns(1'000'000);
  return Progress::kGoingOn;
}

}  // namespace

Progress Conduct(World& world, const std::string& token, v1::Sweep& sweep) {
  TaskTruth& truth = world.tasks[token];
  const v1::Command& command = truth.spec.command();
  if (command.has_service()) {
    const Progress progress = Serve(world, token, sweep);
    if (progress != Progress::kGoingOn || !sweep.has_ready_ns()) return progress;
  }
  const int done = sweep.points_size();
  v1::Sweep::Point& point = *sweep.add_points();
  int levels = 1;
  int level = 0;
  if (!command.load().axes().empty()) {
    const v1::Load::Axis& axis = command.load().axes(0);
    point.add_values(axis.values(done));
    point.set_folder(absl::StrCat(axis.name(), "=", axis.values(done), "/"));
    levels = axis.values_size();
    level = std::stoi(axis.values(done));
  }
  point.set_log_begin(std::ssize(truth.log));
  truth.log += MetricLines(token, truth.spec, level);
  point.set_log_end(std::ssize(truth.log));
  ++truth.points;
  return truth.points == levels ? Progress::kFinished : Progress::kGoingOn;
}

}  // namespace benchlane::sim
