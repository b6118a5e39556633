#include "lib/trace/kineto.h"

#include <algorithm>
#include <charconv>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/trace/ascend.h"
#include "lib/trace/nanoseconds.h"
#include "re2/re2.h"

namespace benchlane::trace {
namespace {

enum class Category { kOther, kKernel, kCopy, kFill, kOperator, kRuntime };

Category CategoryOf(absl::string_view cat) {
  // Today's names, and those from before 2022.
  static constexpr std::pair<absl::string_view, Category> kCategories[] = {
      {"cpu_op", Category::kOperator},
      {"operator", Category::kOperator},
      {"user_annotation", Category::kOperator},
      {"cuda_runtime", Category::kRuntime},
      {"cuda_driver", Category::kRuntime},
      {"runtime", Category::kRuntime},
      {"kernel", Category::kKernel},
      {"gpu_memcpy", Category::kCopy},
      {"memcpy", Category::kCopy},
      {"gpu_memset", Category::kFill},
      {"memset", Category::kFill}};
  for (const auto& [name, category] : kCategories) {
    if (cat.size() != name.size() || (cat[0] | ' ') != name[0]) continue;
    if (cat == name || absl::EqualsIgnoreCase(cat, name)) return category;
  }
  return Category::kOther;
}

bool IsCollectiveKernel(absl::string_view name) {
  if (absl::StartsWith(name, "nccl") || absl::StartsWith(name, "rccl")) return true;
  // A capital K is rare, so this is much faster than looking for the whole words.
  for (size_t at = name.find("Kernel"); at != name.npos; at = name.find("Kernel", at + 1)) {
    const absl::string_view before = name.substr(0, at);
    if (absl::EndsWith(before, "nccl") || absl::EndsWith(before, "ncclDev")) return true;
  }
  return false;
}

int IntegerOr(absl::string_view text, int otherwise) {
  int value = 0;
  return absl::SimpleAtoi(text, &value) ? value : otherwise;
}

// The product of a list such as "[128, 2, 1]", or -1.
int ThreadsOf(absl::string_view block) {
  int64_t threads = 1;
  int sides = 0;
  for (const char* at = block.data(); at != block.data() + block.size();) {
    int side = 0;
    const auto [next, error] = std::from_chars(at, block.data() + block.size(), side);
    at = std::max(next, at + 1);
    if (error != std::errc()) continue;
    threads *= side;
    ++sides;
    if (threads <= 0 || threads > 1 << 20) return -1;
  }
  return sides > 0 ? static_cast<int>(threads) : -1;
}

Launch LaunchOf(const Event::Args& args) {
  float estimate = 0;
  const bool estimated =
      absl::SimpleAtof(args.estimate, &estimate) && estimate >= 0 && estimate <= 100;
  return {.threads = ThreadsOf(args.block),
          .registers = IntegerOr(args.registers, -1),
          .shared_bytes = IntegerOr(args.shared_memory, 0),
          .estimate = estimated ? estimate : -1};
}

void RecordDeviceEvent(const Event& event, Category category, Recording& recording) {
  Label label{.name = event.name,
              .work = category == Category::kCopy ? Work::kCopy : Work::kFill,
              .lane = IntegerOr(event.args.device, IntegerOr(event.pid, 0))};
  if (category == Category::kKernel) {
    recording.launched = true;
    label.work = IsCollectiveKernel(event.name) ? Work::kCommunication : Work::kCompute;
    label.launch = LaunchOf(event.args);
  }
  const std::optional<Span> span = ReadSpan(event.ts, event.dur, recording);
  if (!span) return;
  if (category == Category::kKernel) recording.operators.reset();
  RecordWork(label, *span, recording);
}

void RecordOperator(const Event& event, Recording& recording) {
  absl::string_view name = event.name;
  if (absl::ConsumePrefix(&name, "ProfilerStep#")) {
    return RecordStep(IntegerOr(name, 0), recording, ParseMicroseconds(event.dur).value_or(-1));
  }
  // The times are read in any case, so that the count of skipped events does not depend on order.
  std::optional<Span> span = ReadSpan(event.ts, event.dur, recording);
  if (!span) ++recording.skipped_on_host;
  if (!span || !recording.operators) return;
  span->label = recording.operators->labels.Intern({.name = name, .work = Work::kOperator});
  span->link = absl::HashOf(event.pid, event.tid);
  recording.operators->spans.Add(*span);
}

void RecordRuntimeCall(absl::string_view name, Recording& recording) {
  if (absl::StartsWith(name, "hip")) recording.platform = "rocm";
  recording.launched = recording.launched || absl::StrContains(name, "Launch");
}

}  // namespace

void RecordEvent(const Event& event, Recording& recording) {
  if (event.ph.empty() && (event.ts.empty() || event.dur.empty())) return;
  ++recording.events;
  const char phase = event.ph.empty() ? 'X' : event.ph[0];
  if (phase == 'M') return RecordProcess(event, recording);
  if (phase != 'X') return;
  // The profiler from before Kineto, which builds without it still use.
  if (event.pid == "CPU functions") return RecordOperator(event, recording);
  if (event.pid == "CUDA functions") recording.launched = true;
  if (event.cat.empty()) return RecordAscendEvent(event, recording);
  const Category category = CategoryOf(event.cat);
  if (category == Category::kOperator) return RecordOperator(event, recording);
  if (category == Category::kRuntime) return RecordRuntimeCall(event.name, recording);
  if (category != Category::kOther) return RecordDeviceEvent(event, category, recording);
}

void RecordLostEvent(absl::string_view text, Recording& recording) {
  static const LazyRE2 kCategory = {R"re("cat"\s*:\s*"(\w*)")re", RE2::Latin1};
  ++recording.skipped;
  // A step divides the device's figures, and a zeroed block may have held anything.
  if (absl::StrContains(text, "ProfilerStep#") || absl::StrContains(text, '\0')) return;
  re2::StringPiece rest(text.data(), text.size());
  std::string cat;
  if (!RE2::FindAndConsume(&rest, *kCategory, &cat) || RE2::PartialMatch(rest, *kCategory)) return;
  const Category category = CategoryOf(cat);
  if (category == Category::kOperator || category == Category::kRuntime ||
      cat == "python_function") {
    ++recording.skipped_on_host;
  }
}

bool ReadDeviceProperties(JsonCursor& cursor, Recording& recording) {
  int position = 0;
  return cursor.Elements([&] {
    DeviceProperties device;
    int id = position++;
    const bool sound = cursor.Members([&](absl::string_view key) {
      absl::string_view value;
      if (!cursor.Value(value)) return false;
      const int number = IntegerOr(value, 0);
      if (key == "id") id = number;
      if (key == "name") device.model = Shorten(Unescape(value), 100);
      if (key == "computeMajor" || key == "major") device.major = number;
      if (key == "computeMinor" || key == "minor") device.minor = number;
      if (key == "warpSize") device.warp_size = number;
      if (absl::EqualsIgnoreCase(key, "maxThreadsPerMultiprocessor"))
        device.threads_per_sm = number;
      if (key == "regsPerMultiprocessor") device.registers_per_sm = number;
      if (key == "sharedMemPerMultiprocessor") device.shared_bytes_per_sm = number;
      return true;
    });
    if (!sound) return false;
    if (device.warp_size == 64 || absl::StartsWith(device.model, "AMD"))
      recording.platform = "rocm";
    if (recording.devices.size() < kMaxLanes) recording.devices[id] = std::move(device);
    return true;
  });
}

bool ReadDistributedInfo(JsonCursor& cursor, Recording& recording) {
  return cursor.Members([&](absl::string_view key) {
    absl::string_view value;
    if (!cursor.Value(value) || cursor.AtEnd()) return false;
    if (key == "rank" && IntegerOr(value, -1) >= 0) recording.rank = IntegerOr(value, -1);
    return true;
  });
}

}  // namespace benchlane::trace
