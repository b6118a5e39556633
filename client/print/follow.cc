#include "client/print/follow.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/print/labels.h"
#include "client/print/log_follower.h"
#include "client/print/progress.h"
#include "client/print/terminal.h"
#include "lib/base/process.h"

namespace benchlane::client {
namespace {

constexpr int kMostCasesWithInterims = 20;
// Those of `prepare` come on top.
constexpr int kMostRunsWithLogs = 2;

// A signal handler can reach nothing but a global.
char detach_message[200];

void ShowBytes(absl::string_view bytes) { WriteAll(STDERR_FILENO, bytes).IgnoreError(); }

// Progress on standard error: redrawn bars on a terminal, else a line now and then. A thread of its
// own keeps it moving between messages.
class Display {
 public:
  Display(Session& session, bool bars)
      : session_(session), bars_(bars && CanRedraw(STDERR_FILENO)) {
    session.AnnounceTo([this](const std::string& news) {
      const std::lock_guard lock(mutex_);
      Draw({});
      Say(news);
    });
    ticker_.emplace(absl::Milliseconds(100), [this] { Tick(); });
  }

  ~Display() {
    ticker_.reset();
    session_.AnnounceTo(nullptr);
    Draw({});
  }

  // Once no log is being written below them.
  void StartBars() {
    const std::lock_guard lock(mutex_);
    bars_ = CanRedraw(STDERR_FILENO);
  }

  void Update(const v1::JobProgress& progress) {
    const std::lock_guard lock(mutex_);
    if (WhyStalled(progress) != WhyStalled(progress_)) stalled_since_ = Monotonic();
    pace_.Note(progress);
    progress_ = progress;
    received_ = Monotonic();
    const int64_t cases = progress.job().cases();
    if (!bars_) SayInterims(progress);
    for (const v1::Case& item : progress.finished()) {
      ++finished_;
      // Of a large job's lines, a hundred successes and a hundred failures are enough.
      const bool failed = item.state() == v1::STATE_FAILED && ++failed_ <= 100;
      if (cases == 1 || !(failed || finished_ % ((cases + 99) / 100) == 0)) continue;
      Draw({});
      const std::optional<absl::Duration> left = pace_.TimeLeft(progress, absl::ZeroDuration());
      const bool estimate = !bars_ && left && *left >= absl::Seconds(1);
      Say(FinishedLine(item, finished_, cases),
          estimate ? "; about " + FormatSpan(absl::Ceil(*left, absl::Seconds(1))) + " left" : "");
    }
  }

 private:
  // Each time that a case has half as many pairs again, and not for each of a large job's cases.
  void SayInterims(const v1::JobProgress& progress) {
    const int64_t cases = progress.job().cases();
    for (const v1::Case& item : progress.running()) {
      const int pairs = item.interim().pairs();
      if (pairs == 0 || cases > kMostCasesWithInterims ||
          2 * pairs < 3 * pairs_said_[item.number()])
        continue;
      pairs_said_[item.number()] = pairs;
      Say(cases == 1 ? "" : absl::StrCat("case ", item.number(), ": "),
          DescribeInterim(item.interim()));
    }
  }

  void Tick() {
    const std::lock_guard lock(mutex_);
    if (!progress_.has_job()) return;
    const std::string stall = WhyStalled(progress_);
    if (bars_) {
      const winsize size = TerminalSize(STDERR_FILENO);
      Draw(ProgressLines(progress_, pace_, Monotonic() - received_,
                         std::clamp(size.ws_row - 5, 0, 8), size.ws_col));
    } else if (stall != stall_said_ && Monotonic() - stalled_since_ > absl::Seconds(1)) {
      stall_said_ = stall;
      if (!stall.empty()) Say(stall);
    }
  }

  // Replaces the lines drawn last. None may wrap, or the count would be wrong.
  void Draw(const std::vector<std::string>& lines) {
    if (lines == drawn_) return;
    std::string screen = drawn_.empty() ? "" : absl::StrCat("\r\x1b[", drawn_.size(), "A\x1b[J");
    for (const std::string& line : lines)
      screen += Shorten(Printable(line), TerminalSize(STDERR_FILENO).ws_col - 1) + "\n";
    ShowBytes(screen);
    drawn_ = lines;
  }

  Session& session_;
  std::optional<Ticker> ticker_;
  std::mutex mutex_;  // Guards all below.
  bool bars_;
  v1::JobProgress progress_;
  Pace pace_;
  absl::Duration received_;
  absl::Duration stalled_since_;
  std::string stall_said_;
  int64_t finished_ = 0;
  int64_t failed_ = 0;
  std::map<int64_t, int> pairs_said_;
  std::vector<std::string> drawn_;
};

absl::StatusOr<v1::Job> WatchWithLog(Session& session, int64_t job_id, bool& failure_shown) {
  Display display(session, /*bars=*/false);
  // This thread is about to block on logs, so another looks for an agent that has gone quiet.
  Session twin = session.Twin();
  std::atomic<bool> with_logs = true;
  const Ticker glance(absl::Seconds(2), [&] {
    const absl::StatusOr<std::vector<v1::Case>> cases =
        FetchCases(twin, job_id, /*unsuccessful=*/true);
    if (!with_logs || !cases.ok() || cases->empty() || cases->front().state() != v1::STATE_RUNNING)
      return;
    v1::JobProgress progress;
    progress.mutable_job()->set_cases(1);
    *progress.add_running() = cases->front();
    display.Update(progress);
  });
  bool line_open = false;
  const auto close_line = [&] {
    if (std::exchange(line_open, false)) ShowBytes("\n");
  };
  std::set<int64_t> shown, counted;
  LogFollower logs(session, job_id,
                   {[&](const v1::Run& run, const v1::Attempt& attempt) {
                      close_line();
                      if (run.kind() != v1::RUN_KIND_PREPARE) counted.insert(run.id());
                      if (counted.size() > kMostRunsWithLogs) {
                        if (with_logs.exchange(false))
                          Say("--- `benchlane logs ", job_id, "` has the logs of the further runs");
                        return;
                      }
                      const v1::Task& task = FirstTask(attempt);
                      Say("--- run ", run.id(), ": ", NameRunKind(run),
                          attempt.number() > 1 ? absl::StrCat(", attempt ", attempt.number()) : "",
                          ", on ", FormatLane(task.agent(), task.devices(), attempt.tasks_size()));
                      if (attempt.tasks_size() == 1) shown.insert(run.id());
                    },
                    [&](absl::string_view bytes) {
                      if (!with_logs) return absl::CancelledError();
                      line_open = bytes.back() != '\n';
                      ShowBytes(bytes);
                      return absl::OkStatus();
                    }});
  absl::StatusOr<v1::Job> job = WatchJob(session, job_id, [&](const v1::JobProgress& progress) {
    display.Update(progress);
    absl::Status status = with_logs ? logs.CatchUp() : absl::OkStatus();
    for (const v1::Case& item : progress.finished())
      failure_shown = shown.contains(item.failed_run_id());
    if (with_logs) return status;
    display.StartBars();
    return absl::OkStatus();
  });
  close_line();
  return job;
}

// Each different note once, but for those that come with the results.
absl::Status SayNotes(Session& session, int64_t job_id) {
  ASSIGN_OR_RETURN(const std::vector<v1::Run> runs, FetchRuns(session, job_id));
  std::set<std::string> said;
  for (const v1::Run& run : runs) {
    for (const v1::Attempt& attempt : run.attempts()) {
      std::vector<std::string> notes;
      if (run.kind() == v1::RUN_KIND_PREPARE || attempt.state() != v1::STATE_SUCCEEDED) {
        notes.assign(attempt.notes().begin(), attempt.notes().end());
      }
      if (attempt.state() == v1::STATE_LOST) notes.push_back("an attempt " + DescribeLoss(attempt));
      for (const std::string& note : notes) {
        if (said.size() < 10 && said.insert(note).second)
          Mention("note: run ", run.id(), ": ", note);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

void DetachOnInterrupt(const std::string& message) {
  std::snprintf(detach_message, sizeof detach_message, "\n%s\n", message.c_str());
  signal(SIGINT, [](int) {
    [[maybe_unused]] const ssize_t written =
        write(STDERR_FILENO, detach_message, std::strlen(detach_message));
    _exit(130);
  });
}

absl::StatusOr<Followed> FollowJob(Session& session, const v1::Job& job,
                                   const FollowOptions& options) {
  DetachOnInterrupt(absl::StrCat("detached; the job goes on. `benchlane wait ", job.id(),
                                 "` follows it again, and `benchlane cancel ", job.id(),
                                 "` ends it"));
  session.NeverGiveUp();
  v1::Job ended;
  bool failure_shown = false;
  if (options.single_log && !quiet && job.cases() == 1) {
    ASSIGN_OR_RETURN(ended, WatchWithLog(session, job.id(), failure_shown));
  } else {
    std::optional<Display> display;
    if (!quiet) display.emplace(session, /*bars=*/true);
    ASSIGN_OR_RETURN(ended, WatchJob(session, job.id(), [&](const v1::JobProgress& progress) {
                       if (display) display->Update(progress);
                       return absl::OkStatus();
                     }));
  }
  signal(SIGINT, SIG_DFL);
  RETURN_IF_ERROR(SayNotes(session, job.id()));
  return Followed{ended, failure_shown};
}

}  // namespace benchlane::client
