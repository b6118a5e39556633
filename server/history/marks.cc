#include "server/history/marks.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "db/facts.h"
#include "db/meanings.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/names.h"
#include "lib/metrics/step_units.h"

namespace benchlane::server {
namespace {

// The facts that a mark calls by a shorter name. Their marks come first, in this order.
constexpr std::pair<const char*, const char*> kMarkWords[] = {{"host.agent", "host"},
                                                              {"device.driver", "driver"},
                                                              {"host.cpu", "CPU"},
                                                              {"host.kernel", "kernel"}};

// A PrintedUnit in its stored form, which only PrintedUnitMark reads.
constexpr char kPrintedUnit[] = "printed_unit";

std::optional<std::string> PrintedUnitMark(const facts::Facts& before, const facts::Facts& after) {
  v1::PrintedUnit was, is;
  if (!before.contains(kPrintedUnit) || !was.ParseFromString(before.at(kPrintedUnit)) ||
      !after.contains(kPrintedUnit) || !is.ParseFromString(after.at(kPrintedUnit))) {
    return std::nullopt;
  }
  const auto clash = metrics::ClashOfUnits({before.at("unit"), was}, {after.at("unit"), is});
  if (!clash) return std::nullopt;
  return absl::StrCat("unit changed: was ", clash->first, "; is ", clash->second);
}

// Leaves the metric's own rule and that of the metric that it subtracts.
void KeepWhatBearsOn(const std::string& metric, v1::CaseSpec& spec) {
  const v1::MetricRule* own = metrics::RuleOf(spec.metrics(), metric);
  const std::string name = own == nullptr ? metric : own->name();
  const std::string minus = own == nullptr ? "" : own->minus();
  for (v1::MetricRule& rule : std::exchange(*spec.mutable_metrics(), {})) {
    if (rule.name() != name && rule.name() != minus) continue;
    rule.clear_better();
    rule.clear_unit();
    spec.add_metrics()->Swap(&rule);
  }
  if (metrics::IsSideMetric(metric)) spec.clear_formats();
  if (metrics::IsProfileMetric(metric)) return;
  spec.clear_profile_repeat();
  spec.clear_communication_kernels();
  spec.clear_profile_step();
  for (v1::VariantSpec& variant : *spec.mutable_variants()) variant.clear_profile();
}

}  // namespace

facts::Facts FactsOfPoint(db::Connection& db, const v1::Series& series,
                          const db::StoredPoint& stored) {
  facts::Facts own = {{"imported", "true"}, {"host.agent", stored.point.agent()}};
  if (stored.case_id != 0) {
    facts::Sources sources =
        db::FactSourcesOfRun(db, db::LastRunOfVariant(db, stored.case_id, series.variant()));
    KeepWhatBearsOn(series.metric(), sources.spec);
    sources.source.Clear();
    own = facts::FactsOf(sources);
    own.erase(
        "host.name");  // A container has a new one each time, and the agent's name tells a move.
  }
  own["unit"] = stored.unit;
  own[kPrintedUnit] = stored.printed_unit.SerializeAsString();
  own["meaning"] = db::MeaningOfMetric(db, series.metric(), stored.case_id);
  return own;
}

std::vector<std::string> MarksBetween(const facts::Facts& before, const facts::Facts& after) {
  std::vector<std::string> marks;
  const bool measured = !before.contains("imported") && !after.contains("imported");
  if (before.contains("imported") != after.contains("imported")) {
    marks.emplace_back(after.contains("imported") ? "measured to imported"
                                                  : "imported to measured");
  }
  if (std::optional<std::string> mark = PrintedUnitMark(before, after)) marks.push_back(*mark);
  std::multimap<ptrdiff_t, std::string> values;
  std::set<std::string> keys;
  const std::vector<v1::FactChange> changes = facts::Diff(before, after);
  for (const v1::FactChange& change : changes) {
    if (facts::IsSoftware(change.name()) || change.name() == kPrintedUnit) continue;
    if (absl::string_view key = change.name(); absl::ConsumePrefix(&key, "spec.")) {
      if (measured) keys.emplace(key.substr(0, key.find('.')));
    } else if (!change.before().empty() && !change.after().empty()) {
      if (change.name() == "meaning") {
        marks.push_back(
            absl::StrCat("meaning changed: was ", change.before(), ", is ", change.after()));
        continue;
      }
      const auto* word =
          std::ranges::find(kMarkWords, change.name(), [](const auto& each) { return each.first; });
      values.emplace(word - kMarkWords,
                     absl::StrCat(word == std::end(kMarkWords) ? change.name() : word->second, " ",
                                  change.before(), " to ", change.after()));
    }
  }
  for (const auto& [place, mark] : values) marks.push_back(mark);
  for (std::string& mark : facts::DescribeSoftware(changes)) marks.push_back(std::move(mark));
  if (!keys.empty()) marks.push_back("spec changed: " + absl::StrJoin(keys, ", "));
  return marks;
}

void AddMarks(const facts::Facts& before, const facts::Facts& after, v1::Point& point) {
  for (std::string& mark : MarksBetween(before, after)) point.add_marks(std::move(mark));
}

}  // namespace benchlane::server
