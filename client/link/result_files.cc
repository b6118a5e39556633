#include "client/link/result_files.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "absl/strings/match.h"
#include "client/link/console.h"
#include "client/link/job_request.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/base/utf16.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/formats/formats.h"
#include "lib/metrics/formats/metrics_json.h"
#include "lib/metrics/name_glob.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostBytesToRecognise = size_t{16} << 20;

absl::StatusOr<std::set<fs::path>> FilesBelow(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code gone; entry->is_regular_file(gone)) files.insert(*entry);
  }
  if (error) return Invalid(folder.native(), ": ", error.message());
  if (files.empty()) return Invalid(folder.native(), " holds no file");
  return files;
}

std::string FirstBytesOf(const metrics::ReturnedFile& file) {
  std::string first;
  file.bytes([&](absl::string_view bytes) {
        first = std::string(bytes.substr(0, 2));
        return absl::CancelledError();
      })
      .IgnoreError();
  return first;
}

}  // namespace

metrics::ByteSource BytesOfPath(const std::string& path) {
  return [path](const ByteSink& sink) {
    return path == "-" ? ReadChunks(STDIN_FILENO, sink) : ReadChunks(path, sink);
  };
}

absl::Status ResultFiles::AddPath(const std::string& path, bool may_read_twice) {
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) {
    ASSIGN_OR_RETURN(const std::set<fs::path> below, FilesBelow(path));
    for (const fs::path& file : below) {
      paths_.push_back(file);
      files_.push_back({file.lexically_relative(path), BytesOfPath(file)});
    }
    return absl::OkStatus();
  }
  paths_.emplace_back(path);
  files_.push_back({path == "-" ? "stdin" : fs::path(path).filename(), BytesOfPath(path)});
  if (!may_read_twice || (path != "-" && fs::is_regular_file(path, unknown)))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string read, ReadFile(path == "-" ? "/dev/stdin" : path));
  files_.back().bytes = [bytes =
                             std::make_shared<std::string>(std::move(read))](const ByteSink& sink) {
    for (size_t at = 0; at < bytes->size(); at += kChunkBytes)
      RETURN_IF_ERROR(sink(absl::string_view(*bytes).substr(at, kChunkBytes)));
    return absl::OkStatus();
  };
  return absl::OkStatus();
}

absl::Status ResultFiles::Choose(const ReadingChoice& choice) {
  if (choice.job.empty()) {
    ASSIGN_OR_RETURN(reading_, spec::ReadPresets(choice.presets));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const v1::JobDefinition definition, ReadDefinition({.file = choice.job}));
  bool first = true;
  RETURN_IF_ERROR(spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
                    if (!std::exchange(first, false)) return absl::OkStatus();
                    reading_ = {{spec.metrics().begin(), spec.metrics().end()},
                                {spec.formats().begin(), spec.formats().end()}};
                    devices_ = spec.resources().devices();
                    return absl::OkStatus();
                  }).status());
  return absl::OkStatus();
}

absl::Status ResultFiles::Recognise() {
  const metrics::Formats known = spec::AllPresetFormats();
  std::vector<std::string> presets;
  for (const metrics::ReturnedFile& file : files_) {
    ASSIGN_OR_RETURN(std::string preset,
                     metrics::RecognisePreset(known, file, kMostBytesToRecognise));
    if (preset.empty() || std::ranges::count(presets, preset) > 0) continue;
    Say("reading with --preset ", preset);
    presets.push_back(std::move(preset));
  }
  if (presets.empty() &&
      std::ranges::count(files_, metrics::kMetricsJson, &metrics::ReturnedFile::name) == 0)
    return NotFound("say what to read with --preset NAME or --job FILE");
  return Choose({presets});
}

absl::StatusOr<ResultFiles> ResultFiles::Open(const std::vector<std::string>& paths,
                                              const ReadingChoice& choice) {
  ResultFiles files;
  RETURN_IF_ERROR(files.Choose(choice));
  const bool has_formats = choice.empty() || !files.reading_.formats.empty();
  for (const std::string& path : paths) RETURN_IF_ERROR(files.AddPath(path, has_formats));
  std::set<std::string> names;
  if (!std::ranges::all_of(files.files_,
                           [&](const auto& file) { return names.insert(file.name).second; })) {
    for (size_t i = 0; i < files.paths_.size(); ++i) files.files_[i].name = files.paths_[i];
  }
  if (has_formats && files.files_.size() == 1)
    RETURN_IF_ERROR(RefuseUtf16(paths[0], FirstBytesOf(files.files_[0])));
  if (choice.empty()) RETURN_IF_ERROR(files.Recognise());
  if (!choice.job.empty() && files.reading_.formats.empty() &&
      !names.contains(metrics::kMetricsJson) &&
      std::ranges::none_of(files.reading_.rules, metrics::HasPattern)) {
    return Invalid(choice.job, " has no metric with `after` or `regex`, and no format");
  }
  // A file that the user names is meant, whatever it is called.
  std::error_code unknown;
  const bool named = std::ranges::none_of(
      paths, [&](const std::string& path) { return fs::is_directory(path, unknown); });
  for (v1::ResultFormat& format : files.reading_.formats) {
    if (format.from() == "log" || (named && !format.from().empty())) format.set_from("**");
  }
  for (v1::MetricRule& rule : files.reading_.rules) {
    // What the job reads from another file is not in these.
    if (!metrics::HasPattern(rule)) rule.set_optional(true);
  }
  return files;
}

absl::StatusOr<metrics::MetricSet> ResultFiles::Read(std::vector<metrics::ReturnedFile> files,
                                                     int devices) const {
  std::vector<v1::MetricRule> rules = reading_.rules;
  metrics::RunOutput output{.files = std::move(files), .devices = devices};
  for (v1::MetricRule& rule : rules) {
    if (!metrics::HasPattern(rule)) continue;
    if (output.files.size() == 1) {
      rule.clear_from();
      output.log = output.files[0].bytes;
    } else if (rule.from().empty()) {
      return Invalid("the metric ", Quoted(rule.name()), " is read from a log; name one file");
    }
  }
  return metrics::ReadMetrics(rules, output, reading_.formats);
}

absl::StatusOr<metrics::MetricSet> ResultFiles::ReadTogether(std::optional<int> devices) const {
  return Read(files_, devices.value_or(devices_));
}

absl::StatusOr<metrics::MetricSet> ResultFiles::ReadAlone(size_t place) const {
  return Read({{paths_[place].filename(), files_[place].bytes}}, devices_);
}

void SayWhatReadingFound(const metrics::MetricSet& reading) {
  for (const std::string& note : reading.notes) Say("note: ", note);
  int left = 20;
  for (const metrics::MetricValue& metric : reading.metrics) {
    const std::string benchmark = metrics::BenchmarkOf(metric.labels);
    for (const v1::Doubt& doubt : metric.doubts) {
      if (!benchmark.empty() && --left < 0) continue;
      if (metrics::MishapAmong(metric.doubts) != nullptr) {
        Say(benchmark, " ", doubt.text());
      } else {
        Say("doubt: ", metric.name, benchmark.empty() ? "" : " of " + benchmark, ": ",
            doubt.text());
      }
    }
  }
  if (left < 0) Say("and ", -left, " more");
}

}  // namespace benchlane::client
