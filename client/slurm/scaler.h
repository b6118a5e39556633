#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/slurm/shape.h"

namespace benchlane::client::slurm {

struct Allocation {
  enum State { kPending, kRunning, kEnding, kEnded, kFailed };
  std::string id;
  State state = kPending;
  // Slurm's word for why it is pending, or for how it ended.
  std::string detail;

  bool live() const { return state < kEnded; }
};

struct Decision {
  int submit = 0;
  // Pending allocations that nothing needs any more.
  std::vector<std::string> cancel;
  // Allocations that have ended since the last look.
  std::vector<Allocation> ended;
  // By the demand's key: what is being done for it, or why nothing.
  std::map<std::string, std::string> notes;
  // The keys of those for which nothing is.
  std::set<std::string> refused;
};

// A pure core: from the queue, the pool's agents and its allocations to what to ask of Slurm.
//
// Two kinds of pause keep it from flooding Slurm. When sbatch or an agent fails, the whole pool
// pauses. When an allocation ends without having run anything, only the cases that it was started
// for and that still wait do. Each pause doubles, and after one a single case's worth is tried.
class Scaler {
 public:
  // A pending allocation is cancelled when it has been needless for `idle`.
  Scaler(Shape shape, absl::Duration idle) : shape_(std::move(shape)), idle_(idle) {}

  Decision Decide(const v1::SyncPoolResponse& server, const std::vector<Allocation>& allocations,
                  absl::Duration now);

  // The fate of each of the decision's submissions. After a failure no more are tried.
  void NoteSubmitted(const std::string& id);
  void NoteFailure(const std::string& why, absl::Duration now);

 private:
  struct Pause {
    int strikes = 0;
    absl::Duration until = -absl::InfiniteDuration();

    void Strike(absl::Duration now);
    absl::Duration length() const;
  };
  // The oldest case of each demand, by its key. While that stays, the demand has made no progress.
  using Heads = std::map<std::string, int64_t>;
  struct Tracked {
    // What it was started for.
    Heads heads;
    bool worked = false;
  };

  void Review(const v1::SyncPoolResponse& server, const std::vector<Allocation>& allocations,
              absl::Duration now, Decision& decision);
  // Those to start allocations for now, cut to the cases that count.
  std::vector<v1::Demand> Choose(const v1::SyncPoolResponse& server, absl::Duration now,
                                 Decision& decision);
  // Whether it will take waiting cases, now or once it has started.
  bool IsSpare(const Allocation& allocation, const v1::SyncPoolResponse& server,
               const std::vector<v1::Demand>& wanted) const;
  bool KnowsModel(const v1::Demand& demand) const;
  std::string DescribeProgress(const std::vector<const Allocation*>& spare, int submit,
                               absl::Duration now) const;

  const Shape shape_;
  const absl::Duration idle_;
  std::map<std::string, Tracked> tracked_;  // By allocation.
  Heads chosen_;
  Pause pool_pause_;
  std::string last_failure_;
  std::map<std::pair<std::string, int64_t>, Pause> head_pauses_;
  // Of the devices that its agents have had.
  std::set<std::string> models_;
  std::optional<absl::Duration> surplus_since_;
};

}  // namespace benchlane::client::slurm
