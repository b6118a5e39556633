#include "client/tipc/translation.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "lib/base/text.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/reference.h"

namespace benchlane::tipc {

absl::StatusOr<Choices> ReadChoices(const v1::JobDefinition& overlay) {
  ASSIGN_OR_RETURN(const spec::MergedJob merged, spec::MergeFiles(overlay));
  for (const char* key : {"run", "cases", "matrix", "exclude", "variants", "profile"}) {
    if (const spec::Node* node = merged.root.Find(key)) {
      return node->where.Error("the config decides ", Quoted(key), "; remove it, or take the job ",
                               "out of the format with --emit");
    }
  }
  if (const spec::Node* repeat = merged.root.Find("repeat"); repeat && repeat->text == "0") {
    return repeat->where.Error(R"("repeat" is 0, which would measure nothing; give 1 or more)");
  }
  Choices choices{.workdir = merged.root.Find("workdir") != nullptr};
  for (const spec::Node& field : merged.root.ChildrenOf("resources")) {
    if (field.key == "nodes") {
      return field.where.Error("PARAMS decides the nodes, as in dynamic_bs8_fp32_DP_N4C32; remove ",
                               R"("nodes")");
    }
    if (field.key == "devices") {
      ASSIGN_OR_RETURN(choices.devices, ReadCount(field.where.ToString() + ": devices", field.text,
                                                  1, spec::kMaxDevices));
    } else if (field.key == "vendor") {
      choices.vendor = FindVendor(field.text);
      if (choices.vendor != nullptr) continue;
      return field.where.Error("unknown vendor ", Quoted(field.text), "; give ",
                               vendors::ListChoices());
    }
  }
  return choices;
}

Translation StartTranslation(const Request& request, bool scripted) {
  const Repository& repository = request.repository;
  Translation job{.keys = {{"name", spec::EscapeDollars(JobName(repository, request.config))},
                           {"source", repository.source}},
                  .here = "${PWD}"};
  if (repository.folder.empty()) return job;
  job.setup.push_back("cd " + repository.folder);
  // An argv is completed before `setup`, and shell text after it.
  if (!scripted) absl::StrAppend(&job.here, "/", repository.folder);
  return job;
}

void AddStage(const Request& request, const std::string& name, const std::string& script,
              Translation& job) {
  const std::string& folder = request.repository.folder;
  job.stages[name] = {{"run", (folder.empty() ? "" : "cd " + folder + "\n") + script}};
}

void PrepareFor(const Trainer& trainer, const Block& block, const Request& request,
                Translation& job) {
  const Dialect& dialect = *request.repository.dialect;
  const std::string untold =
      absl::StrCat("no option of the config chooses a device, so nothing tells the trainer to use ",
                   trainer.vendor->name,
                   "; check its log, or add device=gpu or use_gpu=True for --vendor to change");
  if (trainer.untold && std::ranges::count(job.warnings, untold) == 0)
    job.warnings.push_back(untold);
  if (trainer.moved && trainer.vendor->paddle.edits_configs && !dialect.ascend_edits.empty()) {
    AddStage(request, "tipc_ascend",
             absl::StrCat("find . -type f -path '*/configs/*.yml' -exec sed -i ",
                          ShellQuoted(dialect.ascend_edits), " {} +\n"),
             job);
    job.edits = "the move to Ascend edits the model's YAML files";
  }
  const fs::path installer = RuleForModel(dialect, block.model()).installer;
  if (installer.empty()) return;
  AddStage(request, "tipc_operator",
           absl::StrCat("cd ", installer.parent_path().native(), "\n",
                        ShellText(request.python.empty() ? Words{"python"} : request.python), " ",
                        installer.filename().native(), " install\n"),
           job);
}

void WarnOfDollars(Lines lines, Translation& job) {
  for (const Line& line : lines) {
    if (!absl::StrContains(line.text, '$')) continue;
    job.warnings.push_back(line.where + R"(: "$" is plain text here, since no shell reads it)");
  }
}

bool HasParams(const google::protobuf::RepeatedPtrField<v1::Param>& actual, const Json& params) {
  return std::ranges::count_if(actual, [&](const v1::Param& param) {
           return params.contains(param.name()) && params[param.name()] == param.value();
         }) == std::ssize(params);
}

void ShowAsUpstream(const Translation& job, const Repository& repository, v1::CaseSpec& spec) {
  const std::string here = spec::EscapeDollars(repository.WorkingFolder().native());
  const Vendor* vendor = vendors::Find(spec.resources().vendor());
  const bool selects_card = repository.dialect->selects_one_card && vendor != nullptr &&
                            vendor->paddle.lists_devices && spec.resources().devices() == 1 &&
                            spec.resources().nodes() <= 1;
  const auto complete = [&](v1::Command& command) {
    for (std::string& word : *command.mutable_argv()) {
      absl::StrReplaceAll({{"$$", "$$"}, {job.here, here}}, &word);
    }
    if (!selects_card) return;
    v1::Binding& variable = *command.add_env();
    variable.set_name(vendor->visibility_variable);
    variable.set_value("${BENCHLANE_DEVICE_IDS}");
  };
  for (v1::VariantSpec& variant : *spec.mutable_variants()) {
    for (const Translation::Scripted& trainer : job.scripted) {
      if (!HasParams(spec.params(), trainer.params)) continue;
      if (!trainer.variant.empty() && trainer.variant != variant.name()) continue;
      variant.mutable_command()->clear_script();
      variant.mutable_command()->mutable_argv()->Assign(trainer.argv.begin(), trainer.argv.end());
    }
    complete(*variant.mutable_command());
    if (variant.has_profile()) complete(*variant.mutable_profile());
  }
}

}  // namespace benchlane::tipc
