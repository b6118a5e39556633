#include "client/print/profile/diff_report.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "client/print/profile/records.h"
#include "lib/base/text.h"
#include "lib/trace/names.h"
#include "lib/trace/profile.h"

namespace benchlane::client {
namespace {

using Presence = trace::KernelChange::Presence;

std::vector<const v1::Profile*> FitProfiles(const ProfileSet& set, std::string& extent,
                                            DiffReport& report) {
  report.problems.insert(report.problems.end(), set.problems.begin(), set.problems.end());
  report.exit_code = std::max(report.exit_code, set.exit_code);
  std::vector<const v1::Profile*> fit;
  int64_t steps = 0;
  for (const ProfileEntry& entry : set.entries) {
    if (const std::optional<std::string> why = trace::WhyNotComparable(entry.profile())) {
      report.problems.push_back(absl::StrCat(entry.title, " is left out: ", *why));
      report.exit_code = std::max(report.exit_code, 1);
      continue;
    }
    fit.push_back(&entry.profile());
    steps += entry.profile().steps();
  }
  extent = Count(fit.size(), "trace") + (steps > 0 ? " (" + Count(steps, "step") + ")" : "");
  return fit;
}

std::string StatusOfChange(const trace::KernelChange& change) {
  if (change.presence == Presence::kNew) return "new";
  if (change.presence == Presence::kGone) return "gone";
  return change.added_ns() > 0 ? "slower" : change.added_ns() < 0 ? "faster" : "same";
}

std::vector<std::string> ChangeCells(double before_ns, double after_ns) {
  return {absl::StrFormat("%+.3f", (after_ns - before_ns) / 1e6),
          trace::FormatMilliseconds(before_ns), trace::FormatMilliseconds(after_ns)};
}

std::vector<std::string> KernelCells(const trace::KernelChange& change) {
  std::vector<std::string> cells = ChangeCells(change.before_ns, change.after_ns);
  const auto calls = [](double count) {
    return absl::StrFormat("%.6g", std::round(count * 100) / 100);
  };
  const std::string before = calls(change.before_count), after = calls(change.after_count);
  cells.push_back(before == after ? after : before + " to " + after);
  cells.push_back(change.presence == Presence::kBoth ? "" : StatusOfChange(change));
  cells.push_back(trace::ReadableName(change.name));
  return cells;
}

// A line that counts the new or the gone, and one for each of the first `most`. Empty if none are.
std::string PresenceLines(const trace::Diff& diff, Presence presence, int most, Format format) {
  std::string names;
  int64_t count = 0;
  double ns = 0;
  for (const trace::KernelChange& change : diff.kernels) {
    if (change.presence != presence) continue;
    ns += change.added_ns();
    if (++count <= most) names += RenderLine("  " + trace::ReadableName(change.name), format);
  }
  if (count == 0) return "";
  if (count > most) names += RenderLine(absl::StrCat("  and ", count - most, " more"), format);
  const char* word = presence == Presence::kNew ? "new" : "gone";
  return "\n" + RenderLine(absl::StrFormat("%d %s, %+.3f ms:", count, word, ns / 1e6), format) +
         names;
}

// A mean, as an integer where it is one.
Json MeanJson(double value) {
  const bool whole = value == std::round(value) && std::abs(value) < 1e15;
  return whole ? Json(static_cast<int64_t>(value)) : Json(value);
}

Json ChangeRecord(const DiffReport& report, const trace::KernelChange& change) {
  Json record = report.key;
  record.update(Json{{"name", change.name},
                     {"short_name", trace::ReadableName(change.name)},
                     {"kind", NameOfKind(change.kind)},
                     {"status", StatusOfChange(change)},
                     {"per", report.diff && report.diff->per_step ? "step" : "trace"},
                     {"delta_ns", MeanJson(change.added_ns())},
                     {"before_ns", MeanJson(change.before_ns)},
                     {"after_ns", MeanJson(change.after_ns)},
                     {"before_count", MeanJson(change.before_count)},
                     {"after_count", MeanJson(change.after_count)}});
  return record;
}

}  // namespace

DiffReport MakeDiffReport(std::string title, Json key, const ProfileSet& before,
                          const ProfileSet& after) {
  DiffReport report{.title = std::move(title), .key = std::move(key)};
  const auto first = FitProfiles(before, report.before_extent, report);
  const auto second = FitProfiles(after, report.after_extent, report);
  absl::StatusOr<trace::Diff> diff = absl::NotFoundError("a side has no trace to compare");
  if (!first.empty() && !second.empty()) diff = trace::DiffProfiles(first, second);
  if (diff.ok()) {
    if (first.size() == 1 || second.size() == 1) {
      diff->cautions.emplace_back("a side has only one trace, so a change may be noise");
    }
    report.diff = *std::move(diff);
  } else {
    report.problems.push_back(
        absl::StrCat("no diff of ", report.title, ": ", diff.status().message()));
    report.exit_code = std::max(report.exit_code, absl::IsNotFound(diff.status()) ? 1 : 2);
  }
  return report;
}

std::string DescribeDiffScale(const DiffReport& report) {
  if (!report.diff) return "";
  return absl::StrCat("ms per ", report.diff->per_step ? "step" : "trace",
                      report.diff->of_operators ? "" : " and device", ", from ",
                      report.before_extent, " before and ", report.after_extent, " after");
}

std::string RenderDiffTables(const DiffReport& report, int top, bool brief, Format format) {
  if (!report.diff) return "";
  const trace::Diff& diff = *report.diff;
  std::string text = RenderLine("profile of " + report.title, format);
  text += RenderLine(DescribeDiffScale(report), format);
  TextTable table{
      {"change", "before", "after", "calls", "status", diff.of_operators ? "operator" : "kernel"}};
  for (const trace::FigureChange& figure : diff.figures) {
    std::vector<std::string>& row =
        table.rows.emplace_back(ChangeCells(figure.before_ns, figure.after_ns));
    row.insert(row.end(), {"", "", "(" + figure.name + ")"});
    if (figure.before_ns == 0 && figure.after_ns == 0) table.rows.pop_back();
  }
  int listed = 0;
  for (const trace::KernelChange& change : diff.kernels) {
    if (StatusOfChange(change) != "same" && ++listed <= top)
      table.rows.push_back(KernelCells(change));
  }
  text += RenderTable(table, format);
  if (listed == 0) text += RenderLine("every name takes the same time on both sides", format);
  for (const std::string& caution : diff.cautions) text += RenderLine("note: " + caution, format);
  if (brief) return text;
  for (const Presence presence : {Presence::kNew, Presence::kGone}) {
    text += PresenceLines(diff, presence, top, format);
  }
  return text;
}

std::string RenderDiffRecords(const std::vector<DiffReport>& reports, std::optional<int> top,
                              Format format) {
  Listing listing{.example = ChangeRecord({}, {})};
  for (const DiffReport& report : reports) {
    if (!report.diff) continue;
    const std::vector<trace::KernelChange>& changes = report.diff->kernels;
    for (size_t i = 0; i < changes.size() && (!top || std::cmp_less(i, *top)); ++i) {
      listing.records.push_back(ChangeRecord(report, changes[i]));
    }
  }
  return Render(listing, format);
}

}  // namespace benchlane::client
