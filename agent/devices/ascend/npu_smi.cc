#include "agent/devices/ascend/npu_smi.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/devices/ascend/npu_smi_parser.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// Both streams, since the reason for a failure may be on either.
absl::StatusOr<std::string> RunNpuSmi(const std::vector<std::string>& argv,
                                      absl::Duration timeout) {
  const absl::StatusOr<ProcessOutput> output = RunProcess(argv, CurrentEnvironment(), timeout);
  if (absl::IsNotFound(output.status())) return NotFound("not found on PATH");
  if (!output.ok()) return output.status();
  // A crash may have cut the table short. Higher codes can be DCMI errors, which the text explains.
  if (output->exit_code > 128 && output->exit_code < 128 + 32) {
    return Precondition("was ended by signal ", output->exit_code - 128);
  }
  return absl::StrCat(output->out, "\n", output->err);
}

absl::Status AddIdsFromMap(bool flat, absl::Duration timeout, std::vector<AscendChip>& chips) {
  ASSIGN_OR_RETURN(const std::string output, RunNpuSmi({"npu-smi", "info", "-m"}, timeout));
  ASSIGN_OR_RETURN(const std::vector<AscendChip> map, ParseNpuSmiMap(output));
  for (AscendChip& chip : chips) {
    const auto row = std::ranges::find_if(map, [&](const AscendChip& other) {
      return other.card == chip.card && (flat || other.chip == chip.chip);
    });
    if (row == map.end()) continue;
    // When the two tables disagree, neither is believed.
    const bool agree = !chip.logic_id || chip.logic_id == row->logic_id;
    chip.logic_id = agree ? row->logic_id : std::nullopt;
    if (!chip.physical_id) chip.physical_id = row->physical_id;
  }
  return absl::OkStatus();
}

absl::StatusOr<NpuSmiInfo> RunNpuSmiInfo(absl::Duration timeout) {
  ASSIGN_OR_RETURN(const std::string output, RunNpuSmi({"npu-smi", "info"}, timeout));
  return ParseNpuSmiInfo(output);
}

ChipState StateInTable(const NpuSmiInfo& info, const AscendChip& chip) {
  const auto is_here = [&](const auto& row) {
    return row.card == chip.card && row.chip == chip.chip;
  };
  const auto row = std::ranges::find_if(info.chips, is_here);
  if (row == info.chips.end()) return {};
  ChipState state{.health = row->health,
                  .memory_mb = row->memory_mb,
                  .utilisation_pct = row->utilization_percent,
                  .power_w = row->power_w,
                  .temperature_c = row->temperature_c};
  if (!info.process_table) return state;
  std::vector<ChipProcess>& processes = state.processes.emplace();
  for (const NpuSmiProcess& process : info.process_table->processes) {
    if (is_here(process)) processes.push_back({process.pid, process.memory_mb});
  }
  return state;
}

}  // namespace

absl::StatusOr<AscendSurvey> SurveyWithNpuSmi(absl::Duration timeout) {
  ASSIGN_OR_RETURN(const NpuSmiInfo info, RunNpuSmiInfo(timeout));
  AscendSurvey survey{.driver = info.driver_version, .slow = true};
  survey.read = [timeout](const std::vector<AscendChip>& chips) {
    const NpuSmiInfo now = RunNpuSmiInfo(timeout).value_or(NpuSmiInfo());
    std::vector<ChipState> states;
    states.reserve(chips.size());
    for (const AscendChip& chip : chips) states.push_back(StateInTable(now, chip));
    return states;
  };
  survey.chips.assign(info.chips.begin(), info.chips.end());
  const absl::Status mapped = AddIdsFromMap(info.flat, timeout, survey.chips);
  const auto has_logic_id = [](const AscendChip& chip) { return chip.logic_id.has_value(); };
  if (!mapped.ok() && !std::ranges::all_of(survey.chips, has_logic_id)) {
    survey.notes.push_back(absl::StrCat("no logic ids: npu-smi info -m: ", mapped.message()));
  }
  return survey;
}

}  // namespace benchlane::agent
