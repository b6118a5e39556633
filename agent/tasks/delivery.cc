#include "agent/tasks/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <future>

#include "agent/monitor/journal.h"
#include "agent/supervisor/command.h"
#include "agent/tasks/artifacts.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// So that the hashing of a log that has just ended does not wait for the whole upload.
constexpr int64_t kMostLogAtOnce = int64_t{256} << 20;

absl::Status FillAppend(int file, int64_t offset, int64_t size, const Uplink& uplink,
                        v1::AppendRequest& request) {
  if (size > kLargeOutputBytes) uplink.wait_for_turn();
  request.set_offset(offset);
  ASSIGN_OR_RETURN(*request.mutable_data(),
                   ReadAt(file, offset, std::clamp<int64_t>(size - offset, 0, kChunkBytes)));
  if (request.data().empty() && offset < size) return absl::DataLossError("an output shrank");
  return absl::OkStatus();
}

// Always calls once, to learn how much the server has.
absl::Status SendBytes(v1::AppendRequest request, int file, int64_t size, const Uplink& uplink,
                       int64_t& sent) {
  do {
    RETURN_IF_ERROR(FillAppend(file, sent, size, uplink, request));
    ASSIGN_OR_RETURN(sent, uplink.append(request));
    if (!uplink.append_many || size - sent <= int64_t{kChunkBytes}) continue;
    absl::Status filled;
    int64_t offset = sent;
    const absl::StatusOr<int64_t> reached = uplink.append_many([&] {
      const bool more =
          offset < size && (filled = FillAppend(file, offset, size, uplink, request)).ok();
      offset += std::ssize(request.data());
      return more ? &request : nullptr;
    });
    RETURN_IF_ERROR(filled);
    ASSIGN_OR_RETURN(sent, reached);
  } while (sent < size);
  return absl::OkStatus();
}

absl::StatusOr<std::string> HashOutput(int file, int64_t size, const Uplink& uplink) {
  Sha256 hasher;
  int64_t left = size;
  RETURN_IF_ERROR(ReadChunks(file, [&](absl::string_view chunk) {
    if (size > kLargeOutputBytes) uplink.wait_for_turn();
    chunk = chunk.substr(0, left);
    left -= std::ssize(chunk);
    hasher.Add(chunk);
    return absl::OkStatus();
  }));
  return hasher.Finish();
}

v1::AppendRequest AppendTo(const std::string& token, int output) {
  v1::AppendRequest request;
  request.set_token(token);
  request.set_output(output);
  return request;
}

// Adds a file to `finish`, and appends it unless it can travel there.
absl::Status AddOutput(const std::string& name, const Fd& file, const Uplink& uplink, int64_t& sent,
                       v1::FinishRequest& finish, int64_t& room) {
  v1::FinishRequest::Output output;
  output.set_name(name);
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoError("cannot read an output");
  const int64_t size = info.st_size;
  if (size <= std::min(kSmallOutputBytes, room)) {
    ASSIGN_OR_RETURN(*output.mutable_content(), ReadAt(file.get(), 0, size));
    output.set_size(std::ssize(output.content()));
    output.set_hash(Sha256Hex(output.content()));
    room -= output.size();
  } else {
    std::future<absl::StatusOr<std::string>> hash =
        std::async(size > kLargeOutputBytes ? std::launch::async : std::launch::deferred,
                   [&] { return HashOutput(file.get(), size, uplink); });
    RETURN_IF_ERROR(
        SendBytes(AppendTo(finish.token(), finish.outputs_size()), file.get(), size, uplink, sent));
    output.set_size(size);
    ASSIGN_OR_RETURN(*output.mutable_hash(), hash.get());
  }
  *finish.add_outputs() = std::move(output);
  return absl::OkStatus();
}

bool EndedWell(const v1::Outcome& outcome, const v1::Command& command) {
  if (!outcome.has_wall_ns()) return false;
  if (outcome.ending() == v1::Outcome::ENDING_TIMED_OUT) return command.timeout_succeeds();
  return outcome.ending() == v1::Outcome::ENDING_EXITED && outcome.exit_code() == 0;
}

// A metric read from only some of its files would be wrong, so a missing artifact fails the run.
void ReportProblem(const std::string& problem, const v1::Command& command, v1::Outcome& outcome) {
  if (EndedWell(outcome, command)) {
    outcome.set_ending(v1::Outcome::ENDING_FAILED);
    outcome.set_reason(Shorten(problem, 1000));
  } else if (outcome.notes_size() < 20) {
    outcome.add_notes(Shorten(problem, 500));
  }
}

absl::Status AddArtifacts(const disk::Launch& launch, const TaskFolder& task,
                          const std::optional<Account>& account, const Uplink& uplink,
                          v1::FinishRequest& finish, int64_t& room) {
  const auto as_user = [&](const auto& work) {
    const ActAs user(account);
    return work();
  };
  const v1::Command& command = launch.spec().command();
  v1::Outcome& outcome = *finish.mutable_outcome();
  const Harvest harvest = as_user([&] { return FindArtifacts(launch, task); });
  for (const std::string& note : harvest.notes) {
    if (outcome.notes_size() < 20) outcome.add_notes(note);
  }
  for (const std::string& name : harvest.left_out) {
    if (outcome.left_out_size() < 200) outcome.add_left_out(name);
  }
  if (!harvest.problem.empty()) ReportProblem(harvest.problem, command, outcome);
  for (const Artifact& artifact : harvest.artifacts) {
    const absl::StatusOr<Fd> file =
        as_user([&] { return OpenFile(artifact.path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK); });
    if (!file.ok()) {
      ReportProblem(absl::StrCat("cannot read the artifact ", file.status().message()), command,
                    outcome);
      continue;
    }
    int64_t sent = 0;
    RETURN_IF_ERROR(AddOutput(artifact.name, *file, uplink, sent, finish, room));
  }
  return absl::OkStatus();
}

void AddTelemetry(const v1::TaskSpec& spec, const TaskFolder& task, v1::FinishRequest& finish) {
  if (!UsesAccelerators(spec) || spec.kind() == v1::RUN_KIND_PREPARE) return;
  v1::Outcome& outcome = *finish.mutable_outcome();
  const watch::Findings findings =
      ConcludeJournal(task, {spec.devices().begin(), spec.devices().end()},
                      outcome.has_wall_ns() ? std::optional(outcome.wall_ns()) : std::nullopt,
                      spec.kind() == v1::RUN_KIND_PROFILE);
  *finish.mutable_telemetry() = findings.telemetry();
  outcome.mutable_notes()->MergeFrom(findings.notes());
  // The agent itself stops a run whose device fails.
  for (const v1::Disturbance& disturbance : findings.telemetry().disturbances()) {
    if (disturbance.kind() == v1::Disturbance::KIND_DEVICE_FAULT &&
        outcome.ending() == v1::Outcome::ENDING_STOPPED) {
      outcome.set_ending(v1::Outcome::ENDING_FAULT);
      outcome.set_reason(disturbance.text());
    }
  }
}

}  // namespace

absl::Status SendLog(const std::string& token, const TaskFolder& task, const Uplink& uplink,
                     int64_t& sent) {
  ASSIGN_OR_RETURN(const Fd log, OpenFile(task.log(), O_RDONLY));
  return SendBytes(AppendTo(token, 0), log.get(),
                   std::min(FileSize(task.log()), sent + kMostLogAtOnce), uplink, sent);
}

absl::Status DeliverTask(const std::string& token, StateFolder& state, Workspaces& workspaces,
                         const Uplink& uplink, int64_t& log_sent) {
  const TaskFolder task = state.Task(token);
  v1::FinishRequest finish;
  finish.set_token(token);
  ASSIGN_OR_RETURN(const disk::Launch launch, ReadMessage<disk::Launch>(task.launch()));
  ASSIGN_OR_RETURN(*finish.mutable_outcome(), ReadMessage<v1::Outcome>(task.outcome()));
  if (launch.has_source()) *finish.mutable_source() = launch.source();
  AddTelemetry(launch.spec(), task, finish);

  int64_t room = kChunkBytes;
  ASSIGN_OR_RETURN(const Fd log, OpenFile(task.log(), O_RDONLY));
  RETURN_IF_ERROR(AddOutput("", log, uplink, log_sent, finish, room));
  RETURN_IF_ERROR(AddArtifacts(launch, task, state.account(), uplink, finish, room));
  if (launch.spec().kind() == v1::RUN_KIND_PREPARE &&
      EndedWell(finish.outcome(), launch.spec().command())) {
    RETURN_IF_ERROR(workspaces.MarkStageDone(launch.spec()));
  }
  return uplink.finish(finish);
}

absl::Status DeliverOutcome(const std::string& token, const v1::Outcome& outcome,
                            const Uplink& uplink) {
  v1::FinishRequest finish;
  finish.set_token(token);
  *finish.mutable_outcome() = outcome;
  return uplink.finish(finish);
}

}  // namespace benchlane::agent
