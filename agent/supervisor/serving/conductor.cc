#include "agent/supervisor/serving/conductor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "agent/supervisor/serving/blanks.h"
#include "agent/supervisor/serving/crew.h"
#include "agent/supervisor/serving/http.h"
#include "agent/supervisor/supervisor.h"
#include "lib/base/text.h"
#include "lib/metrics/load/counters.h"
#include "lib/metrics/load/next_point.h"
#include "lib/metrics/load/sweep.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kLongestAnswer = absl::Seconds(10);
// A client can see a service fail just before its process ends.
constexpr absl::Duration kTimeToDie = absl::Seconds(1);

// Counts from 1, so that a listing is in the order of the visits.
std::string FolderOfPoint(size_t number, const metrics::Labels& labels) {
  if (labels.empty()) return "";
  std::string name = metrics::NameOf(labels).substr(0, 100);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '_'; }, '-');
  return absl::StrFormat("%03d-%s", number, name);
}

std::vector<metrics::ReturnedFile> FilesIn(const fs::path& folder) {
  std::vector<metrics::ReturnedFile> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    if (std::error_code ignored; !at->is_regular_file(ignored)) continue;
    files.push_back({at->path().lexically_relative(folder),
                     [path = at->path()](const ByteSink& sink) { return ReadChunks(path, sink); }});
  }
  std::ranges::sort(files, {}, &metrics::ReturnedFile::name);
  return files;
}

std::string OutOf(const disk::Launch& launch) {
  constexpr absl::string_view kName = "BENCHLANE_OUT=";
  for (const std::string& variable : launch.environment()) {
    if (variable.starts_with(kName.data())) return variable.substr(kName.size());
  }
  return "";
}

disk::Launch WithScript(disk::Launch launch, const std::string& script) {
  launch.clear_argv();
  launch.mutable_spec()->mutable_command()->set_script(script);
  return launch;
}

class Conductor {
 public:
  Conductor(disk::Launch launch, int report)
      : launch_(std::move(launch)),
        report_(report),
        variables_(fcntl(kVariablesFd, F_DUPFD_CLOEXEC, 0)),
        crew_(spec_.command().has_service() && spec_.node_rank() == 0 ? DivideCores(AllowedCores())
                                                                      : CoreShares()) {
    close(kVariablesFd);
  }

  absl::Status Run(int service_output) {
    if (spec_.command().has_service()) RETURN_IF_ERROR(StartService(service_output));
    ShakeHands();
    if (spec_.node_rank() != 0) return crew_.Pause(absl::InfiniteDuration());
    while (const auto labels = metrics::NextPoint(spec_.command().load(), visits_))
      RETURN_IF_ERROR(Visit(*labels));
    return crew_.Pause(absl::ZeroDuration());
  }

  void Report(const absl::Status& status) {
    sweep_.set_fault(ToUtf8(status.message()));
    sweep_.set_service_at_fault(absl::IsAborted(status));
    // It only grows.
    lseek(report_, 0, SEEK_SET);
    sweep_.SerializeToFileDescriptor(report_);
  }

 private:
  // "" if it is ready, or else why not.
  absl::StatusOr<std::string> Probe(const disk::Launch& launch, absl::Duration deadline) {
    if (RE2::FullMatch(service_.ready(), "/[!-~]*")) {
      const absl::Status status =
          GetFromService(launch_.first_port(), service_.ready(),
                         std::clamp(deadline - Monotonic(), absl::Seconds(1), kLongestAnswer))
              .status();
      return status.ok()
                 ? ""
                 : absl::StrCat(service_.ready(), " on $BENCHLANE_PORT gave: ", status.message());
    }
    std::string said;
    const ByteSink keep = [&](absl::string_view bytes) {
      said = Shorten(absl::StripAsciiWhitespace(bytes), 200);
      return absl::OkStatus();
    };
    ASSIGN_OR_RETURN(const std::string end,
                     crew_.Run(WithScript(launch, service_.ready()), {keep, keep}, deadline));
    return end.empty() ? "" : absl::StrCat("`ready` gave: ", end, said.empty() ? "" : ": ", said);
  }

  absl::Status StartService(int output) {
    const disk::Launch launch = FillBlanks(launch_, {}, "", spec_.seed());
    const absl::Duration timeout = absl::Milliseconds(service_.timeout_ms());
    const absl::Duration deadline = Monotonic() + timeout;
    RETURN_IF_ERROR(
        crew_.StartService(WithScript(launch, service_.run()), output, variables_.get(), deadline));
    variables_.Close();
    if (spec_.node_rank() != 0) return absl::OkStatus();
    const absl::Duration began = Monotonic();
    for (std::string last;;) {
      const absl::StatusOr<std::string> why = Probe(launch, deadline);
      if (!why.ok()) return Annotate(why.status(), "before it was ready");
      if (why->empty()) break;
      if (Monotonic() >= deadline) {
        return absl::AbortedError(absl::StrCat("the service was not ready after ",
                                               FormatSpan(timeout), "; ",
                                               last.empty() ? *why : last));
      }
      last = *why;
      // So time_to_ready is at most 0.5% too long.
      const absl::Duration pause = std::max(absl::Milliseconds(5), (Monotonic() - began) / 200);
      RETURN_IF_ERROR(Annotate(crew_.Pause(pause), "before it was ready"));
    }
    sweep_.set_ready_ns(absl::ToInt64Nanoseconds(Monotonic() - began));
    Report(absl::OkStatus());
    return absl::OkStatus();
  }

  // Of the counters that the rules name and the service has. Absent if it does not answer.
  std::optional<std::map<std::string, double>> ReadCounters() const {
    if (!spec_.command().has_service() ||
        std::ranges::all_of(spec_.metrics(), &std::string::empty, &v1::MetricRule::counter)) {
      return std::nullopt;
    }
    const absl::StatusOr<std::string> page =
        GetFromService(launch_.first_port(), service_.counters(), kLongestAnswer);
    if (!page.ok()) return std::nullopt;
    std::map<std::string, double> counters;
    for (const v1::MetricRule& rule : spec_.metrics()) {
      for (const std::string& name : {rule.counter(), rule.per()}) {
        if (const std::optional<double> sum = metrics::SumOfCounter(*page, name))
          counters[name] = *sum;
      }
    }
    return counters;
  }

  absl::Status Log(absl::string_view bytes) {
    logged_ += std::ssize(bytes);
    if (!bytes.empty()) line_open_ = bytes.back() != '\n';
    return WriteAll(STDOUT_FILENO, bytes);
  }

  absl::Status RunStep(const char* name, const disk::Launch& launch, const Crew::Sinks& sinks) {
    ASSIGN_OR_RETURN(const std::string end, crew_.Run(launch, sinks));
    if (end.empty()) return absl::OkStatus();
    if (spec_.command().has_service()) RETURN_IF_ERROR(crew_.Pause(kTimeToDie));
    return Invalid(name, end);
  }

  // `copy` gets the command's output too, if it is valid.
  absl::Status RunPoint(const disk::Launch& launch, const Fd& copy, v1::Sweep::Point& point) {
    const ByteSink log = [this](absl::string_view bytes) { return Log(bytes); };
    if (!service_.reset().empty())
      RETURN_IF_ERROR(RunStep("reset: ", WithScript(launch, service_.reset()), {log, log}));
    auto before = ReadCounters();
    int64_t printed = 0;
    const ByteSink measured = [&](absl::string_view bytes) {
      printed += std::ssize(bytes);
      if (copy.valid()) RETURN_IF_ERROR(WriteAll(copy.get(), bytes));
      return Log(bytes);
    };
    RETURN_IF_ERROR(RunStep("", launch, {log, measured, variables_.get()}));
    variables_.Close();
    point.set_log_begin(logged_ - printed);
    point.set_log_end(logged_);
    const auto after = before ? ReadCounters() : std::nullopt;
    if (!before || !after) return absl::OkStatus();
    // A series appears with its first event. One that fell was restarted, and its rise is not
    // known.
    for (const auto& [name, value] : *after) {
      if (value >= (*before)[name]) (*point.mutable_rises())[name] = value - (*before)[name];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<metrics::LoadPoint> ReadVisit(const metrics::Labels& labels, const fs::path& out,
                                               const Fd& log, const v1::Sweep::Point& point) const {
    const std::vector<v1::MetricRule> rules(spec_.metrics().begin(), spec_.metrics().end());
    const metrics::Formats formats(spec_.formats().begin(), spec_.formats().end());
    const metrics::ByteSource bytes = [&](const ByteSink& sink) {
      lseek(log.get(), 0, SEEK_SET);
      return ReadChunks(log.get(), sink);
    };
    ASSIGN_OR_RETURN(metrics::PointReading reading,
                     metrics::ReadPoint({rules, formats, spec_.command().load()}, labels,
                                        {.log = bytes,
                                         .files = FilesIn(out),
                                         .devices = spec_.devices_size() * spec_.nodes(),
                                         .rises = {point.rises().begin(), point.rises().end()},
                                         .allow_failures = spec_.allow_failures()}));
    if (reading.set.problems.empty()) return std::move(reading.point);
    return Invalid(absl::StrJoin(reading.set.problems, "; "));
  }

  absl::Status Visit(const metrics::Labels& labels) {
    const v1::Load& load = spec_.command().load();
    const std::string name = metrics::NameOf(labels);
    const std::string folder = FolderOfPoint(visits_.size() + 1, labels);
    const int64_t earlier = std::ranges::count(visits_, labels, &metrics::LoadPoint::labels);
    const disk::Launch launch =
        FillBlanks(launch_, labels, folder,
                   metrics::SeedOf(absl::StrCat(spec_.seed(), " ", name, " ", earlier)));
    const fs::path out = OutOf(launch);
    RETURN_IF_ERROR(MakeFolders(out));
    Fd copy;
    if (metrics::IsAdaptive(load)) {
      ASSIGN_OR_RETURN(copy, OpenFile(out / ".log", O_RDWR | O_CREAT | O_TRUNC, 0600));
      unlink((out / ".log").c_str());
    }
    if (!labels.empty())
      RETURN_IF_ERROR(Log(absl::StrCat(line_open_ ? "\n" : "", "--- ", name, " ---\n")));
    v1::Sweep::Point point;
    for (const v1::Load::Axis& axis : load.axes()) point.add_values(labels.at(axis.name()));
    point.set_folder(folder.empty() ? "" : folder + "/");
    const absl::Status ran = RunPoint(launch, copy, point);
    if (!ran.ok()) return labels.empty() ? ran : Annotate(ran, "at " + name);
    visits_.push_back({labels});
    if (metrics::IsAdaptive(load)) {
      ASSIGN_OR_RETURN(visits_.back(), ReadVisit(labels, out, copy, point));
    }
    *sweep_.add_points() = std::move(point);
    Report(absl::OkStatus());
    return absl::OkStatus();
  }

  const disk::Launch launch_;
  const v1::TaskSpec& spec_ = launch_.spec();
  const v1::Service& service_ = spec_.command().service();
  const int report_;
  // For the first shell, whose software is the run's.
  Fd variables_;
  Crew crew_;
  v1::Sweep sweep_;
  std::vector<metrics::LoadPoint> visits_;
  int64_t logged_ = 0;
  bool line_open_ = false;
};

}  // namespace

void Conduct(disk::Launch launch, int service_output, int report) {
  // It was forked from a supervisor, and must not pass for one or outlive it.
  prctl(PR_SET_NAME, "benchlane-sweep");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(kControlFd);
  fcntl(kHandshakeFd, F_SETFD, FD_CLOEXEC);
  launch.clear_user();
  Conductor conductor(std::move(launch), report);
  const absl::Status status = conductor.Run(service_output);
  conductor.Report(status);
  _exit(status.ok() ? 0 : 1);
}

}  // namespace benchlane::agent
