#include "lib/trace/nsight/export_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/trace/foreign.h"
#include "lib/trace/nsight/tables.h"

namespace benchlane::trace {
namespace {

constexpr absl::string_view kReportStart = "NVIDIA Tegra Profiler Report";

absl::Status NoRoom(const absl::Status& error) {
  return Invalid("it cannot be copied into TMPDIR, where it is read: ", error.message());
}

}  // namespace

bool NsightExport::Starts(absl::string_view head) {
  return absl::StartsWith(head, "SQLite format 3") || absl::StartsWith(head, kReportStart);
}

NsightExport::~NsightExport() {
  if (file_.valid()) unlink(path_.c_str());
}

absl::Status NsightExport::Add(absl::string_view bytes) {
  if (!file_.valid()) {
    if (absl::StartsWith(bytes, kReportStart)) return Invalid(kNsightReport);
    std::error_code error;
    path_ = fs::absolute(fs::temp_directory_path(error) / "benchlane-XXXXXX", error);
    file_ = Fd(mkostemp(path_.data(), O_CLOEXEC));
    if (!file_.valid()) return NoRoom(ErrnoError(path_));
  }
  const absl::Status written = WriteAll(file_.get(), bytes);
  return written.ok() ? written : NoRoom(written);
}

absl::Status NsightExport::Finish() {
  // SQLite would read the rest of a last page as zeros. The header has the page's size.
  const std::string header = ReadAt(file_.get(), 16, 2).value_or("") + "..";
  const int page = static_cast<uint8_t>(header[0]) << 8 | static_cast<uint8_t>(header[1]) << 16;
  if (page == 0 || FileSize(path_) % page != 0)
    return Invalid("the database is damaged or cut short; copy or export it again");
  ASSIGN_OR_RETURN(const auto db, ForeignDatabase::Open(path_));
  const auto has = [&](absl::string_view prefix) {
    return std::ranges::any_of(
        db->tables(), [&](const std::string& name) { return absl::StartsWith(name, prefix); });
  };
  if (has("rocpd_")) return Invalid(kRocprofFile);
  if (!has("CUPTI_ACTIVITY_") && !has("TARGET_INFO_"))
    return NotFound("not a trace: it is a database, and no export of Nsight Systems");
  if (!has("StringIds"))
    return Invalid(
        "it lacks the table StringIds, which holds all names; export it with all tables");
  recording_.marks_named_steps = true;
  return RecordNsightTables(*db, recording_);
}

}  // namespace benchlane::trace
