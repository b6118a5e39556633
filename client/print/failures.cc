#include "client/print/failures.h"

#include <set>

#include "client/link/console.h"

#include "client/print/labels.h"

namespace benchlane::client {

constexpr int kMostFailuresListed = 50;
constexpr size_t kMostLogsShown = 10;
constexpr size_t kLinesShown = 10;

absl::Status PrintFailures(const std::vector<v1::Case>& cases, bool with_logs, Format format) {
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  std::string text;
  std::set<int64_t> runs_shown;
  int failures = 0;
  for (const v1::Case& item : cases) {
    if (item.state() != v1::STATE_FAILED || ++failures > kMostFailuresListed) continue;
    const int64_t run = item.failed_run_id();
    text +=
        RenderLine(absl::StrCat("job ", item.job_id(), ", ", NameCase(item.number(), item.params()),
                                " failed: ", item.reason()),
                   style);
    const std::vector<std::string> lines = LastLines(item.log_tail(), kLinesShown);
    if (!with_logs || lines.empty() || runs_shown.size() == kMostLogsShown ||
        !runs_shown.insert(run).second) {
      continue;
    }
    // Four spaces make it a code block in Markdown.
    for (const std::string& line : lines) absl::StrAppend(&text, "    | ", Printable(line), "\n");
    absl::StrAppend(&text, "    (all of it: benchlane logs ", item.job_id(), " --run ", run, ")\n");
  }
  if (failures > kMostFailuresListed) {
    text += RenderLine(absl::StrCat(failures - kMostFailuresListed,
                                    " more failed; `benchlane status` lists them all"),
                       style);
  }
  return text.empty() ? absl::OkStatus() : PrintBeside(text, format);
}

absl::Status PrintBeside(const std::string& text, Format format) {
  return IsForPeople(format) ? Print("\n" + text) : WriteAll(STDERR_FILENO, text);
}

}  // namespace benchlane::client
