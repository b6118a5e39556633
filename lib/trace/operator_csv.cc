#include "lib/trace/operator_csv.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/csv_row.h"
#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {

std::optional<OperatorCsv::Columns> OperatorCsv::ReadHeader(absl::string_view line) {
  std::vector<std::string> header;
  for (const char separator : metrics::kSeparators) {
    metrics::SplitRow(PlainHeader(line), separator, header);
    const auto type = FindColumn(header, "optype");
    const auto calls = FindColumn(header, "typeoccurrences");
    const auto total = FindColumn(header, "totalcomputetime");
    const auto share = FindColumn(header, "percent");
    // Only the mean's column says that the times are milliseconds.
    if (type && calls && total && share && FindColumn(header, "avgtime(ms)")) {
      return Columns{separator, header.size(), *type, *calls, *total, *share};
    }
  }
  return std::nullopt;
}

bool OperatorCsv::Starts(absl::string_view head) {
  return ReadHeader(head.substr(0, head.find_first_of("\r\n"))).has_value();
}

absl::Status OperatorCsv::Add(absl::string_view bytes) {
  lines_.Add(bytes);
  return status_;
}

absl::Status OperatorCsv::Finish() {
  lines_.Finish();
  // Each share has six digits.
  recording_.cut_short |= recording_.events > 0 && shares_ < 0.9999;
  if (status_.ok() && shares_ > 1.0001) {
    return Invalid("its shares of the time add up to ", shares_,
                   ", not 1; use the profiler's own file");
  }
  return status_;
}

void OperatorCsv::ReadLine(const metrics::Line& line) {
  if (!status_.ok() || line.continued) return;
  if (columns_) {
    status_ = ReadRow(line);
  } else {
    columns_ = ReadHeader(line.text);
  }
}

absl::Status OperatorCsv::ReadRow(const metrics::Line& line) {
  const Columns& columns = *columns_;
  metrics::SplitRow(line.text, columns.separator, fields_);
  if (std::ranges::all_of(fields_, &std::string::empty)) return absl::OkStatus();
  if (fields_.size() != columns.count) {
    return Invalid("line ", line.number, " has ", Count(fields_.size(), "field"), ", not ",
                   columns.count, "; use the profiler's own file");
  }
  constexpr double kLargest = 1e12;
  double calls = 0, ms = 0, share = 0;
  for (const auto& [column, number] :
       {std::pair(columns.calls, &calls), {columns.total, &ms}, {columns.share, &share}}) {
    if (absl::SimpleAtod(fields_[column], number) && *number >= 0 && *number < kLargest) continue;
    return Invalid(
        "line ", line.number, ": ", Quoted(fields_[column]),
        " is not a count or a time as MindSpore writes one; use the profiler's own file");
  }
  ++recording_.events;
  shares_ += share;
  // Labels hold names as JSON writes them.
  const std::string name = absl::StrReplaceAll(fields_[columns.type], {{"\\", "\\\\"}});
  Labels& labels = recording_.operators->labels;
  const uint32_t label = labels.Intern({.name = name, .work = Work::kOperator});
  recording_.operator_totals.resize(labels.size());
  LabelTime& time = recording_.operator_totals[label];
  time.label = &labels[label];
  time.total_ns = AddLengths(time.total_ns, std::llround(ms * 1e6));
  time.count = AddLengths(time.count, std::llround(calls));
  return absl::OkStatus();
}

}  // namespace benchlane::trace
