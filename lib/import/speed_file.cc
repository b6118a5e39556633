#include "lib/import/speed_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/import/dates.h"
#include "re2/re2.h"

namespace benchlane::importing {
namespace {

// A string or a number, as text. Empty for anything else.
std::string SpeedField(const nlohmann::json& speed, const char* key) {
  const auto field = speed.find(key);
  if (field == speed.end()) return "";
  return field->is_string() ? field->get<std::string>() : field->is_number() ? field->dump() : "";
}

absl::StatusOr<v1::Series> KeyOfSpeedFile(const std::string& file, const nlohmann::json& speed) {
  // The name repeats the other fields, but has the run mode as it was given.
  static const LazyRE2 kName = {R"((.+)_bs\d+_[^_]+_(.+))"};
  static const LazyRE2 kDevices = {R"(N\d+C([1-9]\d{0,3}))"};
  const std::string full_name = SpeedField(speed, "model_name");
  const std::string device_num = SpeedField(speed, "device_num");
  int devices = 0;
  if (full_name.empty() || !RE2::FullMatch(device_num, *kDevices, &devices)) {
    return Invalid(R"(a speed file needs "model_name", and a "device_num" such as N1C8)");
  }
  std::string model = full_name, run_mode = SpeedField(speed, "run_mode");
  RE2::FullMatch(full_name, *kName, &model, &run_mode);

  v1::Series key;
  const size_t repository_end = file.find("_" + model + "_");
  key.set_name(repository_end == std::string::npos || repository_end == 0
                   ? "paddle"
                   : Printable(file.substr(0, repository_end)));
  key.set_devices(devices);
  AddParam(key, "model_name", model);
  AddParam(key, "model_type", absl::StrContains(file, "_d2sT_") ? "dynamicTostatic" : "dynamic");
  AddParam(key, "batch_size", SpeedField(speed, "batch_size"));
  AddParam(key, "fp_item", SpeedField(speed, "fp_item"));
  AddParam(key, "run_mode", run_mode);
  AddParam(key, "device_num", device_num);
  return key;
}

}  // namespace

bool IsSpeedFileName(const fs::path& path) {
  return absl::EndsWith(path.filename().native(), "_speed");
}

std::optional<int64_t> DateInPath(const fs::path& path, const absl::TimeZone& zone) {
  static const LazyRE2 kDate = {R"((?:^|[^[:alnum:]])(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d))"
                                R"((?:[-_T]?([01]\d|2[0-3])[-:]?([0-5]\d)(?:[-:]?([0-5]\d))?)?\b)",
                                RE2::Latin1};
  const std::string folders = absl::StrReplaceAll(path.parent_path().native(), {{"_", "-"}});
  re2::StringPiece rest = folders;
  std::optional<int64_t> innermost;
  for (std::string year, month, day, hour, minute, second;
       RE2::FindAndConsume(&rest, *kDate, &year, &month, &day, &hour, &minute, &second);) {
    std::string text = absl::StrCat(year, "-", month, "-", day);
    if (!hour.empty())
      absl::StrAppend(&text, " ", hour, ":", minute, ":", second.empty() ? "00" : second);
    if (const std::optional<int64_t> time = ReadLoneDate(text, zone)) innermost = time;
  }
  return innermost;
}

absl::StatusOr<bool> AddSpeedFile(const fs::path& path, absl::string_view bytes, int64_t time_ms,
                                  Batch& batch) {
  // Python writes these, and JSON lacks them.
  const std::string text = absl::StrReplaceAll(bytes, {{": NaN", ": 0"}, {": Infinity", ": 0"}});
  const nlohmann::json speed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  double ips = 0;
  if (!speed.is_object() || !absl::SimpleAtod(SpeedField(speed, "ips"), &ips)) {
    return Invalid(R"(this is not a speed file, which is one JSON object with a number for "ips")");
  }
  if (ips <= 0 || !std::isfinite(ips)) return false;
  ASSIGN_OR_RETURN(v1::Series key, KeyOfSpeedFile(path.filename().native(), speed));

  v1::Point point;
  point.set_n(1);
  point.set_finished_at_ms(time_ms);
  point.set_commit(SpeedField(speed, "frame_commit"));
  if (point.commit().empty()) point.set_commit(SpeedField(speed, "model_commit"));
  const auto add = [&](const char* metric, double value) {
    key.set_metric(metric);
    point.set_value(value);
    point.set_min(value);
    point.set_max(value);
    return batch.Add(key, point);
  };
  // A loss is a string; the number 0 stands for none.
  if (double loss = 0; speed.contains("convergence_value") &&
                       speed["convergence_value"].is_string() &&
                       absl::SimpleAtod(SpeedField(speed, "convergence_value"), &loss)) {
    RETURN_IF_ERROR(add("loss", loss));
  }
  // The scripts write "images/s" for the same figure on several cards, and for text models too.
  const std::string unit = SpeedField(speed, "speed_unit");
  key.set_unit(unit == "images/s" ? "samples/s" : unit);
  key.set_better(v1::BETTER_HIGHER);
  RETURN_IF_ERROR(add("ips", ips));
  return true;
}

}  // namespace benchlane::importing
