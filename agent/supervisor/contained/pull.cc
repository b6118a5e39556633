#include "agent/supervisor/contained/pull.h"

#include "agent/containers/engines.h"
#include "agent/containers/images.h"
#include "agent/supervisor/contained/engine_process.h"
#include "agent/supervisor/task_run.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"

namespace benchlane::agent {

v1::Outcome PullImage(const TaskFolder& folder, const disk::Launch& launch, const sigset_t& signals,
                      const Fd& log) {
  const v1::Command& command = launch.spec().command();
  const absl::Duration began = Monotonic(), timeout = absl::Milliseconds(command.timeout_ms());
  const auto pull = [&](const std::vector<std::string>& words) -> absl::Status {
    EngineProcess engine(signals);
    RETURN_IF_ERROR(engine.Start(words, launch, log.get()));
    const EngineProcess::Event event = engine.Await(-1, began + timeout);
    if (event == EngineProcess::Event::kStopAsked) return absl::CancelledError("");
    if (event == EngineProcess::Event::kShutdown) return absl::AbortedError(kToldToEnd);
    if (event == EngineProcess::Event::kLate)
      return Invalid("it was not pulled within ", FormatSpan(timeout));
    if (engine.succeeded()) return absl::OkStatus();
    return Invalid(words[0],
                   " could not pull it: ", LastWordsOf(ReadFile(folder.log()).value_or("")));
  };
  // The digest of a file was taken with its user's rights, when the task was staged.
  const absl::StatusOr<Image> image = spec::IsImageFile(command.image())
                                          ? Image{.digest = command.image_digest()}
                                          : ProvideNamedImage(launch.container(), command, pull);
  if (!image.ok()) return FaultOf(image.status());
  WriteAll(log.get(), absl::StrCat(command.image(), " is ", image->digest, "\n")).IgnoreError();
  v1::Outcome outcome;
  outcome.set_ending(v1::Outcome::ENDING_EXITED);
  outcome.set_exit_code(0);
  outcome.set_wall_ns(absl::ToInt64Nanoseconds(Monotonic() - began));
  (*outcome.mutable_facts()->mutable_values())[spec::kImageDigestFact] = image->digest;
  if (!image->caveat.empty()) outcome.add_notes(image->caveat);
  return outcome;
}

}  // namespace benchlane::agent
