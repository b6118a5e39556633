#include <algorithm>

#include "absl/strings/str_join.h"
#include "benchlane/v1/history.grpc.pb.h"
#include "client/commands/command.h"
#include "client/commands/history_flags.h"
#include "client/print/history/import_files.h"
#include "client/print/history/import_results.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostRowsOfASuite = 20;

struct ImportOptions {
  ImportInputs inputs;
  ReadingChoice reading;
  std::string commit;
  std::string name, variant, device_model, unit;
  std::vector<std::string> sets;
  int devices = 0;
  v1::Better better = v1::BETTER_UNSPECIFIED;
  bool join = false;
  bool add_conflicts = false;
  bool dry_run = false;
  std::string undo;
  Format format = Format::kTable;
};

absl::StatusOr<v1::Series> GivenByFlags(const ImportOptions& options) {
  v1::Series given;
  given.set_name(ToUtf8(options.name));
  given.set_variant(ToUtf8(options.variant));
  given.set_device_model(ToUtf8(options.device_model));
  given.set_devices(options.devices);
  given.set_unit(ToUtf8(options.unit));
  given.set_better(options.better);
  ASSIGN_OR_RETURN(*given.mutable_params(), ParseAssignments("--set", options.sets));
  return given;
}

Json OutcomeJson(const v1::ImportResponse::Outcome& outcome) {
  Json record = SeriesKeyJson(outcome.series());
  record.update(Json{{"job", IdJson(outcome.job_id())},
                     {"added", outcome.added()},
                     {"known", outcome.known()},
                     {"earlier", outcome.earlier()},
                     {"first", TimeJson(outcome.first_ms())},
                     {"last", TimeJson(outcome.last_ms())}});
  return record;
}

absl::Status ReportImport(const v1::ImportResponse& response, const ImportOptions& options) {
  Listing listing{.example = OutcomeJson({}),
                  .table = {{"name", "params", "variant", "metric", "unit", "device", "first",
                             "last", "added", "known", "series"}}};
  const int64_t added = response.added(), known = response.known(),
                apart = response.beside_others();
  const auto& jobs = response.job_ids();
  for (const v1::ImportResponse::Outcome& outcome : response.outcomes()) {
    const v1::Series& series = outcome.series();
    listing.records.push_back(OutcomeJson(outcome));
    listing.table.rows.push_back(
        {series.name(), FormatParams(series.params()), series.variant(), series.metric(),
         series.unit(), DevicesOfSeries(series), FormatTime(outcome.first_ms()).substr(0, 10),
         FormatTime(outcome.last_ms()).substr(0, 10), absl::StrCat(outcome.added()),
         absl::StrCat(outcome.known()),
         outcome.earlier() == 0 ? "new" : "had " + Count(outcome.earlier(), "point")});
  }
  // People have no use for a row for each benchmark of a suite.
  const bool is_suite = std::ranges::any_of(response.outcomes(), [](const auto& outcome) {
    return std::ranges::count(outcome.series().params(), metrics::kBenchmark, &v1::Param::name) > 0;
  });
  if (is_suite && listing.table.rows.size() > kMostRowsOfASuite)
    listing.table.rows.resize(kMostRowsOfASuite);
  RETURN_IF_ERROR(Print(Render(listing, options.format)));
  const int64_t listed =
      IsForPeople(options.format) ? std::ssize(listing.table.rows) : response.outcomes_size();
  if (listed < response.series()) Say("and ", response.series() - listed, " more series");
  Say(options.dry_run ? "would import " : "imported ", Count(added, "point"),
      jobs.empty()       ? ""
      : jobs.size() == 1 ? " as job "
                         : " as jobs ",
      absl::StrJoin(jobs, ", "),
      known == 0 ? "" : absl::StrCat("; ", known, known == 1 ? " was" : " were", " there already"));
  if (apart > 0) {
    Say(apart, " of the new series ", apart == 1 ? "stands" : "stand",
        " beside others of the same name and metric; to continue those, ",
        options.dry_run ? "" : "take this back with --undo JOB and ",
        "give --join, or their parameters and device");
  }
  return absl::OkStatus();
}

absl::StatusOr<int> UndoImportCommand(const ImportOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.undo, /*own=*/true));
  v1::UndoImportRequest request;
  request.set_job_id(job.id());
  request.set_dry_run(options.dry_run);
  ASSIGN_OR_RETURN(const v1::UndoImportResponse response,
                   session.Call(&v1::HistoryService::Stub::UndoImport, request));
  Say(options.dry_run ? "would remove " : "removed ", Count(response.points(), "point"), " of job ",
      job.id(), " (", job.name(), ")");
  return 0;
}

v1::ImportRequest::Options WantedByFlags(const ImportOptions& options) {
  v1::ImportRequest::Options wanted;
  wanted.set_dry_run(options.dry_run);
  wanted.set_join(options.join);
  wanted.set_add_conflicts(options.add_conflicts);
  return wanted;
}

// Adds to `whole`, whose outcomes are then those of the first part.
absl::Status SendPart(const importing::Batch& batch, const v1::ImportRequest::Options& wanted,
                      v1::ImportResponse& whole) {
  for (const std::string& note : batch.notes()) Say(note);
  if (batch.series().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(v1::ImportResponse part, SendImport(session, batch, wanted));
  whole.set_added(whole.added() + part.added());
  whole.set_known(whole.known() + part.known());
  whole.set_beside_others(whole.beside_others() + part.beside_others());
  whole.set_series(std::max(whole.series(), part.series()));
  whole.mutable_job_ids()->MergeFrom(part.job_ids());
  if (whole.outcomes().empty()) whole.mutable_outcomes()->Swap(part.mutable_outcomes());
  return absl::OkStatus();
}

absl::StatusOr<int> ConcludeImport(const v1::ImportResponse& response,
                                   const ImportOptions& options) {
  if (response.series() == 0) {
    Say("benchlane: there is no value to import");
    return 1;
  }
  RETURN_IF_ERROR(ReportImport(response, options));
  return 0;
}

absl::StatusOr<Occasion> OccasionByFlags(const ImportOptions& options) {
  const absl::TimeZone& zone = options.inputs.csv.dates.zone;
  ASSIGN_OR_RETURN(const std::optional<int64_t> time, ReadDateFlag(options.inputs.date, zone));
  return Occasion{time, ToUtf8(options.commit), zone, options.add_conflicts,
                  options.inputs.csv.ignored};
}

absl::StatusOr<int> ImportResults(const ResultFiles& files, const v1::Series& given,
                                  const ImportOptions& options) {
  if (given.name().empty())
    return Invalid("give --name, the name of the job whose history these results are");
  ASSIGN_OR_RETURN(const Occasion occasion, OccasionByFlags(options));
  v1::ImportResponse response;
  const absl::Status sent =
      ImportResultFiles(files, given, occasion, [&](const importing::Batch& batch) {
        return SendPart(batch, WantedByFlags(options), response);
      });
  // The parts before the fault stay, and a second try passes over them.
  if (!sent.ok() && response.added() > 0) RETURN_IF_ERROR(ReportImport(response, options));
  RETURN_IF_ERROR(sent);
  return ConcludeImport(response, options);
}

absl::StatusOr<int> RecordCommand(const ImportOptions& options) {
  ASSIGN_OR_RETURN(const v1::Series given, GivenByFlags(options));
  ASSIGN_OR_RETURN(const Occasion occasion, OccasionByFlags(options));
  ASSIGN_OR_RETURN(const ResultFiles files,
                   ResultFiles::Open(options.inputs.paths, options.reading));
  ASSIGN_OR_RETURN(const importing::Batch batch, RecordResultFiles(files, given, occasion));
  v1::ImportResponse response;
  RETURN_IF_ERROR(SendPart(batch, WantedByFlags(options), response));
  return ConcludeImport(response, options);
}

absl::StatusOr<int> ImportCommand(const ImportOptions& options) {
  if (!options.undo.empty()) return UndoImportCommand(options);
  if (options.inputs.paths.empty()) {
    return Invalid("import needs a CSV file, or result files or a folder of them");
  }
  ASSIGN_OR_RETURN(v1::Series given, GivenByFlags(options));
  if (!options.reading.empty() || !AreSheetsOrSpeedFiles(options.inputs.paths)) {
    const absl::StatusOr<ResultFiles> files =
        ResultFiles::Open(options.inputs.paths, options.reading);
    if (files.ok()) return ImportResults(*files, given, options);
    if (!options.reading.empty()) return files.status();
  }
  importing::Batch batch(std::move(given));
  v1::ImportRequest::Options wanted = WantedByFlags(options);
  RETURN_IF_ERROR(ReadImportInputs(options.inputs, batch, wanted));
  v1::ImportResponse response;
  RETURN_IF_ERROR(SendPart(batch, wanted, response));
  return ConcludeImport(response, options);
}

void AddStoringFlags(CLI::App& command, ImportOptions& options) {
  command.add_flag("--dry-run", options.dry_run, "Show what would be added, and add nothing");
  command.add_flag("--add-conflicts", options.add_conflicts,
                   "Keep both where a series has another value for the same time");
}

void AddSeriesFlags(CLI::App& command, ImportOptions& options) {
  for (CLI::Option* flag : {
           command.add_option("--name", options.name, "The jobs' name (default: the file's)"),
           AddListOption(command, "--set", "NAME=VALUE", options.sets,
                         "A parameter of every point"),
           command.add_option("--variant", options.variant, "Their variant"),
           command.add_option("--device-model", options.device_model,
                              "As `benchlane agents` spells it (default: the matching series')"),
           command.add_option("--devices", options.devices, "How many (default: likewise, or 1)")
               ->check(CLI::Range(1, 1'000'000).description("")),
           command.add_flag("--join", options.join,
                            "Take missing parameters from the one series that agrees in the rest"),
           command.add_option("--unit", options.unit, "The values' unit; nothing is converted"),
           AddBetterOption(command, options.better),
       }) {
    flag->group("Which series the points join");
  }
}

void AddColumnFlags(CLI::App& command, importing::CsvOptions& csv) {
  const auto as_utf8 = [](const std::string& text) { return ToUtf8(text); };
  for (CLI::Option* flag : {
           command.add_option("--metric", csv.metric,
                              "The metric, where the headers do not name it"),
           command
               .add_option("--columns-are", csv.columns_are,
                           "The parameter whose values the headers are")
               ->type_name("PARAM"),
           AddListOption(command, "--column", "HEADER[=NAME]", csv.columns,
                         "Read only this column, under this name; may be repeated"),
           AddListOption(command, "--param", "HEADER", csv.params, "This column is a parameter"),
           AddListOption(command, "--ignore", "HEADER", csv.ignored,
                         "Pass over this column, or this setting of a result file"),
       }) {
    flag->transform(as_utf8)->group("Reading CSV");
  }
  for (CLI::Option* flag : AddSpellingFlags(command, csv)) flag->group("Reading CSV");
}

}  // namespace

void AddImport(CommandLine& line) {
  auto [command, options] = line.Add(
      "import", "Bring old history in, from CSV or a harness's result files", ImportCommand);
  CLI::Option* paths =
      command
          .add_option("PATH", options.inputs.paths,
                      "CSV files (- is standard input), or result files and folders of them")
          ->type_name("");
  AddStoringFlags(command, options);
  command.add_option("--date", options.inputs.date, "When the result files were measured")
      ->type_name("DATE");
  command.add_option("--undo", options.undo, "Remove the points of an earlier import")
      ->type_name("JOB")
      ->excludes(paths);
  AddFormatFlag(command, options.format);
  AddSeriesFlags(command, options);
  AddReadingFlags(command, options.reading);
  AddColumnFlags(command, options.inputs.csv);
}

void AddRecord(CommandLine& line) {
  auto [command, options] =
      line.Add("record", "Add to the history a result that was measured elsewhere", RecordCommand);
  command.add_option("FILE", options.inputs.paths, "The result files or the log of one run")
      ->required()
      ->type_name("");
  AddReadingFlags(command, options.reading);
  AddListOption(command, "--ignore", "SETTING", options.inputs.csv.ignored,
                "A setting of the file that is not to be a parameter");
  command.add_option("--commit", options.commit,
                     "What was measured (default: the file's, or this folder's)");
  command
      .add_option("--date", options.inputs.date,
                  "When (default: the file's own, or that of its last change)")
      ->type_name("DATE");
  AddStoringFlags(command, options);
  AddFormatFlag(command, options.format);
  AddSeriesFlags(command, options);
  command.get_option("--name")->required()->description("The name of its history");
}

}  // namespace benchlane::client
