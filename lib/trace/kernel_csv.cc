#include "lib/trace/kernel_csv.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/ascend.h"
#include "lib/trace/csv_row.h"
#include "lib/trace/profile.h"

namespace benchlane::trace {
namespace {

absl::Status NoHeader() {
  return NotFound(
      "not a trace: it is neither JSON nor a table whose first line names the columns Name, "
      "Start Time(us) and Duration(us), nor MindSpore's cpu_op_type_info");
}

absl::Status Resaved(absl::string_view what) {
  return Invalid(what, "; a spreadsheet does that on saving, so use the profiler's own file");
}

}  // namespace

absl::Status KernelCsv::Add(absl::string_view bytes) {
  lines_.Add(bytes);
  return status_;
}

absl::Status KernelCsv::Finish() {
  lines_.Finish();
  if (!status_.ok()) return status_;
  if (!columns_) return NoHeader();
  const int64_t rows = recording_.events - recording_.skipped;
  if (rows > 1 && round_starts_ == rows) {
    return Resaved(absl::StrCat("its start times, such as ", first_start_, ", have lost digits"));
  }
  if (rows > 1 && coarse_starts_ == rows) {
    recording_.warnings.push_back(
        absl::StrCat("its start times, such as ", first_start_,
                     ", are rounded, so gaps and overlaps are only as exact as they are"));
  }
  recording_.cut_short |= last_row_short_;
  recording_.platform = "ascend";
  recording_.launched = true;
  recording_.warnings.emplace_back(kNoCopiesWarning);
  return absl::OkStatus();
}

void KernelCsv::ReadLine(const metrics::Line& line) {
  if (status_.ok() && !line.continued) status_ = columns_ ? ReadRow(line) : ReadHeader(line.text);
}

absl::Status KernelCsv::ReadHeader(absl::string_view text) {
  const auto find = [&](absl::string_view name, absl::string_view other_name) {
    return FindColumn(fields_, name, other_name);
  };
  for (const char separator : metrics::kSeparators) {
    metrics::SplitRow(PlainHeader(text), separator, fields_);
    const auto name = find("name", "opname");
    const auto start = find("starttime(us)", "taskstarttime(us)");
    const auto duration = find("duration(us)", "taskduration(us)");
    if (!name || !start || !duration) continue;
    columns_ = {separator,
                fields_.size(),
                *name,
                *start,
                *duration,
                find("acceleratorcore", "tasktype"),
                find("stepid", "step"),
                find("deviceid", "device")};
    return absl::OkStatus();
  }
  return NoHeader();
}

absl::Status KernelCsv::ReadRow(const metrics::Line& line) {
  const Columns& columns = *columns_;
  const bool closed = metrics::SplitRow(line.text, columns.separator, fields_);
  if (std::ranges::all_of(fields_, &std::string::empty)) return absl::OkStatus();
  ++recording_.events;
  last_row_short_ = !closed || fields_.size() < columns.count;
  if (last_row_short_ || !std::all_of(fields_.begin() + columns.count, fields_.end(),
                                      [](const std::string& field) { return field.empty(); })) {
    ++recording_.skipped;
    return absl::OkStatus();
  }
  const std::string& start = fields_[columns.start];
  const std::string& duration = fields_[columns.duration];
  const auto refuse = [&](const std::string& time, const char* why) {
    return Resaved(absl::StrCat("line ", line.number, ": the time ", Quoted(time), why));
  };
  if (absl::StrContains(absl::AsciiStrToLower(start), "e+"))
    return refuse(start, " has lost digits");
  for (const std::string* time : {&start, &duration}) {
    if (absl::StrContains(*time, ',') || std::ranges::count(*time, '.') > 1) {
      return refuse(*time, " has a decimal comma or a mark for thousands");
    }
  }
  const std::optional<Span> span = ReadSpan(start, duration, recording_);
  if (!span) return absl::OkStatus();
  constexpr int64_t kEpochSizeNs = 1'000'000'000'000'000'000;
  if (span->start >= kEpochSizeNs && std::min(start.find('.'), start.size()) + 4 > start.size()) {
    if (coarse_starts_++ == 0) first_start_ = Shorten(start, 40);
    if (span->start % 10'000 == 0) ++round_starts_;
  }

  // Labels hold names as JSON writes them.
  const std::string name = absl::StrReplaceAll(fields_[columns.name], {{"\\", "\\\\"}});
  const absl::string_view core = columns.core ? absl::string_view(fields_[*columns.core]) : "";
  const bool collective = IsHcclName(name) || core == "HCCL" || core == "COMMUNICATION";
  Label label{.name = name, .work = collective ? Work::kCommunication : Work::kCompute};
  if (columns.device) label.lane = WholeNumber(fields_[*columns.device]).value_or(0);
  if (const auto step = columns.step ? WholeNumber(fields_[*columns.step]) : std::nullopt) {
    RecordStep(*step, recording_);
  }
  RecordAscendWork(label, *span, recording_);
  return absl::OkStatus();
}

}  // namespace benchlane::trace
