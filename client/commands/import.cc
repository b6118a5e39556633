#include <set>

#include "absl/strings/str_join.h"
#include "benchlane/v1/history.grpc.pb.h"
#include "client/commands/command.h"
#include "client/commands/history_flags.h"
#include "client/print/history/import_files.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {
namespace {

struct ImportOptions {
  ImportInputs inputs;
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
  int64_t added = 0, known = 0, apart = 0;
  std::set<int64_t> jobs;
  for (const v1::ImportResponse::Outcome& outcome : response.outcomes()) {
    const v1::Series& series = outcome.series();
    listing.records.push_back(OutcomeJson(outcome));
    listing.table.rows.push_back(
        {series.name(), FormatParams(series.params()), series.variant(), series.metric(),
         series.unit(), DevicesOfSeries(series), FormatTime(outcome.first_ms()).substr(0, 10),
         FormatTime(outcome.last_ms()).substr(0, 10), absl::StrCat(outcome.added()),
         absl::StrCat(outcome.known()),
         outcome.earlier() == 0 ? "new" : "had " + Count(outcome.earlier(), "point")});
    added += outcome.added();
    known += outcome.known();
    apart += outcome.beside_others();
    if (outcome.job_id() != 0) jobs.insert(outcome.job_id());
  }
  RETURN_IF_ERROR(Print(Render(listing, options.format)));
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

absl::StatusOr<int> ImportCommand(const ImportOptions& options) {
  if (!options.undo.empty()) return UndoImportCommand(options);
  if (options.inputs.paths.empty()) {
    return Invalid("import needs a CSV file, or Paddle's speed files or a folder of them");
  }
  ASSIGN_OR_RETURN(v1::Series given, GivenByFlags(options));
  importing::Batch batch(std::move(given));
  v1::ImportRequest::Options wanted;
  wanted.set_dry_run(options.dry_run);
  wanted.set_join(options.join);
  wanted.set_add_conflicts(options.add_conflicts);
  RETURN_IF_ERROR(ReadImportInputs(options.inputs, batch, wanted));
  for (const std::string& note : batch.notes()) Say(note);
  if (batch.series().empty()) {
    Say("benchlane: there is no value to import");
    return 1;
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::ImportResponse response, SendImport(session, batch, wanted));
  RETURN_IF_ERROR(ReportImport(response, options));
  return 0;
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
           AddListOption(command, "--ignore", "HEADER", csv.ignored, "Pass this column over"),
       }) {
    flag->transform(as_utf8)->group("Reading CSV");
  }
  for (CLI::Option* flag : AddSpellingFlags(command, csv)) flag->group("Reading CSV");
}

}  // namespace

void AddImport(CommandLine& line) {
  auto [command, options] =
      line.Add("import", "Bring old history in, from CSV or Paddle's speed files", ImportCommand);
  CLI::Option* paths =
      command
          .add_option("PATH", options.inputs.paths,
                      "CSV files (- is standard input), or *_speed files and folders")
          ->type_name("");
  command.add_flag("--dry-run", options.dry_run, "Show what would be added, and add nothing");
  command.add_flag("--add-conflicts", options.add_conflicts,
                   "Keep both where a series has another value for the same time");
  command.add_option("--date", options.inputs.date, "When the speed files were measured")
      ->type_name("DATE");
  command.add_option("--undo", options.undo, "Remove the points of an earlier import")
      ->type_name("JOB")
      ->excludes(paths);
  AddFormatFlag(command, options.format);
  AddSeriesFlags(command, options);
  AddColumnFlags(command, options.inputs.csv);
}

}  // namespace benchlane::client
