#include "agent/supervisor/turns.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <random>

#include "lib/base/file.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// In each frame a seat has so many turns, and so much time in all.
constexpr int kTurnsInAFrame = 4;
constexpr absl::Duration kShareOfAFrame = absl::Milliseconds(32);

// Between two looks lies this long, or so many times what a look costs.
constexpr absl::Duration kBetweenLooks = absl::Milliseconds(1);
constexpr int kPauseALook = 8;

// Two duets on one machine must not keep step.
uint64_t SeedOf(const v1::Duet& duet) { return std::hash<std::string>()(duet.id()); }

}  // namespace

Turn TurnAt(const v1::Duet& duet, absl::Duration time) {
  const uint64_t seed = SeedOf(duet);
  const absl::Duration shift = absl::Microseconds(seed % 1'000'000);
  absl::Duration into;
  const int64_t frame = absl::IDivDuration(time + shift, kShareOfAFrame * duet.seats(), &into);
  std::mt19937_64 random(seed + frame);
  std::array<int64_t, kTurnsInAFrame + 1> cuts{};
  for (int i = 1; i <= kTurnsInAFrame; ++i)
    cuts[i] = cuts[i - 1] + 100 + static_cast<int64_t>(random() % 300);
  const absl::Duration start = time - into;
  Turn turn;
  for (int i = 0; i < kTurnsInAFrame * duet.seats() && turn.end <= time; ++i) {
    const int round = i / duet.seats();
    turn.seat = i % duet.seats();
    turn.round = frame * kTurnsInAFrame + round;
    const int64_t end =
        cuts[round] * duet.seats() + (cuts[round + 1] - cuts[round]) * (turn.seat + 1);
    turn.end = start + kShareOfAFrame * end / cuts.back();
  }
  return turn;
}

absl::Status TurnTaker::Answer() const {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(roll_call_, O_WRONLY | O_CREAT | O_APPEND, 0600));
  return WriteAll(file.get(), ".");
}

bool TurnTaker::MayBegin() const {
  return FileSize(roll_call_) >= duet_.seats() && TurnAt(duet_, Monotonic()).seat == duet_.seat();
}

void TurnTaker::Begin() {
  const Cpus given = AllowedCpus();
  cpus_.assign(given.begin(), given.end());
  if (cpus_.size() > 1) {
    std::rotate(cpus_.begin(), cpus_.begin() + static_cast<int>(SeedOf(duet_) % cpus_.size()),
                cpus_.end());
    // Then no look takes the lone thread's CPU, and that thread does not hold up its own release.
    SetAllowedCpus(0, {cpus_.begin() + 1, cpus_.end()});
  }
  clock_.emplace(looker_.emplace().Look(), [given](pid_t thread) {
    const Cpus own = AllowedCpus(thread);
    return own.empty() ? given : own;
  });
  since_ = Monotonic();
  next_ = since_ + kBetweenLooks;
}

absl::Duration TurnTaker::Tend() {
  const absl::Duration now = Monotonic();
  if (now < next_) return next_;
  const Turn turn = TurnAt(duet_, now);
  const bool ours = turn.seat == duet_.seat();
  if (is_paused()) {
    if (!ours) return next_ = turn.end;
    Resume(turn.round);
    return next_ = std::min(turn.end, since_ + kBetweenLooks);
  }
  const TreeLook look = looker_->Look();
  const absl::Duration seen = Monotonic();
  clock_->Add(seen - std::exchange(since_, seen), look);
  // A pause would shorten a wait that goes on without the command.
  if (!ours && AnyIs(Doing::kWork, look) && !AnyIs(Doing::kSleep, look) &&
      !AnyIs(Doing::kWaitForOutside, look)) {
    Pause(look);
    return next_ = turn.end;
  }
  cost_ = std::min(seen - now, 2 * cost_);
  return next_ = std::min(turn.end, seen + std::max(kBetweenLooks, kPauseALook * cost_));
}

// Parents stop first and go on last, so that none sees its child stopped.
void TurnTaker::Pause(const TreeLook& look) {
  workers_.clear();
  for (const ThreadLook& thread : look) {
    if (thread.doing == Doing::kWork) workers_.push_back(thread.id);
    if (thread.id != thread.process || thread.doing == Doing::kStopped) continue;
    if (kill(thread.process, SIGSTOP) == 0) stopped_.push_back(thread.process);
  }
}

// CPUs differ in speed, those of a virtual machine most of all. Threads are only placed, and not
// pinned, so that the command sees all its CPUs and may use them.
std::map<pid_t, Cpus> TurnTaker::HoldWorkers(int64_t round) const {
  std::map<pid_t, Cpus> held;
  if (cpus_.size() < 2 || (workers_.size() != 1 && workers_.size() != cpus_.size())) return held;
  for (size_t i = 0; i < workers_.size(); ++i) {
    const Cpus one = {cpus_[(i + round) % workers_.size()]};
    if (AllowedCpus(workers_[i]) == Cpus(cpus_.begin(), cpus_.end()) &&
        SetAllowedCpus(workers_[i], one))
      held[workers_[i]] = one;
  }
  return held;
}

void TurnTaker::Release(const std::map<pid_t, Cpus>& held, const TreeLook& before) {
  if (held.empty()) return;
  const Cpus given(cpus_.begin(), cpus_.end());
  for (const auto& [thread, one] : held) {
    if (AllowedCpus(thread) == one) SetAllowedCpus(thread, given);
  }
  // A thread that was started in that instant has inherited the hold.
  for (const ThreadLook& thread : looker_->Look()) {
    if (std::ranges::count(before, thread.id, &ThreadLook::id) == 0 &&
        AllowedCpus(thread.id).size() == 1)
      SetAllowedCpus(thread.id, given);
  }
}

void TurnTaker::Resume(int64_t round) {
  const TreeLook before = looker_->Look();
  clock_->Resume(before);
  const std::map<pid_t, Cpus> held = HoldWorkers(round);
  const absl::Duration now = Monotonic();
  paused_ += now - std::exchange(since_, now);
  for (; !stopped_.empty(); stopped_.pop_back()) kill(stopped_.back(), SIGCONT);
  Release(held, before);
}

void TurnTaker::Stop() {
  if (!clock_) return;
  SetAllowedCpus(0, {cpus_.begin(), cpus_.end()});
  workers_.clear();
  if (is_paused()) return Resume(0);
  const absl::Duration span = Monotonic() - since_;
  TreeLook last = looker_->Look();
  // Its last act, to exit, was work.
  for (ThreadLook& thread : last) thread.doing = Doing::kWork;
  clock_->Add(span, last);
}

void TurnTaker::Report(v1::Outcome& outcome) {
  if (!clock_ || !outcome.has_wall_ns()) return;
  v1::Turns& turns = *outcome.mutable_turns();
  turns.set_elapsed_ns(outcome.wall_ns());
  const absl::Duration quiet = clock_->Finish(absl::Nanoseconds(outcome.cpu_ns()), turns);
  outcome.set_wall_ns(std::max<int64_t>(absl::ToInt64Nanoseconds(quiet), 1));
  outcome.mutable_contention()->clear_waited_seconds();
}

}  // namespace benchlane::agent
