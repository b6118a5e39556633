#include "client/print/samples.h"

#include "absl/strings/strip.h"
#include "client/link/answers.h"
#include "client/print/model_json.h"
#include "client/print/result_table.h"

namespace benchlane::client {
namespace {

using Sample = v1::Result::Sample;

Json SampleKey(const v1::Result& result, const Sample& sample) {
  Json record = ResultKey(result);
  record["run"] = sample.run_id();
  record["repeat"] = sample.repeat();
  return record;
}

Json SampleJson(const v1::Result& result, const Sample& sample) {
  Json record = SampleKey(result, sample);
  record["value"] = JsonNumber(sample.value());
  record["unit"] = result.unit();
  record["finished_at"] = TimeJson(result.finished_at_ms());
  record["commit"] = TextJson(result.commit());
  record["dirty"] = result.dirty();
  return record;
}

// A table of the two columns `own` after those that name a sample.
TextTable SampleTable(const ResultLabels& labels, const std::vector<std::string>& own) {
  return {
      Joined({labels.leading_headers(), {"run", "repeat"}, own, ResultLabels::TrailingHeaders()})};
}

std::vector<std::string> SampleRow(const ResultLabels& labels, const v1::Result& result,
                                   const Sample& sample, const std::vector<std::string>& own) {
  return Joined({labels.Leading(result),
                 {absl::StrCat(sample.run_id()), absl::StrCat(sample.repeat())},
                 own,
                 labels.Trailing(result)});
}

std::string CaptionOfSamples(const ResultLabels& labels, Format format) {
  return labels.caption().empty() ? "" : RenderLine(labels.caption(), format);
}

// The text of steps, a row at a time. All that the rows of one sample share is rendered once.
class StepRows {
 public:
  StepRows(const std::vector<v1::Result>& results, Format format)
      : format_(format),
        labels_(results),
        csv_(CsvOutline(results)),
        table_(TableOutline(results), format) {}

  std::string Header() const {
    if (IsForPeople(format_)) return CaptionOfSamples(labels_, format_) + table_.Header();
    if (format_ == Format::kJson) return "[";
    return absl::StrCat(absl::StripSuffix(csv_.Header(), "\n"), ",step,value\n");
  }

  void Begin(const v1::Result& result, const Sample& sample) {
    if (IsForPeople(format_)) {
      cells_ = SampleRow(labels_, result, sample, {"", ""});
    } else if (format_ == Format::kJson) {
      const std::string alone = RenderJson(Json::array({SampleKey(result, sample)}));
      shared_ = std::string(absl::StripSuffix(alone, "\n  }\n]\n").substr(1));
    } else {
      shared_ = std::string(absl::StripSuffix(csv_.Row(SampleKey(result, sample)), "\n"));
    }
  }

  void Add(int64_t step, double value, std::string& out) {
    if (IsForPeople(format_)) {
      const size_t place = labels_.leading_headers().size() + 2;
      cells_[place] = absl::StrCat(step);
      cells_[place + 1] = FormatNumber(value);
      out += table_.Row(cells_);
    } else if (format_ == Format::kJson) {
      absl::StrAppend(&out, any_ ? "," : "", shared_, ",\n    \"step\": ", step,
                      ",\n    \"value\": ", JsonNumber(value).dump(), "\n  }");
    } else {
      absl::StrAppend(&out, shared_, ",", step, ",", CsvField(JsonNumber(value)), "\n");
    }
    any_ = true;
  }

  std::string Footer() const { return format_ != Format::kJson ? "" : any_ ? "\n]\n" : "]\n"; }

 private:
  static Listing CsvOutline(const std::vector<v1::Result>& results) {
    Listing outline{.example = SampleKey({}, {})};
    for (const v1::Result& result : results) {
      if (!result.samples().empty()) outline.records.push_back(SampleKey(result, {}));
    }
    return outline;
  }

  // The steps are not known yet, so their columns get room for the usual.
  TextTable TableOutline(const std::vector<v1::Result>& results) const {
    TextTable outline = SampleTable(labels_, {"step", "value"});
    for (const v1::Result& result : results) {
      if (result.samples().empty()) continue;
      outline.rows.push_back(
          SampleRow(labels_, result, *result.samples().rbegin(), {"999999", "999999.999"}));
    }
    return outline;
  }

  const Format format_;
  const ResultLabels labels_;
  const CsvLayout csv_;
  const TableLayout table_;
  std::vector<std::string> cells_;
  std::string shared_;
  bool any_ = false;
};

std::vector<v1::ListStepsRequest> AskForSteps(const std::vector<v1::Result>& results) {
  std::vector<v1::ListStepsRequest> requests;
  for (const v1::Result& result : results) {
    for (const Sample& sample : result.samples()) {
      v1::ListStepsRequest& request = requests.emplace_back();
      request.set_run_id(sample.run_id());
      request.set_metric(result.metric());
      *request.mutable_labels() = result.labels();
    }
  }
  return requests;
}

}  // namespace

std::string RenderSamples(const std::vector<v1::Result>& results, Format format) {
  const ResultLabels labels(results);
  Listing listing{.example = SampleJson({}, {}), .table = SampleTable(labels, {"value", "unit"})};
  for (const v1::Result& result : results) {
    for (const Sample& sample : result.samples()) {
      if (IsForPeople(format)) {
        listing.table.rows.push_back(
            SampleRow(labels, result, sample, {FormatNumber(sample.value()), result.unit()}));
      } else {
        listing.records.push_back(SampleJson(result, sample));
      }
    }
  }
  return (IsForPeople(format) ? CaptionOfSamples(labels, format) : "") + Render(listing, format);
}

absl::Status WriteSteps(Session& session, const std::vector<v1::Result>& results, Format format,
                        const ByteSink& sink) {
  Answers<v1::ReadStepsRequest, v1::ListStepsResponse> answers(session, &Api::ReadSteps,
                                                               AskForSteps(results));
  StepRows rows(results, format);
  std::string text = rows.Header();
  const auto take = [&](v1::ListStepsRequest& request,
                        const v1::ListStepsResponse& page) -> absl::StatusOr<bool> {
    for (int64_t step = request.after(); const double value : page.values()) {
      rows.Add(step++, value, text);
      if (text.size() < kChunkBytes) continue;
      RETURN_IF_ERROR(sink(text));
      text.clear();
    }
    request.set_after(page.next());
    return page.next() == 0;
  };
  for (const v1::Result& result : results) {
    for (const Sample& sample : result.samples()) {
      rows.Begin(result, sample);
      RETURN_IF_ERROR(answers.Next(take));
    }
  }
  return sink(text + rows.Footer());
}

}  // namespace benchlane::client
