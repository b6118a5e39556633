#include "agent/monitor/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "agent/monitor/frames.h"
#include "agent/monitor/summary.h"

namespace benchlane::agent {

void AppendToJournal(const TaskFolder& task, const watch::Entry& entry) {
  const absl::StatusOr<Fd> file = OpenFile(task.journal(), O_WRONLY | O_CREAT, 0600);
  if (!file.ok()) return;
  const off_t size = lseek(file->get(), 0, SEEK_END);
  if (!WriteAll(file->get(), Frame(entry)).ok()) std::ignore = ftruncate(file->get(), size);
}

watch::Findings ConcludeJournal(const TaskFolder& task, std::vector<v1::Device> devices,
                                std::optional<int64_t> wall_ns, bool profiled) {
  if (auto kept = ReadMessage<watch::Findings>(task.findings()); kept.ok()) return *std::move(kept);
  TaskFacts facts{.devices = std::move(devices), .profiled = profiled};
  if (int64_t began = 0; wall_ns && absl::SimpleAtoi(ReadFile(task.began()).value_or(""), &began)) {
    facts.command = Span{began, began + *wall_ns};
  }
  const bool unplaced = wall_ns && !facts.command;
  Summary summary(std::move(facts));
  if (const absl::StatusOr<Fd> file = OpenFile(task.journal(), O_RDONLY); file.ok()) {
    ReadFrames<watch::Entry>(file->get(), [&](const watch::Entry& entry) {
      summary.Add(entry);
    }).IgnoreError();
  }
  watch::Findings findings = summary.Finish();
  if (unplaced) {
    findings.add_notes("its start was not recorded, so interference may have gone unnoticed");
  }
  ReplaceFile(task.findings(), findings.SerializeAsString(), Durability::kAtomic, 0600)
      .IgnoreError();
  return findings;
}

}  // namespace benchlane::agent
