#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/commands/command.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/print/readings.h"
#include "client/print/result_table.h"

namespace benchlane::client {
namespace {

struct TelemetryOptions {
  std::string job;
  int64_t run = 0;
  bool timeline = false;
  Format format = Format::kTable;
};

// One node of one attempt.
struct Watched {
  const v1::Run& run;
  const v1::Attempt& attempt;
  const v1::Task& task;
};

std::string NameDevice(const v1::Task& task, const std::string& id) {
  const auto device = std::ranges::find(task.devices(), id, &v1::Device::id);
  return device == task.devices().end() ? id : absl::StrCat(device->vendor(), ":", device->index());
}

Json WatchedJson(const Watched& watched, const std::string& device_id) {
  return {{"run", watched.run.id()},
          {"attempt", watched.attempt.number()},
          {"node", watched.task.node_rank()},
          {"agent", watched.task.agent()},
          {"device", NameDevice(watched.task, device_id)}};
}

std::vector<std::string> WatchedCells(const Watched& watched, const std::string& device_id) {
  return {absl::StrCat(watched.run.id()), NameRunKind(watched.run),
          watched.run.attempts_size() > 1 ? absl::StrCat(watched.attempt.number()) : "",
          watched.task.agent(), NameDevice(watched.task, device_id)};
}

Json UseJson(const v1::DeviceUse& use) {
  return {
      {"mean_utilisation_pct",
       KnownNumber(use.has_mean_utilisation_pct(), use.mean_utilisation_pct())},
      {"peak_memory_mb", KnownNumber(use.has_peak_memory_mb(), use.peak_memory_mb())},
      {"energy_j", KnownNumber(use.has_energy_j(), use.energy_j())},
      {"energy_estimated", use.energy_estimated()},
      {"peak_temperature_c", KnownNumber(use.has_peak_temperature_c(), use.peak_temperature_c())},
      {"mean_tensor_pct", KnownNumber(use.has_mean_tensor_pct(), use.mean_tensor_pct())},
      {"mean_fp16_pct", KnownNumber(use.has_mean_fp16_pct(), use.mean_fp16_pct())},
      {"mean_fp32_pct", KnownNumber(use.has_mean_fp32_pct(), use.mean_fp32_pct())},
      {"mean_fp64_pct", KnownNumber(use.has_mean_fp64_pct(), use.mean_fp64_pct())}};
}

std::vector<std::string> UseCells(const v1::DeviceUse& use) {
  const auto cell = [](bool known, double value, const char* unit) {
    return known ? absl::StrFormat("%.0f%s", value, unit) : "";
  };
  return {cell(use.has_mean_utilisation_pct(), use.mean_utilisation_pct(), "%"),
          cell(use.has_peak_memory_mb(), use.peak_memory_mb(), " MiB"),
          use.energy_shared() ? "shared"
                              : cell(use.has_energy_j(), use.energy_j(),
                                     use.energy_estimated() ? " J (estimate)" : " J"),
          cell(use.has_peak_temperature_c(), use.peak_temperature_c(), " °C"),
          cell(use.has_mean_tensor_pct(), use.mean_tensor_pct(), "%")};
}

void AddUses(const Watched& watched, const v1::Telemetry& telemetry, Listing& listing) {
  for (const v1::DeviceUse& use : telemetry.devices()) {
    listing.records.push_back(WatchedJson(watched, use.device_id()));
    listing.records.back().update(UseJson(use));
    listing.table.rows.push_back(Joined({WatchedCells(watched, use.device_id()), UseCells(use)}));
  }
}

void AddTimeline(const Watched& watched, const v1::Telemetry& telemetry, Listing& listing) {
  for (const v1::Telemetry::Sample& sample : telemetry.samples()) {
    const double seconds = static_cast<double>(sample.at_ms()) / 1000;
    for (const v1::Reading& reading : sample.readings()) {
      listing.records.push_back(WatchedJson(watched, reading.device_id()));
      listing.records.back()["seconds"] = seconds;
      listing.records.back().update(ReadingJson(reading));
      listing.table.rows.push_back(Joined({WatchedCells(watched, reading.device_id()),
                                           {absl::StrFormat("%.1f", seconds)},
                                           ReadingCells(reading)}));
    }
  }
}

Listing EmptyTelemetryListing(bool timeline) {
  const v1::Run run;
  Listing listing{.example = WatchedJson({run, LastAttempt(run), FirstTask(LastAttempt(run))}, "")};
  if (timeline) listing.example["seconds"] = 0;
  listing.example.update(timeline ? ReadingJson({}) : UseJson({}));
  listing.table.headers =
      Joined({{"run", "kind", "attempt", "agent", "device"},
              timeline ? Joined({{"second"}, ReadingHeaders()})
                       : std::vector<std::string>{"mean load", "peak memory", "energy", "peak temp",
                                                  "tensor"}});
  return listing;
}

absl::StatusOr<int> TelemetryCommand(const TelemetryOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  ASSIGN_OR_RETURN(std::vector<v1::Run> runs, FetchRuns(session, job.id()));
  if (options.run != 0) {
    std::erase_if(runs, [&](const v1::Run& run) { return run.id() != options.run; });
    if (runs.empty()) return NotFound("job ", job.id(), " has no run ", options.run);
  }
  Listing listing = EmptyTelemetryListing(options.timeline);
  std::string remarks;
  for (const v1::Run& run : runs) {
    for (const v1::Attempt& attempt : run.attempts()) {
      for (const v1::Task& task : attempt.tasks()) {
        if (task.devices().empty() || task.devices(0).vendor() == "cpu") continue;
        v1::GetTelemetryRequest request;
        request.set_run_id(run.id());
        request.set_attempt(attempt.number());
        request.set_node_rank(task.node_rank());
        ASSIGN_OR_RETURN(const v1::Telemetry telemetry, session.Call(&Api::GetTelemetry, request));
        (options.timeline ? AddTimeline : AddUses)({run, attempt, task}, telemetry, listing);
      }
      for (const std::string& met : attempt.disturbances()) {
        remarks +=
            RenderLine(absl::StrCat("run ", run.id(), ", attempt ", attempt.number(), ": ", met),
                       IsForPeople(options.format) ? options.format : Format::kTable);
      }
    }
  }
  RETURN_IF_ERROR(Print(Render(listing, options.format)));
  if (!remarks.empty()) RETURN_IF_ERROR(PrintBeside(remarks, options.format));
  if (listing.records.empty()) {
    Say("job ", job.id(), " has no telemetry; a run on a GPU or an NPU brings it when it ends");
  }
  return 0;
}

}  // namespace

void AddTelemetry(CommandLine& line) {
  auto [command, options] =
      line.Add("telemetry", "Show what a job's devices did during each run", TelemetryCommand);
  AddJobArgument(command, options.job);
  command.add_option("--run", options.run, "Only this run")->type_name("ID");
  command.add_flag("--timeline", options.timeline, "Every reading, in place of a summary");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
