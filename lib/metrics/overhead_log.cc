#include "lib/metrics/overhead_log.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/lines.h"
#include "lib/metrics/number.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

constexpr int64_t kSweepRunsPerSide = 5;

// What a time may be labelled, the preferred first. The last is the shell's.
constexpr auto kTimeLabels = std::to_array<absl::string_view>(
    {"CPU Total Wall Time:", "CPU Wall Time:", "CPU Wall Time per batch:", "real"});
constexpr size_t kPerBatchLabel = 2;
constexpr size_t kShellLabel = 3;

struct TimeTally {
  double mean_ms = 0;
  int64_t count = 0;
};

// By label.
using SideTimes = std::array<TimeTally, kTimeLabels.size()>;

struct SweptModel {
  std::string name;
  SideTimes plain;
  SideTimes dcgm;
};

// Lines that share a fault. They get one warning, however many they are.
struct IgnoredLines {
  void Add(const Line& line) {
    if (count++ == 0) first = line.number;
  }

  void Warn(absl::string_view why, std::vector<std::string>& warnings) const {
    if (count == 0) return;
    warnings.push_back(
        absl::StrCat("ignored ", Count(count, "time"), " ", why, ", first on line ", first));
  }

  int64_t count = 0;
  int64_t first = 0;
};

struct Sweep {
  std::vector<SweptModel> models;
  // One of TorchBench's own labels appears somewhere.
  bool has_wall_times = false;
  IgnoredLines unreadable;
  IgnoredLines unowned;
};

// Reads `12.5 milliseconds`.
std::optional<double> ReadMilliseconds(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const Number number = ReadNumber(text);
  if (number.kind != Number::Kind::kValue) return std::nullopt;
  const absl::string_view unit = absl::StripAsciiWhitespace(text.substr(number.length));
  if (!absl::StartsWith(unit, "milliseconds")) return std::nullopt;
  return number.value;
}

// Files each time under the marker that it follows.
class SweepReader {
 public:
  void Add(const Line& line) {
    // What matters ends its line, so the last window of a long line has it.
    if (line.continues || AddMarker(line) || AddWallTime(line) || AddShellTime(line)) return;
    if (absl::StrContains(line.text, "Traceback (most recent call last)")) crashed_ = true;
  }

  const Sweep& sweep() const { return sweep_; }

 private:
  // A marker may follow the unfinished line of a run that was killed.
  bool AddMarker(const Line& line) {
    static const LazyRE2 kMarker = {
        R"(@[^@:]+:\s+(?:(?:start|end)\s+model\s+tests|Run\s+(\S+)\s*(.*?))\s*$)", RE2::Latin1};
    std::string model;
    std::string mode;
    if (!RE2::PartialMatch({line.text.data(), line.text.size()}, *kMarker, &model, &mode)) {
      return false;
    }
    side_ = nullptr;
    crashed_ = false;
    if (model.empty()) {
      in_block_ = false;
      return true;
    }
    absl::RemoveExtraAsciiWhitespace(&mode);
    if (!mode.empty() && mode != "with dcgm flops") return true;
    model = Printable(model);
    if (!in_block_ || sweep_.models.back().name != model) sweep_.models.push_back({model});
    in_block_ = true;
    side_ = mode.empty() ? &sweep_.models.back().plain : &sweep_.models.back().dcgm;
    return true;
  }

  bool AddWallTime(const Line& line) {
    for (size_t label = 0; label < kShellLabel; ++label) {
      const size_t at = line.text.find(kTimeLabels[label]);
      if (at == absl::string_view::npos) continue;
      sweep_.has_wall_times = true;
      AddTime(line, label, ReadMilliseconds(line.text.substr(at + kTimeLabels[label].size())));
      return true;
    }
    return false;
  }

  bool AddShellTime(const Line& line) {
    static const LazyRE2 kReal = {R"(\s*real\s+(\d+)m(\d+)(?:[.,](\d+))?s\s*)", RE2::Latin1};
    double minutes = 0;
    double seconds = 0;
    std::string decimals;
    if (!RE2::FullMatch({line.text.data(), line.text.size()}, *kReal, &minutes, &seconds,
                        &decimals)) {
      return false;
    }
    // The shell times a run that failed as well.
    if (std::exchange(crashed_, false)) return true;
    const double fraction = ReadNumber(absl::StrCat("0.", decimals, "0")).value;
    AddTime(line, kShellLabel, (minutes * 60 + seconds) * 1000 + fraction * 1000);
    return true;
  }

  void AddTime(const Line& line, size_t label, std::optional<double> ms) {
    if (side_ == nullptr) {
      sweep_.unowned.Add(line);
    } else if (!ms || !std::isfinite(*ms) || *ms <= 0) {
      sweep_.unreadable.Add(line);
    } else {
      TimeTally& tally = (*side_)[label];
      tally.mean_ms += (*ms - tally.mean_ms) / ++tally.count;
    }
  }

  Sweep sweep_;
  // In the last model, or null where times belong to none.
  SideTimes* side_ = nullptr;
  bool in_block_ = false;
  // Python has reported an exception since the last run ended.
  bool crashed_ = false;
};

// The first of TorchBench's labels that both sides have, or else that either has.
size_t ChooseWallLabel(const SweptModel& model) {
  for (size_t label = 0; label < kShellLabel; ++label) {
    if (model.plain[label].count > 0 && model.dcgm[label].count > 0) return label;
  }
  for (size_t label = 0; label < kShellLabel; ++label) {
    if (model.plain[label].count > 0 || model.dcgm[label].count > 0) return label;
  }
  return 0;
}

std::optional<double> MeanOfSide(const SideTimes& times, size_t label, const std::string& side,
                                 std::vector<std::string>& warnings) {
  const TimeTally& tally = times[label];
  if (tally.count == 0) {
    const bool has_others = std::any_of(times.begin(), times.begin() + kShellLabel,
                                        [](const TimeTally& other) { return other.count > 0; });
    warnings.push_back(absl::StrCat(side, " has no result"));
    if (has_others) {
      absl::StrAppend(&warnings.back(), " under the other side's label, ",
                      Quoted(kTimeLabels[label]));
    }
    return std::nullopt;
  }
  if (tally.count != kSweepRunsPerSide) {
    warnings.push_back(absl::StrCat(side, " has ", Count(tally.count, "result"), ", not ",
                                    kSweepRunsPerSide, "; the mean is of what it has"));
  }
  return tally.mean_ms;
}

OverheadLog TabulateSweep(const Sweep& sweep) {
  OverheadLog log;
  std::set<std::string> seen;
  bool has_shell_times = false;
  for (const SweptModel& model : sweep.models) {
    if (!seen.insert(model.name).second) {
      log.warnings.push_back(absl::StrCat(model.name, " was run again, and has a row each time"));
    }
    const size_t label = sweep.has_wall_times ? ChooseWallLabel(model) : kShellLabel;
    log.rows.push_back({model.name,
                        MeanOfSide(model.plain, label, model.name + " without DCGM", log.warnings),
                        MeanOfSide(model.dcgm, label, model.name + " with DCGM", log.warnings)});
    if (label == kPerBatchLabel) {
      log.warnings.push_back(absl::StrCat(model.name, "'s times are per batch"));
    }
    if (label == kShellLabel && model.plain[label].count + model.dcgm[label].count > 0) {
      has_shell_times = true;
    }
  }
  if (has_shell_times) {
    log.warnings.emplace_back(
        "the log has no wall times from TorchBench, so these are the shell's times of whole "
        "processes, which may include runs that failed");
  }
  sweep.unreadable.Warn("that could not be read as milliseconds above 0", log.warnings);
  sweep.unowned.Warn("under no model's marker", log.warnings);
  return log;
}

}  // namespace

absl::StatusOr<OverheadLog> ReadOverheadLog(const ByteSource& log) {
  SweepReader reader;
  LineSplitter splitter([&](const Line& line) { reader.Add(line); });
  RETURN_IF_ERROR(log([&](absl::string_view bytes) {
    splitter.Add(bytes);
    return absl::OkStatus();
  }));
  splitter.Finish();
  if (reader.sweep().models.empty()) {
    return absl::InvalidArgumentError(
        "this is not the log of an overhead sweep: it has no line like \"@NAME: Run MODEL\"");
  }
  return TabulateSweep(reader.sweep());
}

}  // namespace benchlane::metrics
