#include "client/print/result_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

const std::string* FindParam(const v1::Result& result, const std::string& name) {
  for (const v1::Param& param : result.params()) {
    if (param.name() == name) return &param.value();
  }
  return nullptr;
}

std::string DevicesOf(const v1::Result& result) {
  return FormatDevices(result.device_model(), result.devices());
}

// A metric's rows stand together, which is how people compare cases.
std::vector<const v1::Result*> ByMetric(const std::vector<v1::Result>& results) {
  std::map<std::pair<std::string, std::string>, size_t> first_seen;
  std::vector<const v1::Result*> order;
  for (const v1::Result& result : results) {
    first_seen.try_emplace({result.name(), result.metric()}, first_seen.size());
    order.push_back(&result);
  }
  std::ranges::stable_sort(order, {}, [&](const v1::Result* result) {
    return first_seen[{result->name(), result->metric()}];
  });
  return order;
}

}  // namespace

ResultLabels::ResultLabels(const std::vector<v1::Result>& results) {
  if (results.empty()) return;
  const v1::Result& first = results.front();
  std::vector<std::string> names;
  for (const v1::Result& result : results) {
    one_job_ &= result.job_id() == first.job_id();
    one_name_ &= result.name() == first.name();
    one_device_ &= DevicesOf(result) == DevicesOf(first);
    one_commit_ &= result.commit() == first.commit() && result.dirty() == first.dirty();
    for (const v1::Param& param : result.params()) {
      if (std::ranges::count(names, param.name()) == 0) names.push_back(param.name());
    }
  }
  Params constants;
  for (const std::string& name : names) {
    const std::string* value = FindParam(first, name);
    if (std::ranges::all_of(results, [&](const v1::Result& result) {
          const std::string* other = FindParam(result, name);
          return value != nullptr && other != nullptr && *other == *value;
        })) {
      v1::Param& constant = *constants.Add();
      constant.set_name(name);
      constant.set_value(*value);
    } else {
      varying_params_.push_back(name);
    }
  }
  leading_headers_ = {"job", "name"};
  if (one_name_) {
    leading_headers_.insert(leading_headers_.end(), varying_params_.begin(), varying_params_.end());
  } else {
    leading_headers_.emplace_back("params");
  }
  leading_headers_.insert(leading_headers_.end(), {"variant", "metric"});

  std::vector<std::string> parts;
  if (one_name_)
    parts.push_back(first.name() + (one_job_ ? absl::StrCat(", job ", first.job_id()) : ""));
  if (one_name_ && !constants.empty()) parts.push_back(FormatParams(constants));
  if (one_device_) parts.push_back("on " + DevicesOf(first));
  if (one_commit_ && !first.commit().empty()) {
    parts.push_back("commit " + FormatCommit(first.commit(), first.dirty()));
  }
  caption_ = absl::StrJoin(parts, "; ");
}

std::vector<std::string> ResultLabels::Leading(const v1::Result& result) const {
  std::vector<std::string> cells = {one_job_ ? "" : absl::StrCat(result.job_id()),
                                    one_name_ ? "" : result.name()};
  if (!one_name_) cells.push_back(FormatParams(result.params()));
  for (size_t i = 0; one_name_ && i < varying_params_.size(); ++i) {
    const std::string* value = FindParam(result, varying_params_[i]);
    cells.push_back(value == nullptr ? "" : value->empty() ? "\"\"" : *value);
  }
  cells.insert(cells.end(), {result.variant(), result.metric()});
  return cells;
}

std::vector<std::string> ResultLabels::TrailingHeaders() {
  return {"device", "commit", "finished"};
}

std::vector<std::string> ResultLabels::Trailing(const v1::Result& result) const {
  return {one_device_ ? "" : DevicesOf(result),
          one_commit_ ? "" : FormatCommit(result.commit(), result.dirty()),
          one_job_ ? "" : FormatTime(result.finished_at_ms())};
}

Json ResultKey(const v1::Result& result) {
  Json::object_t members;
  members.reserve(26);  // For those of ResultJson too, since growing copies them all.
  members.emplace_back("job", result.job_id());
  members.emplace_back("name", result.name());
  members.emplace_back("case", result.case_number());
  members.emplace_back("params", ParamsJson(result.params()));
  members.emplace_back("variant", result.variant());
  members.emplace_back("metric", result.metric());
  return members;
}

std::string FormatFigure(const v1::Result& result, double figure) {
  if (const v1::Doubt* mishap = metrics::MishapAmong(result.doubts()))
    return rpc::NameOf(mishap->kind());
  return FormatMeasured(figure, result.stddev());
}

std::string FormatSpread(const v1::Result& result) {
  if (!result.has_stddev() || std::isnan(result.stddev())) return "";
  const double percent = 100 * result.stddev() / std::abs(result.value());
  return percent < 1000 ? absl::StrFormat("±%.1f%%", percent) : "±" + FormatNumber(result.stddev());
}

// Member by member: an initializer list copies each several times, which a long listing shows.
Json ResultJson(const v1::Result& result) {
  Json record = ResultKey(result);
  Json::object_t& members = record.get_ref<Json::object_t&>();
  members.emplace_back("value", JsonNumber(result.value()));
  members.emplace_back("n", result.n());
  members.emplace_back("unit", result.unit());
  members.emplace_back("min", JsonNumber(result.min()));
  members.emplace_back("max", JsonNumber(result.max()));
  members.emplace_back("stddev", KnownNumber(result.has_stddev(), result.stddev()));
  members.emplace_back("better", result.better() == v1::BETTER_UNSPECIFIED
                                     ? Json()
                                     : Json(rpc::NameOf(result.better())));
  members.emplace_back("finished_at", TimeJson(result.finished_at_ms()));
  members.emplace_back("commit", TextJson(result.commit()));
  members.emplace_back("dirty", result.dirty());
  members.emplace_back("agent", result.agent());
  members.emplace_back("device_model", result.device_model());
  members.emplace_back("devices", result.devices());
  members.emplace_back("disturbed", result.disturbed());
  members.emplace_back("notes", TextsJson(result.notes()));
  members.emplace_back("excluded", result.excluded());
  members.emplace_back("skipped", result.has_skipped() ? Json(result.skipped()) : Json());
  members.emplace_back("labels", ParamsJson(result.labels()));
  members.emplace_back("doubts", DoubtsJson(result.doubts()));
  if (result.has_facts()) members.emplace_back("facts", FactsJson(result.facts()));
  return record;
}

std::string RenderResults(const std::vector<v1::Result>& results, Format format, size_t most_rows) {
  if (format == Format::kJson) {
    return RenderJsonArray(results.size(), [&](size_t i) { return ResultJson(results[i]); });
  }
  if (format == Format::kCsv) {
    // A row has its labels among its parameters, and its doubts as `notes`.
    const auto row_of = [](const v1::Result& result) {
      Json row = ResultJson(result);
      row.erase("labels");
      row.erase("doubts");
      return row;
    };
    Listing listing{.example = row_of({})};
    for (const v1::Result& result : results) listing.records.push_back(row_of(result));
    return Render(listing, format);
  }
  const ResultLabels labels(results);
  TextTable table{Joined({labels.leading_headers(),
                          {"value", "unit", "spread", "min", "max", "n", "skipped"},
                          ResultLabels::TrailingHeaders(),
                          {"notes"}})};
  Footnotes footnotes;
  for (const v1::Result* result : ByMetric(results)) {
    if (table.rows.size() == most_rows) break;
    const v1::Doubt* mishap = metrics::MishapAmong(result->doubts());
    const bool several = result->n() > 1 && mishap == nullptr;
    table.rows.push_back(
        Joined({labels.Leading(*result),
                {FormatFigure(*result, result->value()), mishap == nullptr ? result->unit() : "",
                 FormatSpread(*result), several ? FormatFigure(*result, result->min()) : "",
                 several ? FormatFigure(*result, result->max()) : "", absl::StrCat(result->n()),
                 result->has_skipped() ? absl::StrCat(result->skipped()) : ""},
                labels.Trailing(*result),
                {footnotes.Mark(result->doubts())}}));
  }
  return (labels.caption().empty() ? "" : RenderLine(labels.caption(), format)) +
         RenderTable(table, format) + footnotes.Render(format);
}

std::string Footnotes::Mark(const google::protobuf::RepeatedPtrField<v1::Doubt>& doubts) {
  std::string marks;
  for (const v1::Doubt& doubt : doubts) {
    const std::string& note = doubt.text();
    const size_t position = std::ranges::find(notes_, note) - notes_.begin();
    if (position == notes_.size()) notes_.push_back(note);
    absl::StrAppend(&marks, "(", position + 1, ")");
  }
  return marks;
}

std::string Footnotes::Render(Format format) const {
  std::string text;
  for (size_t i = 0; i < notes_.size(); ++i)
    text += RenderLine(absl::StrCat("(", i + 1, ") ", notes_[i]), format);
  return text;
}

std::vector<std::string> Joined(const std::vector<std::vector<std::string>>& parts) {
  std::vector<std::string> row;
  for (const std::vector<std::string>& part : parts)
    row.insert(row.end(), part.begin(), part.end());
  return row;
}

}  // namespace benchlane::client
