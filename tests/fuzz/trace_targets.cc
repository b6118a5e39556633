// What profilers write.

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/diff.h"
#include "lib/trace/names.h"
#include "lib/trace/profile.h"
#include "lib/trace/read.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

absl::StatusOr<v1::Profile> ReadTraceBy(absl::string_view bytes, size_t piece) {
  return trace::ReadTrace([&](const ByteSink& sink) {
    for (size_t at = 0; at < bytes.size(); at += piece)
      RETURN_IF_ERROR(sink(bytes.substr(at, piece)));
    return absl::OkStatus();
  });
}

void CheckTimeline(const v1::Timeline& timeline) {
  CHECK(timeline.idle_ns() >= 0 && timeline.overlap_ns() >= 0);
  CHECK(timeline.exposed_communication_ns() >= 0 && timeline.exposed_memory_ns() >= 0);
  CHECK(timeline.exposed_memory_ns() <= timeline.memory_ns());
  CHECK(timeline.compute_ns() + timeline.exposed_communication_ns() + timeline.exposed_memory_ns() +
            timeline.idle_ns() ==
        timeline.total_ns());
  CHECK(timeline.occupancy_pct() >= 0 && timeline.occupancy_pct() < 100.001);
  for (const v1::KernelTime& kernel : timeline.kernels()) {
    CHECK(kernel.count() > 0 && IsUtf8(trace::ReadableName(kernel.name())));
  }
}

void CheckTrace(const std::string& bytes) {
  const absl::StatusOr<v1::Profile> whole = ReadTraceBy(bytes, kChunkBytes);
  const absl::StatusOr<v1::Profile> pieces = ReadTraceBy(bytes, 1 + bytes.size() % 13);
  CHECK(whole.ok() == pieces.ok());
  if (!whole.ok()) return CHECK(IsUtf8(whole.status().message()));
  CHECK(whole->SerializeAsString() == pieces->SerializeAsString());
  CHECK(v1::Profile().ParseFromString(whole->SerializeAsString()));
  CHECK(whole->has_all() == (whole->kind() == v1::Profile::KIND_DEVICE));
  CheckTimeline(whole->all());
  for (const v1::Timeline& timeline : whole->devices()) CheckTimeline(timeline);
  if (trace::WhyNotComparable(*whole)) return;
  const absl::StatusOr<trace::Diff> diff = trace::DiffProfiles({&*whole}, {&*whole});
  CHECK(diff.ok());
  for (const trace::KernelChange& change : diff->kernels) CHECK(change.added_ns() == 0);
}

}  // namespace

void FuzzTrace(absl::string_view input) {
  CheckTrace(std::string(input));
  // A file's first 4 KiB are always read in one piece.
  CheckTrace(absl::StrCat(std::string(4096, ' '), input));
}

void FuzzKernelCsv(absl::string_view input) {
  CheckTrace(absl::StrCat("Device_id,Step Id,Name,Accelerator Core,Start Time(us),Duration(us)",
                          std::string(4096, '\n'), input));
}

}  // namespace benchlane::fuzz
