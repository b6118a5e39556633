#include "agent/tasks/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/numbers.h"
#include "agent/monitor/journal.h"
#include "agent/supervisor/command.h"
#include "agent/tasks/artifacts.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/text.h"
#include "lib/secrets/mask.h"
#include "lib/spec/image.h"

namespace benchlane::agent {
namespace {

// So that a long upload gives way when the machine must be quiet.
constexpr int64_t kMostLogAtOnce = int64_t{256} << 20;

// A log or an artifact, as it may leave the machine.
class MaskedFile {
 public:
  MaskedFile(Fd file, const secrets::Mask& mask) : file_(std::move(file)), mask_(mask) {}

  int fd() const { return file_.get(); }
  // Whether any Read has met a secret.
  bool held_secret() const { return held_secret_; }

  absl::StatusOr<std::string> Read(int64_t offset, size_t limit) const {
    bool hid = false;
    absl::StatusOr<std::string> bytes = mask_.Read(fd(), offset, limit, hid);
    if (hid) held_secret_ = true;
    return bytes;
  }

 private:
  const Fd file_;
  const secrets::Mask& mask_;
  mutable bool held_secret_ = false;
};

absl::StatusOr<std::string> ReadPiece(const MaskedFile& file, int64_t offset, int64_t size,
                                      const Uplink& uplink, Upload& upload) {
  if (size > kLargeOutputBytes) uplink.wait_for_turn();
  ASSIGN_OR_RETURN(std::string piece,
                   file.Read(offset, std::clamp<int64_t>(size - offset, 0, kChunkBytes)));
  if (piece.empty() && offset < size) return absl::DataLossError("an output shrank");
  if (const int64_t known = upload.hashed - offset; known >= 0 && known < std::ssize(piece)) {
    upload.hasher.Add(absl::string_view(piece).substr(known));
    upload.hashed = offset + std::ssize(piece);
  }
  return piece;
}

// Always calls once, to learn how much the server has.
absl::Status SendBytes(v1::AppendRequest request, const MaskedFile& file, int64_t size,
                       const Uplink& uplink, Upload& upload) {
  const auto fill = [&](int64_t offset) -> absl::Status {
    request.set_offset(offset);
    ASSIGN_OR_RETURN(*request.mutable_data(), ReadPiece(file, offset, size, uplink, upload));
    return absl::OkStatus();
  };
  do {
    RETURN_IF_ERROR(fill(upload.sent));
    ASSIGN_OR_RETURN(upload.sent, uplink.append(request));
    if (!uplink.append_many || size - upload.sent <= int64_t{kChunkBytes}) continue;
    absl::Status filled;
    int64_t offset = upload.sent;
    const absl::StatusOr<int64_t> reached = uplink.append_many([&] {
      const bool more = offset < size && (filled = fill(offset)).ok();
      offset += std::ssize(request.data());
      return more ? &request : nullptr;
    });
    RETURN_IF_ERROR(filled);
    ASSIGN_OR_RETURN(upload.sent, reached);
  } while (upload.sent < size);
  return absl::OkStatus();
}

// Should the server find that it does not match, the next try starts from the file again.
absl::StatusOr<std::string> FinishHash(const MaskedFile& file, int64_t size, const Uplink& uplink,
                                       Upload& upload) {
  while (upload.hashed < size)
    RETURN_IF_ERROR(ReadPiece(file, upload.hashed, size, uplink, upload).status());
  return std::exchange(upload, {upload.sent}).hasher.Finish();
}

v1::AppendRequest AppendTo(const std::string& token, int output) {
  v1::AppendRequest request;
  request.set_token(token);
  request.set_output(output);
  return request;
}

// Adds a file to `finish`, and appends it unless it can travel there.
absl::Status AddOutput(const std::string& name, const MaskedFile& file, const Uplink& uplink,
                       Upload& upload, v1::FinishRequest& finish, int64_t& room) {
  v1::FinishRequest::Output output;
  output.set_name(name);
  struct stat info = {};
  if (fstat(file.fd(), &info) != 0) return ErrnoError("cannot read an output");
  const int64_t size = info.st_size;
  if (size <= std::min(kSmallOutputBytes, room)) {
    ASSIGN_OR_RETURN(*output.mutable_content(), file.Read(0, size));
    output.set_size(std::ssize(output.content()));
    output.set_hash(Sha256Hex(output.content()));
    room -= output.size();
  } else {
    RETURN_IF_ERROR(
        SendBytes(AppendTo(finish.token(), finish.outputs_size()), file, size, uplink, upload));
    output.set_size(size);
    ASSIGN_OR_RETURN(*output.mutable_hash(), FinishHash(file, size, uplink, upload));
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
                          const std::optional<Account>& account, const secrets::Mask& mask,
                          const Uplink& uplink, v1::FinishRequest& finish, int64_t& room) {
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
    absl::StatusOr<Fd> file =
        as_user([&] { return OpenFile(artifact.path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK); });
    if (!file.ok()) {
      ReportProblem(absl::StrCat("cannot read the artifact ", file.status().message()), command,
                    outcome);
      continue;
    }
    Upload upload;
    const MaskedFile masked(*std::move(file), mask);
    RETURN_IF_ERROR(AddOutput(artifact.name, masked, uplink, upload, finish, room));
    if (masked.held_secret() && outcome.notes_size() < 20) {
      outcome.add_notes(Quoted(artifact.name) + " held a secret, which is masked in it");
    }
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

// The agent itself stops such a run.
void FailIfStrayed(const v1::TaskSpec& spec, const TaskFolder& task, v1::Outcome& outcome) {
  const std::string device = ReadFile(task.strayed()).value_or("");
  if (device.empty() || outcome.ending() == v1::Outcome::ENDING_FAULT) return;
  outcome.set_ending(v1::Outcome::ENDING_FAILED);
  outcome.set_reason(
      absl::StrCat("it worked on ", device, ", which it was not given; ",
                   UsesAccelerators(spec)
                       ? "leave the choice of devices to benchlane's variables, which options "
                         "such as deepspeed's --num_gpus override"
                       : "ask for a device under `resources`"));
}

// A file or a process may be named after a secret.
void MaskTexts(const secrets::Mask& mask, v1::FinishRequest& finish) {
  v1::Outcome& outcome = *finish.mutable_outcome();
  for (auto* texts : {outcome.mutable_notes(), outcome.mutable_left_out()}) {
    for (std::string& text : *texts) mask.Apply(text);
  }
  mask.Apply(*outcome.mutable_reason());
  for (v1::FinishRequest::Output& output : *finish.mutable_outputs())
    mask.Apply(*output.mutable_name());
}

}  // namespace

absl::Status SendLog(const std::string& token, const TaskFolder& task, const Uplink& uplink,
                     Upload& upload, bool of_service) {
  const fs::path path = of_service ? task.service_log() : task.log();
  ASSIGN_OR_RETURN(const disk::Launch launch, ReadMessage<disk::Launch>(task.launch()));
  const secrets::Mask mask(launch.spec().secrets());
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_RDONLY));
  const MaskedFile log(std::move(file), mask);
  ASSIGN_OR_RETURN(const int64_t size, mask.SettledSize(log.fd(), FileSize(path)));
  v1::AppendRequest request = AppendTo(token, of_service ? 1 : 0);
  if (int64_t bytes = 0; launch.spec().command().setup().empty() ||
                         absl::SimpleAtoi(ReadFile(task.setup_bytes()).value_or(""), &bytes)) {
    request.set_setup_bytes(bytes);
  }
  return SendBytes(request, log, std::min(size, upload.sent + kMostLogAtOnce), uplink, upload);
}

absl::Status DeliverTask(const std::string& token, StateFolder& state, Workspaces& workspaces,
                         const Uplink& uplink, Upload& log_upload) {
  const TaskFolder task = state.Task(token);
  v1::FinishRequest finish;
  finish.set_token(token);
  ASSIGN_OR_RETURN(const disk::Launch launch, ReadMessage<disk::Launch>(task.launch()));
  ASSIGN_OR_RETURN(*finish.mutable_outcome(), ReadMessage<v1::Outcome>(task.outcome()));
  if (launch.has_source()) *finish.mutable_source() = launch.source();
  AddTelemetry(launch.spec(), task, finish);
  FailIfStrayed(launch.spec(), task, *finish.mutable_outcome());

  int64_t room = kChunkBytes;
  const secrets::Mask mask(launch.spec().secrets());
  ASSIGN_OR_RETURN(Fd log, OpenFile(task.log(), O_RDONLY));
  RETURN_IF_ERROR(
      AddOutput("", MaskedFile(std::move(log), mask), uplink, log_upload, finish, room));
  if (absl::StatusOr<Fd> served = OpenFile(task.service_log(), O_RDONLY); served.ok()) {
    Upload upload;
    RETURN_IF_ERROR(
        AddOutput(kServiceLog, MaskedFile(*std::move(served), mask), uplink, upload, finish, room));
  }
  RETURN_IF_ERROR(AddArtifacts(launch, task, state.account(), mask, uplink, finish, room));
  MaskTexts(mask, finish);
  if (launch.spec().kind() == v1::RUN_KIND_PREPARE &&
      launch.spec().repeat() != spec::kPullPosition &&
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
