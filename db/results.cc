#include "db/results.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "db/attempts.h"
#include "db/doubts.h"
#include "db/facts.h"
#include "db/page.h"
#include "lib/metrics/contention.h"

namespace benchlane::db {
namespace {

// The request's filter as SQL, and the texts that its placeholders take.
struct ResultFilter {
  std::string sql;
  std::vector<std::string> texts;

  template <typename Values>
  void AddList(const Values& values) {
    const char* lead = " IN (?";
    for (const std::string& value : values) {
      sql += std::exchange(lead, ", ?");
      texts.push_back(value);
    }
    sql += ")";
  }
};

ResultFilter MakeResultFilter(const v1::ListResultsRequest& request) {
  ResultFilter filter;
  filter.sql = request.job_id() == 0 ? " AND ? = 0" : " AND p.job_id = ?";
  if (request.case_number() != 0)
    absl::StrAppend(&filter.sql, " AND c.number = ", request.case_number());
  if (!request.name().empty()) {
    filter.sql += " AND s.name = ?";
    filter.texts.push_back(request.name());
  }
  if (!request.metrics().empty()) {
    filter.sql += " AND s.metric";
    filter.AddList(request.metrics());
  }
  std::map<std::string, std::vector<std::string>> where;
  for (const v1::Param& param : request.where()) where[param.name()].push_back(param.value());
  for (const auto& [name, values] : where) {
    filter.sql += " AND s.id IN (SELECT series_id FROM series_params WHERE name = ? AND value";
    filter.texts.push_back(name);
    filter.AddList(values);
    filter.sql += ")";
  }
  return filter;
}

disk::Params StoredLabels(const metrics::Labels& labels) {
  disk::Params stored;
  metrics::AppendLabels(labels, *stored.mutable_params());
  return stored;
}

disk::Params LabelsOfResult(const v1::Result& result) {
  return StoredLabels(metrics::LabelsOf(result.labels()));
}

disk::Params SortedParams(const v1::Result& result) {
  disk::Params sorted;
  *sorted.mutable_params() = result.params();
  std::sort(sorted.mutable_params()->begin(), sorted.mutable_params()->end(),
            [](const v1::Param& a, const v1::Param& b) { return a.name() < b.name(); });
  return sorted;
}

// The latest job that measured it decides whether it is incidental.
int64_t SeriesOfMeasured(Connection& c, const v1::Result& result) {
  const int64_t id = FindOrStartSeries(c, result);
  c.Exec("UPDATE series SET incidental = ?1 WHERE id = ?2 AND incidental != ?1",
         result.incidental(), id);
  return id;
}

std::optional<int> SkippedOf(const v1::Result& result) {
  return result.has_skipped() ? std::optional(result.skipped()) : std::nullopt;
}

// The samples of one lane at a time, read in one pass, since a suite has thousands of results.
class LaneSamples {
 public:
  explicit LaneSamples(Connection& c) : c_(c) {}

  void AddTo(int64_t lane_id, v1::Result& result) {
    if (std::exchange(lane_id_, lane_id) != lane_id) Load();
    for (const v1::RunKind kind : {v1::RUN_KIND_MEASURE, v1::RUN_KIND_PROFILE}) {
      const auto found = samples_.find(
          Key(kind, result.variant(), result.metric(), LabelsOfResult(result).SerializeAsString()));
      if (found != samples_.end()) return result.mutable_samples()->CopyFrom(found->second);
    }
  }

 private:
  using Key = std::tuple<v1::RunKind, std::string, std::string, std::string>;

  // A run that failed has a share in a result only if reading it again found its metrics.
  void Load() {
    samples_.clear();
    Rows run = c_.Query(
        "SELECT a.id, r.kind, r.variant, r.id, r.repeat, a.doubts FROM attempts a "
        "JOIN runs r ON r.id = a.run_id WHERE a.lane_id = ? AND a.state != ? ORDER BY a.id",
        lane_id_, v1::STATE_LOST);
    while (run.Next()) {
      Rows row =
          c_.Query("SELECT name, labels, value, tick FROM metrics WHERE attempt_id = ?", run.Int());
      Key key{run.As<v1::RunKind>(), run.Text(), "", ""};
      v1::Result::Sample sample;
      sample.set_run_id(run.Int());
      sample.set_repeat(run.Int());
      sample.set_waited(metrics::ShareWaited(SplitDoubts(run.Text())));
      while (row.Next()) {
        std::get<2>(key) = row.Text();
        std::get<3>(key) = row.Text();
        sample.set_value(row.Real());
        sample.set_tick(row.Real());
        *samples_[key].Add() = sample;
      }
    }
  }

  Connection& c_;
  int64_t lane_id_ = 0;
  absl::flat_hash_map<Key, google::protobuf::RepeatedPtrField<v1::Result::Sample>> samples_;
};

v1::Result ReadResult(Rows& row) {
  v1::Result result;
  disk::Params params;
  result.set_job_id(row.Int());
  result.set_name(row.Text());
  result.set_case_number(row.Int());
  row.Into(params);
  result.mutable_params()->Swap(params.mutable_params());
  result.set_variant(row.Text());
  result.set_metric(row.Text());
  result.set_value(row.Real());
  result.set_n(row.Int());
  result.set_min(row.Real());
  result.set_max(row.Real());
  if (const double stddev = row.Real(); result.n() > 1) result.set_stddev(stddev);
  result.set_unit(row.Text());
  result.set_better(row.As<v1::Better>());
  result.set_finished_at_ms(row.Int());
  result.set_commit(row.Text());
  result.set_dirty(row.As<bool>());
  result.set_agent(row.Text());
  result.set_device_model(row.Text());
  result.set_devices(row.Int());
  for (v1::Doubt& doubt : SplitDoubts(row.Text())) metrics::AddDoubt(doubt, result);
  result.set_disturbed(row.As<bool>());
  if (std::string exclusion = row.Text(); !exclusion.empty()) {
    result.set_excluded(true);
    metrics::AddDoubt(metrics::MakeDoubt(v1::Doubt::KIND_EXCLUDED, std::move(exclusion)), result);
  }
  disk::Params labels;
  row.Into(labels);
  result.mutable_params()->MergeFrom(labels.params());
  result.mutable_labels()->Swap(labels.mutable_params());
  v1::PrintedUnit printed_unit;
  row.Into(printed_unit);
  if (printed_unit.use() != v1::PrintedUnit::USE_UNSPECIFIED) {
    *result.mutable_printed_unit() = std::move(printed_unit);
  }
  if (const std::optional<int64_t> skipped = row.OptionalInt()) {
    result.set_skipped(static_cast<int>(*skipped));
  }
  result.set_incidental(row.As<bool>());
  return result;
}

}  // namespace

void InsertMetrics(Connection& c, int64_t attempt_id,
                   const std::vector<metrics::MetricValue>& metrics) {
  int64_t position = c.Int("SELECT count(*) FROM metrics WHERE attempt_id = ?", attempt_id);
  for (const metrics::MetricValue& metric : metrics) {
    const disk::Params labels = StoredLabels(metric.labels);
    c.Exec("INSERT OR IGNORE INTO metrics VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           attempt_id, position++, metric.name, labels, metric.value, metric.unit, metric.better,
           metric.across, metric.tick, metric.across_percentile, metric.printed_unit,
           metric.skipped, JoinDoubts(metric.doubts));
    disk::Steps steps;
    steps.mutable_values()->Assign(metric.steps.begin(), metric.steps.end());
    c.Exec("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?)", attempt_id, metric.name, labels,
           steps);
  }
}

void ReplaceMetrics(Connection& c, int64_t attempt_id,
                    const std::vector<metrics::MetricValue>& metrics) {
  c.Exec("DELETE FROM metrics WHERE attempt_id = ?", attempt_id);
  c.Exec("DELETE FROM steps WHERE attempt_id = ?", attempt_id);
  InsertMetrics(c, attempt_id, metrics);
}

std::vector<metrics::MetricValue> MetricsOfAttempt(Connection& c, int64_t attempt_id) {
  std::vector<metrics::MetricValue> metrics;
  Rows row = c.Query(
      "SELECT name, value, unit, better, across, tick, labels, across_percentile, printed_unit, "
      "skipped, doubts FROM metrics WHERE attempt_id = ? ORDER BY position",
      attempt_id);
  while (row.Next()) {
    metrics.push_back({.name = row.Text(),
                       .value = row.Real(),
                       .unit = row.Text(),
                       .better = row.As<v1::Better>(),
                       .across = row.As<v1::Reduce>(),
                       .tick = row.Real()});
    disk::Params labels;
    row.Into(labels);
    metrics::MetricValue& metric = metrics.back();
    metric.labels = metrics::LabelsOf(labels.params());
    metric.across_percentile = row.Real();
    row.Into(metric.printed_unit);
    metric.skipped = row.OptionalInt();
    metric.doubts = SplitDoubts(row.Text());
  }
  return metrics;
}

std::optional<disk::Steps> GetSteps(Connection& c, int64_t run_id, const std::string& metric,
                                    const metrics::Labels& labels) {
  Rows rows = c.Query(
      "SELECT s.steps FROM runs r JOIN steps s ON s.attempt_id = r.attempt_id "
      "WHERE r.id = ? AND s.name = ? AND s.labels = ?",
      run_id, metric, StoredLabels(labels));
  if (!rows.Next()) return std::nullopt;
  disk::Steps steps;
  rows.Into(steps);
  return steps;
}

int64_t FindSeries(Connection& c, const v1::Result& result) {
  return c.Int(
      "SELECT id FROM series WHERE name = ? AND metric = ? AND params = ? AND variant = ? AND "
      "device_model = ? AND devices = ?",
      result.name(), result.metric(), SortedParams(result), result.variant(), result.device_model(),
      result.devices());
}

int64_t FindOrStartSeries(Connection& c, const v1::Result& result) {
  if (const int64_t id = FindSeries(c, result)) return id;
  const disk::Params sorted = SortedParams(result);
  const int64_t id = c.Insert(
      "INSERT INTO series (name, metric, params, variant, device_model, devices, incidental) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      result.name(), result.metric(), sorted, result.variant(), result.device_model(),
      result.devices(), result.incidental());
  for (const v1::Param& param : sorted.params()) {
    c.Exec("INSERT INTO series_params VALUES (?, ?, ?)", param.name(), param.value(), id);
  }
  return id;
}

void InsertResult(Connection& c, int64_t case_id, const v1::Result& result) {
  c.Exec(
      "INSERT INTO points VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "coalesce((SELECT exclusion FROM cases WHERE id = ?3), ''), ?, ?, ?)",
      SeriesOfMeasured(c, result), result.job_id(), case_id, result.value(), result.n(),
      result.min(), result.max(), result.stddev(), result.unit(), result.better(),
      result.finished_at_ms(), result.commit(), result.dirty(), result.agent(),
      JoinDoubts(result.doubts()), result.disturbed(), LabelsOfResult(result),
      result.printed_unit(), SkippedOf(result));
}

void ReplaceResults(Connection& c, int64_t case_id, const std::vector<v1::Result>& results) {
  std::map<int64_t, int64_t> point_of_series;
  for (Rows rows = c.Query("SELECT series_id, id FROM points WHERE case_id = ?", case_id);
       rows.Next();) {
    const int64_t series_id = rows.Int();
    point_of_series[series_id] = rows.Int();
  }
  for (const v1::Result& result : results) {
    const auto point = point_of_series.extract(SeriesOfMeasured(c, result));
    if (point.empty()) {
      InsertResult(c, case_id, result);
      continue;
    }
    c.Exec(
        "UPDATE points SET value = ?, n = ?, min = ?, max = ?, stddev = ?, unit = ?, "
        "better = ?, doubts = ?, disturbed = ?, printed_unit = ?, skipped = ? WHERE id = ?",
        result.value(), result.n(), result.min(), result.max(), result.stddev(), result.unit(),
        result.better(), JoinDoubts(result.doubts()), result.disturbed(), result.printed_unit(),
        SkippedOf(result), point.mapped());
  }
  for (const auto& [series_id, id] : point_of_series) c.Exec("DELETE FROM points WHERE id = ?", id);
}

namespace {

v1::ListResultsResponse PageOfResults(Connection& c, const v1::ListResultsRequest& request,
                                      LaneSamples& samples) {
  constexpr size_t kRows = 2000;
  const ResultFilter filter = MakeResultFilter(request);
  Rows rows = c.Query(
      absl::StrCat(
          "SELECT p.job_id, s.name, c.number, coalesce(c.params, s.params), s.variant, "
          "s.metric, p.value, p.n, p.min, p.max, p.stddev, p.unit, p.better, "
          "p.finished_at, p.git_commit, p.dirty, p.agent, s.device_model, s.devices, "
          "p.doubts, p.disturbed, p.exclusion, p.labels, p.printed_unit, p.skipped, s.incidental, "
          "p.id, c.id, c.lane_id "
          "FROM points p JOIN series s ON s.id = p.series_id "
          "LEFT JOIN cases c ON c.id = p.case_id WHERE p.id > ? AND p.finished_at >= ?",
          filter.sql, " ORDER BY p.id LIMIT ", kRows),
      request.after(), request.since_ms(), request.job_id());
  for (const std::string& text : filter.texts) rows.Bind(text);

  int64_t last = 0;
  std::vector<v1::Result> page = ReadPage(std::move(rows), [&](Rows& row) {
    v1::Result result = ReadResult(row);
    last = row.Int();
    const int64_t case_id = row.Int();
    if (request.with_facts() && case_id != 0) {
      *result.mutable_facts() = facts::ToMessage(FactsOfVariant(c, case_id, result.variant()));
    }
    if (request.with_samples()) samples.AddTo(row.Int(), result);
    return result;
  });
  v1::ListResultsResponse response;
  for (v1::Result& result : page) *response.add_results() = std::move(result);
  if (page.size() == kRows || response.ByteSizeLong() >= kPageBytes) response.set_next(last);
  return response;
}

}  // namespace

v1::ListResultsResponse ListResults(Connection& c, const v1::ListResultsRequest& request) {
  LaneSamples samples(c);
  return PageOfResults(c, request, samples);
}

std::vector<v1::Result> AllResults(Connection& c, v1::ListResultsRequest request) {
  LaneSamples samples(c);
  std::vector<v1::Result> results;
  do {
    v1::ListResultsResponse page = PageOfResults(c, request, samples);
    std::ranges::move(*page.mutable_results(), std::back_inserter(results));
    request.set_after(page.next());
  } while (request.after() != 0);
  return results;
}

}  // namespace benchlane::db
