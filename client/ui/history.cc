#include <cmath>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "benchlane/v1/history.grpc.pb.h"
#include "client/print/history/change_view.h"
#include "client/print/history/fetch.h"
#include "client/print/history/selection.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/ui/api.h"

namespace benchlane::client::ui {
namespace {

using HistoryApi = v1::HistoryService::Stub;

// More than these are drawn as sparklines.
constexpr int64_t kMostSeriesCharted = 9;
constexpr int64_t kSeriesAPage = 50;
constexpr int64_t kMostChangesAPage = 50;
// The latest of a series that is shown among others, and of one that is shown alone.
constexpr int kPointsAmongOthers = 365;
constexpr int kPointsAlone = 3000;
constexpr int kPointsOfSparkline = 60;

Json ChangeRecord(const v1::Change& change) {
  Json record = ChangeJson(change, /*from_file=*/false);
  record.update(Json{{"series", change.series().id()},
                     {"device", DevicesOfSeries(change.series())},
                     {"size", SizeOfChange(change)},
                     {"notes", NotesOnChange(change)}});
  return record;
}

Json SeriesRecord(const v1::Series& series, const std::vector<v1::Change>& changes) {
  Json record = SeriesKeyJson(series);
  record.update(Json{{"series", series.id()},
                     {"device", DevicesOfSeries(series)},
                     {"muted", series.muted()},
                     {"changes", Json::array()}});
  Json& points = record["points"] = Json::array();
  for (const v1::Point& point : series.points()) {
    Json& own = points.emplace_back(PointJson(point));
    if (!point.unit().empty()) own["unit"] = point.unit();
  }
  for (const v1::Change& change : changes) {
    if (change.series().id() == series.id()) record["changes"].push_back(ChangeRecord(change));
  }
  return record;
}

// What a series can be filtered by, under the names that the address has for it.
std::map<std::string, std::string> FacetsOf(const v1::Series& series) {
  std::map<std::string, std::string> facets = {{"metric", series.metric()},
                                               {"variant", series.variant()},
                                               {"device", DevicesOfSeries(series)}};
  for (const v1::Param& param : series.params()) facets["p." + param.name()] = param.value();
  return facets;
}

// Keeps the series that the address selects, and gives every facet's values.
Json FilterSeries(const Query& query, std::vector<v1::Series>& keys) {
  std::map<std::string, std::set<std::string>> values;
  for (const v1::Series& key : keys) {
    for (const auto& [name, value] : FacetsOf(key)) values[name].insert(value);
  }
  std::erase_if(keys, [&](const v1::Series& key) {
    if (query.Has("series")) return query.Text("series") != absl::StrCat(key.id());
    if (key.incidental() && !query.Has("metric")) return true;
    const std::map<std::string, std::string> own = FacetsOf(key);
    return std::ranges::any_of(values, [&](const auto& facet) {
      const std::string& name = facet.first;
      return query.Has(name) && (!own.contains(name) || own.at(name) != query.Text(name));
    });
  });
  return values;
}

// Of each series that has one, its largest open regression.
using Regressions = std::map<int64_t, v1::Change>;

double ExtentOf(const v1::Change& change) {
  return change.ratio() > 0 ? std::abs(std::log(change.ratio())) : INFINITY;
}

// Of every name, if `name` is empty.
absl::StatusOr<Regressions> FetchRegressions(Session& session, const std::string& name,
                                             bool with_dirty) {
  v1::ListChangesRequest request;
  request.set_name(name);
  request.set_with_dirty(with_dirty);
  request.set_open_regressions(true);
  ASSIGN_OR_RETURN(const std::vector<v1::Change> changes, FetchChanges(session, request));
  Regressions largest;
  for (const v1::Change& change : changes) {
    v1::Change& known = largest.try_emplace(change.series().id(), change).first->second;
    if (ExtentOf(change) > ExtentOf(known)) known = change;
  }
  return largest;
}

// The most regressed first. Then by metric, in the order in which those first came, and then by
// parameters, with 8 before 16.
void SortSeries(const Regressions& regressions, std::vector<v1::Series>& keys) {
  std::map<std::string, size_t> ranks;
  std::map<int64_t, std::vector<std::pair<double, std::string>>> places;
  for (const v1::Series& key : keys) {
    auto& place = places[key.id()];
    place.emplace_back(regressions.contains(key.id()) ? -ExtentOf(regressions.at(key.id())) : 1,
                       "");
    place.emplace_back(ranks.try_emplace(key.metric(), ranks.size()).first->second, "");
    for (const v1::Param& param : key.params()) {
      double number = 0;
      const bool numeric = absl::SimpleAtod(param.value(), &number) && !std::isnan(number);
      place.emplace_back(numeric ? number : INFINITY, param.value());
    }
  }
  std::ranges::stable_sort(keys, [&](const v1::Series& a, const v1::Series& b) {
    return places[a.id()] < places[b.id()];
  });
}

}  // namespace

absl::StatusOr<Json> NamesData(Session& session, const Query&) {
  ASSIGN_OR_RETURN(const Regressions regressions, FetchRegressions(session, "", false));
  std::map<std::string, int> regressed;
  for (const auto& [id, change] : regressions) ++regressed[change.series().name()];
  Json names = Json::array();
  RETURN_IF_ERROR(session.ForEachPage(
      &HistoryApi::ListNames, v1::ListNamesRequest(), [&](const v1::ListNamesResponse& page) {
        for (const v1::ListNamesResponse::Entry& entry : page.names()) {
          names.push_back({{"name", entry.name()},
                           {"job", entry.last_job_id()},
                           {"regressed", regressed[entry.name()]},
                           {"created_at", TimeJson(entry.last_job_at_ms())}});
        }
      }));
  return names;
}

absl::StatusOr<Json> HistoryData(Session& session, const Query& query) {
  v1::ListSeriesKeysRequest of_name;
  of_name.set_name(query.Text("name"));
  of_name.set_with_dirty(query.Has("dirty"));
  if (of_name.name().empty()) return Invalid("the address lacks a job's name");
  std::vector<v1::Series> keys;
  RETURN_IF_ERROR(
      session.ForEachPage(&HistoryApi::ListSeriesKeys, of_name, [&](v1::ListSeriesResponse& page) {
        std::ranges::move(*page.mutable_series(), std::back_inserter(keys));
      }));
  if (keys.empty()) RETURN_IF_ERROR(CheckNameIsKnown(session, of_name.name()));
  Json answer = {{"facets", FilterSeries(query, keys)}, {"series", Json::array()}};
  ASSIGN_OR_RETURN(const Regressions regressions,
                   FetchRegressions(session, of_name.name(), of_name.with_dirty()));
  SortSeries(regressions, keys);
  // The list of names shows each one's first.
  const bool lead = query.Has("lead"), brief = lead || keys.size() > kMostSeriesCharted;
  answer["brief"] = brief;
  ASSIGN_OR_RETURN(const auto page, PageOf(keys, lead ? 1 : kSeriesAPage, query, answer));
  if (page.empty()) return answer;

  const Selection selection{.name = of_name.name(), .since = query.Text("since")};
  ASSIGN_OR_RETURN(auto points, RequestFor<v1::ListSeriesRequest>(selection));
  ASSIGN_OR_RETURN(auto steps, RequestFor<v1::ListChangesRequest>(selection));
  for (const v1::Series& key : page) points.add_series_ids(key.id());
  points.set_last(brief              ? kPointsOfSparkline
                  : page.size() == 1 ? kPointsAlone
                                     : kPointsAmongOthers);
  points.set_with_dirty(of_name.with_dirty());
  *steps.mutable_series_ids() = points.series_ids();
  steps.set_with_dirty(of_name.with_dirty());
  ASSIGN_OR_RETURN(const std::vector<v1::Series> all, FetchSeries(session, points));
  ASSIGN_OR_RETURN(const std::vector<v1::Change> changes, FetchChanges(session, steps));
  answer["most_points"] = points.last();
  for (const v1::Series& key : page) {
    const auto found = std::ranges::find(all, key.id(), &v1::Series::id);
    Json& record =
        answer["series"].emplace_back(SeriesRecord(found == all.end() ? key : *found, changes));
    if (regressions.contains(key.id()))
      record["regression"] = ChangeRecord(regressions.at(key.id()));
  }
  return answer;
}

// Newest first: the open regressions or, with `all`, every change.
absl::StatusOr<Json> ChangesData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const int64_t size, query.Number("size", kMostChangesAPage, kMostChangesAPage));
  v1::ListChangesRequest request;
  request.set_open_regressions(!query.Has("all"));
  ASSIGN_OR_RETURN(std::vector<v1::Change> changes, FetchChanges(session, request));
  std::ranges::stable_sort(changes, std::greater(), [](const v1::Change& change) {
    return change.after().finished_at_ms();
  });
  Json answer = {{"changes", Json::array()}};
  ASSIGN_OR_RETURN(const auto page, PageOf(changes, std::max<int64_t>(size, 1), query, answer));
  for (const v1::Change& change : page) answer["changes"].push_back(ChangeRecord(change));
  return answer;
}

}  // namespace benchlane::client::ui
