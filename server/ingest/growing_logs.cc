#include "server/ingest/growing_logs.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "lib/base/status.h"
#include "lib/metrics/scan.h"
#include "server/ingest/read_metrics.h"

namespace benchlane::server {
namespace {

constexpr size_t kMostGrowingLogs = 256;
constexpr int kMostGrowingDrafts = 16;
constexpr int64_t kMostGrowingSteps = 4'000'000;
constexpr auto kPieceBytes = int64_t{kChunkBytes};

}  // namespace

struct GrowingLogs::Follower {
  std::atomic<bool> posted = false;
  std::mutex mutex;
  // It has given up.
  bool done = false;
};

struct GrowingLogs::Log {
  Log(GrowingLogs& all, const ActiveTask& task)
      : all(all), task_id(task.task_id), job_id(task.job_id), run_id(task.run_id) {}
  ~Log() {
    all.drafts_ -= has_room_for_draft ? 1 : 0;
    all.steps_ -= steps;
  }

  absl::StatusOr<std::string> Read(int64_t offset) const {
    ASSIGN_OR_RETURN(const Fd file, OpenFile(all.data_.SpoolFile(task_id, 0), O_RDONLY));
    return ReadAt(file.get(), offset, std::min(size - offset, kPieceBytes));
  }

  GrowingLogs& all;
  const int64_t task_id, job_id, run_id;
  std::atomic<int64_t> size = 0;
  std::atomic<bool> forgotten = false;
  std::atomic<bool> knows_setup = false;
  // Each guards its part of `work`, and the member that follows it.
  Follower compressor;
  bool has_room_for_draft = false;
  Follower scanner;
  int64_t steps = 0;
  HeadStart work;
};

GrowingLogs::GrowingLogs(const DataFolder& data)
    : data_(data), pool_(std::max(2U, std::thread::hardware_concurrency() / 2)) {}

GrowingLogs::~GrowingLogs() {
  const std::lock_guard lock(mutex_);
  for (const auto& [task_id, log] : logs_) log->forgotten = true;
}

bool GrowingLogs::NoteGrowth(const ActiveTask& task, int64_t size,
                             std::optional<int64_t> setup_bytes) {
  const bool scans = setup_bytes.has_value() && *setup_bytes >= 0 && ScansLogWhole(task);
  std::unique_lock lock(mutex_);
  const bool is_new = !logs_.contains(task.task_id);
  if (is_new && (logs_.size() == kMostGrowingLogs || (!scans && size < kPieceBytes))) return false;
  if (is_new) logs_[task.task_id] = std::make_shared<Log>(*this, task);
  const std::shared_ptr<Log> log = logs_[task.task_id];
  lock.unlock();

  log->size = size;
  if (scans && !log->knows_setup.exchange(true)) {
    const std::lock_guard own(log->scanner.mutex);
    log->work.scan = std::make_shared<metrics::TextScan>(RulesOfNode(task));
    log->work.scan_begin = log->work.scan_end = *setup_bytes;
  }
  if (size >= kPieceBytes) Wake(log, log->compressor, &GrowingLogs::Compress);
  if (scans) Wake(log, log->scanner, &GrowingLogs::Scan);
  return is_new;
}

void GrowingLogs::Wake(const std::shared_ptr<Log>& log, Follower& follower, Step step) {
  if (follower.posted.exchange(true)) return;
  pool_.Post([this, log, &follower, step] {
    std::unique_lock lock(follower.mutex);
    follower.posted = false;
    const bool more = !log->forgotten && !follower.done && (this->*step)(*log);
    lock.unlock();
    if (more) Wake(log, follower, step);  // At the back, so that logs take turns.
  });
}

bool GrowingLogs::Compress(Log& log) {
  std::unique_ptr<BlobDraft>& draft = log.work.draft;
  if (!log.has_room_for_draft) {
    log.has_room_for_draft = ++drafts_ <= kMostGrowingDrafts;
    if (!log.has_room_for_draft) --drafts_;
    if (!log.has_room_for_draft) return false;
  }
  if (log.size - (draft == nullptr ? 0 : draft->size()) < kPieceBytes) return false;
  const absl::Status added = [&]() -> absl::Status {
    RETURN_IF_ERROR(data_.CheckRoom());
    if (draft == nullptr) {
      ASSIGN_OR_RETURN(draft, data_.blobs().Begin());
    }
    ASSIGN_OR_RETURN(const std::string piece, log.Read(draft->size()));
    return piece.empty() ? absl::DataLossError("") : draft->Add(piece);
  }();
  if (added.ok()) return true;
  draft.reset();
  log.compressor.done = true;
  return false;
}

bool GrowingLogs::Scan(Log& log) {
  HeadStart& work = log.work;
  if (work.scan_end >= log.size) return false;
  const std::string piece = log.Read(work.scan_end).value_or("");
  work.scan->AddLog(piece);
  work.scan_end += std::ssize(piece);
  const auto steps = static_cast<int64_t>(work.scan->steps());
  const int64_t fresh = steps - std::exchange(log.steps, steps);
  log.scanner.done = piece.empty() || (steps_ += fresh) > kMostGrowingSteps;
  if (log.scanner.done) {
    work.scan.reset();
    steps_ -= std::exchange(log.steps, 0);
  }
  const std::lock_guard lock(mutex_);
  if (fresh != 0) changed_jobs_.insert(log.job_id);
  return true;
}

std::shared_ptr<GrowingLogs::Log> GrowingLogs::Extract(int64_t task_id) {
  const std::lock_guard lock(mutex_);
  auto entry = logs_.extract(task_id);
  if (entry.empty()) return nullptr;
  entry.mapped()->forgotten = true;
  return std::move(entry.mapped());
}

HeadStart GrowingLogs::Take(int64_t task_id) {
  const std::shared_ptr<Log> log = Extract(task_id);
  if (log == nullptr) return {};
  const std::scoped_lock lock(log->compressor.mutex, log->scanner.mutex);
  return std::move(log->work);
}

void GrowingLogs::Drop(int64_t task_id) {
  // Removing a large draft takes a while.
  if (std::shared_ptr<Log> log = Extract(task_id)) pool_.Post([log = std::move(log)] {});
}

std::vector<v1::Curve> GrowingLogs::CurvesOf(int64_t run_id, size_t most_curves,
                                             size_t most_steps) {
  std::vector<std::shared_ptr<Log>> of_run;
  std::unique_lock lock(mutex_);
  for (const auto& [task_id, log] : logs_) {
    if (log->run_id == run_id) of_run.push_back(log);
  }
  lock.unlock();
  std::vector<v1::Curve> curves;
  for (const std::shared_ptr<Log>& log : of_run) {
    const std::lock_guard own(log->scanner.mutex);
    if (log->work.scan == nullptr) continue;
    std::ranges::move(log->work.scan->Curves(most_curves - curves.size(), most_steps),
                      std::back_inserter(curves));
  }
  return curves;
}

std::set<int64_t> GrowingLogs::TakeChangedJobs() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changed_jobs_, {});
}

}  // namespace benchlane::server
