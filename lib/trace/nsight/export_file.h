#pragma once

#include "lib/base/file.h"
#include "lib/trace/formats.h"

namespace benchlane::trace {

// Reads the SQLite export of Nsight Systems. SQLite needs a file, so the bytes go into one in
// TMPDIR, which lasts as long as this does.
class NsightExport : public TraceReader {
 public:
  // Any SQLite database, and the report that an export is made from.
  static bool Starts(absl::string_view head);

  explicit NsightExport(Recording& recording) : recording_(recording) {}
  NsightExport(const NsightExport&) = delete;
  ~NsightExport() override;

  absl::Status Add(absl::string_view bytes) override;
  absl::Status Finish() override;

 private:
  Recording& recording_;
  std::string path_;
  Fd file_;
};

}  // namespace benchlane::trace
