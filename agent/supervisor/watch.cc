#include "agent/supervisor/watch.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "agent/supervisor/process_tree.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// After a normal exit, for the likes of `> >(tee log)` to finish by themselves.
constexpr absl::Duration kLinger = absl::Milliseconds(300);
// From SIGTERM to SIGKILL.
constexpr absl::Duration kGrace = absl::Seconds(10);
constexpr absl::Duration kLeftoverGrace = absl::Seconds(2);
// From SIGKILL until a process counts as stuck.
constexpr absl::Duration kPatience = absl::Seconds(5);
constexpr absl::Duration kBetweenRollCalls = absl::Milliseconds(2);

}  // namespace

Watch::Watch(const v1::TaskSpec& spec, Child child, LogFile& log, CostMeter& meter,
             TurnTaker* turns, const sigset_t& signals, std::function<void(int64_t)> before_timing)
    : command_(spec.command()),
      first_node_(spec.node_rank() == 0),
      before_timing_(std::move(before_timing)),
      child_(std::move(child)),
      output_{std::move(child_.output), &log},
      meter_(meter),
      turns_(turns),
      signals_(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) {}

void Watch::FollowService(Fd output, LogFile& log) { service_ = {std::move(output), &log}; }

void Watch::RunCommand() {
  while (outcome_.ending() == v1::Outcome::ENDING_UNSPECIFIED) {
    if (ready_ && (turns_ == nullptr || turns_->MayBegin())) BeginCommand();
    const absl::Duration turn =
        turns_ != nullptr && timing_ ? turns_->Tend() : absl::InfiniteDuration();
    // No limit runs while the command waits for the other sides of its duet.
    if (ready_ || (turns_ != nullptr && turns_->is_paused())) {
      Step(ready_ ? Monotonic() + kBetweenRollCalls : turn);
      continue;
    }
    if (!HasLimits()) {
      Step(meter_.Tend());
      continue;
    }
    const absl::Duration timeout = began_ + Paused() + absl::Milliseconds(command_.timeout_ms());
    const absl::Duration silence =
        command_.silence_ms() == 0
            ? absl::InfiniteDuration()
            : last_output_ + Paused() + absl::Milliseconds(command_.silence_ms());
    const absl::Duration printed = last_output_;
    Step(std::min({timeout, silence, meter_.Tend(), turn}));
    if (ready_) continue;
    if (Monotonic() >= timeout) End(v1::Outcome::ENDING_TIMED_OUT);
    if (last_output_ == printed && Monotonic() >= silence) End(v1::Outcome::ENDING_SILENT);
  }
  meter_.ReadCpuTime(/*tree_gone=*/tree_gone_);
}

bool Watch::EndTree() {
  // A service is meant to be running still.
  const bool exited = outcome_.ending() == v1::Outcome::ENDING_EXITED && !command_.has_service();
  if (exited && WaitForTree(kLinger)) return true;
  if (outcome_.ending() == v1::Outcome::ENDING_TIMED_OUT && WindUp()) return true;
  const std::vector<pid_t> left = Descendants();
  if (exited && !left.empty()) {
    outcome_.add_notes(absl::StrCat("ended ", left.size(),
                                    left.size() == 1 ? " process" : " processes",
                                    " that it left behind"));
  }
  for (const pid_t pid : left) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
  }
  return WaitForTree(exited ? kLeftoverGrace : kGrace) || KillTree(kPatience);
}

bool Watch::KillTree(absl::Duration patience) {
  for (const absl::Duration end = Monotonic() + patience; Monotonic() < end;) {
    for (const pid_t pid : Descendants()) kill(pid, SIGKILL);
    if (WaitForTree(std::min(patience / 25, absl::Seconds(2)))) return true;
  }
  return false;
}

v1::Outcome Watch::Conclude() {
  DrainOutput();
  for (Stream* stream : {&service_, &output_}) {
    stream->pipe.Close();
    const LogFile* log = stream->log;
    if (log == nullptr || (!log->over_limit() && log->failure().ok())) continue;
    outcome_.set_ending(log->over_limit() ? v1::Outcome::ENDING_FAILED : v1::Outcome::ENDING_FAULT);
    outcome_.set_reason(log->over_limit()
                            ? absl::StrCat(stream == &service_ ? "its service's" : "its",
                                           " log passed the limit of ", FormatBytes(log->limit()))
                            : ToUtf8(log->failure().message()));
  }
  return outcome_;
}

void Watch::End(v1::Outcome::Ending ending, const std::string& reason) {
  if (outcome_.ending() != v1::Outcome::ENDING_UNSPECIFIED) return;
  outcome_.set_ending(ending);
  outcome_.set_reason(reason);
  if (timing_) outcome_.set_wall_ns(absl::ToInt64Nanoseconds(Monotonic() - began_));
  if (timing_ && turns_ != nullptr) turns_->Stop();
  if (timing_) meter_.Stop();
  child_.handshake.Close();  // A command that has not begun now never will.
}

bool Watch::WindUp() {
  const absl::Duration time = absl::Milliseconds(command_.wind_up_ms());
  if (time == absl::ZeroDuration() || !timing_) return false;
  for (const pid_t pid : Descendants()) kill(pid, GentlestSignal(pid));
  const absl::Duration end = Monotonic() + time;
  while (!tree_gone_ && !stop_asked_ && Monotonic() < end) Step(end);
  if (!tree_gone_ && !stop_asked_) {
    outcome_.add_notes("it had not wound up " + FormatSpan(time) + " after its timeout");
  }
  return tree_gone_;
}

bool Watch::WaitForTree(absl::Duration patience) {
  const absl::Duration end = Monotonic() + patience;
  while (!tree_gone_ && Monotonic() < end) Step(end);
  return tree_gone_;
}

void Watch::Step(absl::Duration until) {
  pollfd events[] = {{signals_.get(), POLLIN, 0},
                     {child_.handshake.get(), POLLIN, 0},
                     {output_.pipe.get(), POLLIN, 0},
                     {control_, POLLIN, 0},
                     {service_.pipe.get(), POLLIN, 0}};
  const timespec wait =
      absl::ToTimespec(std::clamp(until - Monotonic(), absl::ZeroDuration(),
                                  output_.log->Flush() ? absl::Hours(1) : kBetweenWrites));
  if (ppoll(events, std::size(events), &wait, nullptr) <= 0) return;
  if (events[0].revents != 0) ReadSignals();
  if (events[1].revents != 0 && child_.handshake.valid()) Shake();
  if (events[2].revents != 0) ReadOutput(output_);
  if (events[4].revents != 0) ReadOutput(service_);
  if (events[3].revents != 0) ReadControl();
}

void Watch::ReadControl() {
  char byte = 0;
  const ssize_t got = read(control_, &byte, 1);
  if (got < 0 && errno == EAGAIN) return;
  stop_asked_ = true;
  if (got == 1) return End(v1::Outcome::ENDING_STOPPED);
  control_ = -1;  // Only in a container, whose supervisor outside has gone or is going.
  End(v1::Outcome::ENDING_FAULT, kToldToEnd);
}

void Watch::ReadSignals() {
  for (signalfd_siginfo info = {}; read(signals_.get(), &info, sizeof info) > 0;) {
    if (info.ssi_signo == SIGCONT && !std::exchange(paused_, true)) {
      outcome_.add_notes("its supervisor was paused, so wall_time may be too long");
    } else if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGCONT) {
      End(v1::Outcome::ENDING_FAULT, kToldToEnd);
    }
  }
  // Before it is reaped, while /proc still says how long it waited.
  if (siginfo_t ended = {};
      waitid(P_PID, child_.pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0) {
    End(v1::Outcome::ENDING_EXITED);
  }
  int status = 0;
  rusage usage = {};
  pid_t pid = 0;
  while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
    outcome_.set_peak_rss_kb(std::max<int64_t>(outcome_.peak_rss_kb(), usage.ru_maxrss));
    if (pid != child_.pid || outcome_.has_exit_code()) continue;
    End(v1::Outcome::ENDING_EXITED);
    outcome_.set_signal(WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    outcome_.set_exit_code(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
  }
  tree_gone_ = pid < 0;
}

void Watch::Shake() {
  char byte = 0;
  ready_ = read(child_.handshake.get(), &byte, 1) == 1;
  if (!ready_) return child_.handshake.Close();
  const absl::Status answered = turns_ == nullptr ? absl::OkStatus() : turns_->Answer();
  if (!answered.ok()) End(v1::Outcome::ENDING_FAULT, ToUtf8(answered.message()));
}

void Watch::BeginCommand() {
  ready_ = false;
  DrainOutput();
  outcome_.set_setup_bytes(output_.log->size());
  meter_.Begin(child_.pid, /*after_setup=*/!command_.setup().empty() || command_.has_service());
  before_timing_(outcome_.setup_bytes());
  if (turns_ != nullptr) turns_->Begin();
  last_output_ = began_ = Monotonic();
  timing_ = write(child_.handshake.get(), "\n", 1) == 1;
  child_.handshake.Close();
}

absl::Duration Watch::Paused() const {
  return turns_ == nullptr ? absl::ZeroDuration() : turns_->paused();
}

void Watch::DrainOutput() {
  for (Stream* stream : {&output_, &service_}) {
    for (int pipefuls = 0; pipefuls < 4 && ReadOutput(*stream); ++pipefuls) continue;
  }
}

bool Watch::ReadOutput(Stream& stream) {
  if (!stream.pipe.valid()) return false;
  const ssize_t got = read(stream.pipe.get(), buffer_.get(), kChunkBytes);
  if (got == 0) stream.pipe.Close();
  if (got <= 0) return false;
  stream.log->Add({buffer_.get(), static_cast<size_t>(got)});
  // A service that hangs may well go on printing.
  if (&stream == &output_) last_output_ = Monotonic() - Paused();
  if (stream.log->over_limit() || !stream.log->failure().ok()) End(v1::Outcome::ENDING_FAILED);
  return true;
}

}  // namespace benchlane::agent
