// A task's samples on disk, so that they outlive the agent and take no memory.
#pragma once

#include <optional>
#include <vector>

#include "agent/supervisor/task_folder.h"
#include "benchlane/watch/watch.pb.h"

namespace benchlane::agent {

// Whole or not at all. An entry that a full disk refuses shows as a pause.
void AppendToJournal(const TaskFolder& task, const watch::Entry& entry);

// What an ended task's journal comes to. It is worked out once and kept, so that every try at
// delivering the task sends the same. `wall_ns` is absent if the command never began.
watch::Findings ConcludeJournal(const TaskFolder& task, std::vector<v1::Device> devices,
                                std::optional<int64_t> wall_ns, bool profiled);

}  // namespace benchlane::agent
