#include "client/slurm/watcher.h"

#include <fcntl.h>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "benchlane/v1/pool.grpc.pb.h"
#include "client/link/console.h"
#include "client/link/session.h"
#include "client/slurm/tools.h"
#include "lib/base/process.h"

namespace benchlane::client::slurm {
namespace {

template <typename... Parts>
void Tell(const Parts&... parts) {
  Say(absl::FormatTime("%Y-%m-%d %H:%M:%S ", absl::Now(), absl::LocalTimeZone()), parts...);
}

std::string QuoteEndOfLog(const fs::path& log) {
  const absl::StatusOr<Fd> file = OpenFile(log, O_RDONLY);
  if (!file.ok())
    return "it left no log; can the nodes write to " + log.parent_path().native() + "?";
  const std::string tail =
      ReadAt(file->get(), std::max<int64_t>(FileSize(log) - 2000, 0), 2000).value_or("");
  const std::vector<std::string> lines = absl::StrSplit(tail, '\n', absl::SkipWhitespace());
  std::string text = log.native() + " ends with";
  for (const std::string& line : absl::MakeSpan(lines).last(std::min<size_t>(lines.size(), 2))) {
    absl::StrAppend(&text, ": ", Shorten(line, 300));
  }
  return lines.empty() ? log.native() + " is empty" : text;
}

class Watcher {
 public:
  Watcher(const Pool& pool, const PoolOptions& options, Session& session)
      : pool_(pool), session_(session), scaler_(pool.shape, options.idle) {
    request_.set_pool(pool.id);
    // Long enough for a slow sbatch, and for a restart of this command.
    request_.set_lasts_ms(absl::ToInt64Milliseconds(3 * options.poll + absl::Minutes(2)));
    request_.set_vendor(pool.shape.vendor);
    request_.set_accelerators(pool.shape.accelerators);
    request_.set_cpu_slots(pool.shape.cpu_slots);
    for (const auto& [name, value] : pool.shape.labels) {
      v1::Param& label = *request_.add_labels();
      label.set_name(name);
      label.set_value(value);
    }
  }

  absl::Status Look() {
    const absl::StatusOr<std::vector<Allocation>> allocations = ListAllocations(pool_.job_name());
    if (std::exchange(slurm_trouble_, allocations.status()) != slurm_trouble_) {
      allocations.ok() ? Tell("Slurm answers again")
                       : Tell("starts nothing until squeue works: ", slurm_trouble_.message());
    }
    if (!allocations.ok()) return absl::OkStatus();
    request_.clear_allocations();
    for (const Allocation& allocation : *allocations) {
      if (!allocation.live()) continue;
      request_.add_allocations(allocation.id);
      if (known_.insert(allocation.id).second) Tell("adopted Slurm job ", allocation.id);
    }
    ASSIGN_OR_RETURN(const v1::SyncPoolResponse server, Sync());
    const Decision decision = scaler_.Decide(server, *allocations, Monotonic());
    Act(decision);
    return Explain(server, decision) ? Sync().status() : absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::SyncPoolResponse> Sync() {
    return session_.Call(&v1::PoolService::Stub::SyncPool, request_);
  }

  void Act(const Decision& decision) {
    for (const Allocation& ended : decision.ended) {
      known_.erase(ended.id);
      Tell("Slurm job ", ended.id, " ended (", ended.detail, ")",
           ended.state == Allocation::kFailed ? "; " + QuoteEndOfLog(pool_.LogOf(ended.id)) : "");
    }
    for (const std::string& id : decision.cancel) {
      const absl::Status cancelled = CancelIfPending(id);
      Tell("no case needs Slurm job ", id, " any more", cancelled.ok() ? "" : ", but ",
           cancelled.message());
    }
    for (int submitted = 0; submitted < decision.submit; ++submitted) {
      const absl::StatusOr<std::string> id = SubmitAllocation(pool_.submission);
      if (!id.ok()) {
        Tell(id.status().message());
        return scaler_.NoteFailure(ToUtf8(id.status().message()), Monotonic());
      }
      scaler_.NoteSubmitted(*id);
      known_.insert(*id);
      request_.add_allocations(*id);
      Tell("submitted Slurm job ", *id);
    }
  }

  // Puts the decision's notes into the request. True if any has changed.
  bool Explain(const v1::SyncPoolResponse& server, const Decision& decision) {
    std::map<std::string, std::string> notes;
    for (const v1::Demand& demand : server.demands()) {
      if (notes.size() == kMostNotes) break;
      const std::string& key = demand.key();
      const std::string& note = notes[key] =
          absl::StrCat("Slurm pool ", pool_.name, " ", decision.notes.at(key));
      if (decision.refused.contains(key) && notes_[key] != note) {
        Tell("job ", demand.first_job_id(), " waits: ", note);
      }
    }
    *request_.mutable_notes() = {notes.begin(), notes.end()};
    return std::exchange(notes_, notes) != notes;
  }

  static constexpr size_t kMostNotes = 1000;

  const Pool& pool_;
  Session& session_;
  Scaler scaler_;
  v1::SyncPoolRequest request_;
  std::map<std::string, std::string> notes_;
  std::set<std::string> known_;
  absl::Status slurm_trouble_;
};

}  // namespace

absl::Status WatchQueue(const Pool& pool, const PoolOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open(pool.access));
  session.NeverGiveUp();
  Say("pool ", pool.name, ": watching ", pool.access.address, " for up to ",
      Count(pool.shape.max_nodes, "node"), "; the agents' logs are in ",
      (pool.folder / "logs").native());
  if (pool.shape.time != absl::InfiniteDuration()) {
    Say("an allocation lasts ", FormatSpan(pool.shape.time),
        ", so the timeouts of a case's runs may add up to ", FormatSpan(pool.shape.usable_time()),
        "; the default `timeout` is 12h for each run");
  }
  for (Watcher watcher(pool, options, session);; absl::SleepFor(options.poll)) {
    RETURN_IF_ERROR(watcher.Look());
  }
}

}  // namespace benchlane::client::slurm
