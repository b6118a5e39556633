#include "lib/spec/case_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/command.h"
#include "lib/spec/git_source.h"
#include "lib/spec/limits.h"
#include "lib/spec/profile.h"
#include "lib/spec/resources.h"
#include "lib/spec/stages.h"

namespace benchlane::spec {
namespace {

constexpr int kInterferenceBudget = 3;

// `range` may lack either key, whose default then gives way to the one that is written.
absl::Status ReadAutoRepeat(const Node& range, Scope& scope, v1::CaseSpec& spec) {
  int max = kAutoRepeatMax;
  const Node* given_max = range.Find("max");
  if (given_max != nullptr) {
    ASSIGN_OR_RETURN(max, scope.Integer(*given_max, 1, kMaxRepeat));
  }
  int min = std::min(kAutoRepeatMin, max);
  if (const Node* given_min = range.Find("min")) {
    ASSIGN_OR_RETURN(min, scope.Integer(*given_min, 1, kMaxRepeat));
    if (given_max != nullptr && min > max) {
      return given_min->where.Error(R"("min" is )", min, R"( and "max" only )", max, "; swap them");
    }
  }
  spec.set_repeat(std::max(min, max));
  spec.mutable_auto_repeat()->set_min(min);
  spec.mutable_auto_repeat()->set_max(spec.repeat());
  if (given_max != nullptr) return absl::OkStatus();
  spec.mutable_auto_repeat()->set_budget_ms(kDefaultBudgetMs);
  spec.mutable_auto_repeat()->set_budget_grows(true);
  return absl::OkStatus();
}

absl::Status ReadBudget(const Node& budget, Scope& scope, v1::CaseSpec& spec) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(budget));
  const absl::StatusOr<absl::Duration> span = ParseSpan(text);
  if (!span.ok() || *span < absl::Milliseconds(1)) {
    return budget.where.Error(R"("budget" is )", Quoted(text), "; give a time such as 30s or 2m");
  }
  if (!spec.has_auto_repeat()) {
    return budget.where.Error(R"("budget" is for `repeat: auto`, and this job repeats )",
                              Count(spec.repeat(), "time"), "; add --repeat auto");
  }
  spec.mutable_auto_repeat()->set_budget_ms(absl::ToInt64Milliseconds(*span));
  spec.mutable_auto_repeat()->clear_budget_grows();
  return absl::OkStatus();
}

absl::Status ReadInterference(const Node& job, Scope& scope, v1::CaseSpec& spec) {
  if (const Node* node = job.Find("on_interference")) {
    ASSIGN_OR_RETURN(const size_t choice, scope.Choice(*node, node->key, {"repeat", "record"}));
    spec.set_record_interference(choice == 1);
  }
  spec.set_interference_budget(kInterferenceBudget);
  if (const Node* node = job.Find("interference_budget")) {
    ASSIGN_OR_RETURN(const int budget, scope.Integer(*node, 0, kMaxInterferenceBudget));
    spec.set_interference_budget(budget);
  }
  return absl::OkStatus();
}

}  // namespace

CaseReader::CaseReader(Node job, const std::vector<Variant>& variants, std::string default_workdir)
    : job_(std::move(job)), default_workdir_(std::move(default_workdir)) {
  for (const Variant& variant : variants) variants_.emplace_back().variant = &variant;
}

absl::Status CaseReader::Read(Scope& scope, v1::CaseSpec& spec) {
  for (int i = 0; i < scope.params().size(); ++i) {
    const std::string* value = scope.Value(i);
    if (value == nullptr) continue;
    v1::Param& param = *spec.add_params();
    param.set_name(scope.params()[i].name);
    param.set_value(*value);
  }
  ASSIGN_OR_RETURN(const v1::Resources* resources,
                   resources_.Get(scope, [&] { return ReadResources(job_, scope); }));
  *spec.mutable_resources() = *resources;
  RETURN_IF_ERROR(ReadCounts(scope, spec));
  if (const Node* budget = job_.Find("budget")) RETURN_IF_ERROR(ReadBudget(*budget, scope, spec));
  RETURN_IF_ERROR(ReadInterference(job_, scope, spec));
  for (VariantParts& parts : variants_) {
    scope.set_variant(parts.variant);
    v1::VariantSpec& variant = *spec.add_variants();
    RETURN_IF_ERROR(ReadVariant(scope, parts, variant));
    if (spec.profile_repeat() == 0) continue;
    ASSIGN_OR_RETURN(const v1::Command* profile,
                     parts.profile.Get(scope, [&] { return ReadProfileCommand(job_, scope); }));
    if (profile->image() != variant.command().image()) {
      return job_.Find("profile")->where.Error(
          "a profile run has the image of the runs that it explains; leave that parameter out");
    }
    *variant.mutable_profile() = *profile;
  }
  scope.set_variant(nullptr);
  return absl::OkStatus();
}

absl::Status CaseReader::ReadCounts(Scope& scope, v1::CaseSpec& spec) const {
  if (const Node* warmup = job_.Find("warmup")) {
    ASSIGN_OR_RETURN(const int count, scope.Integer(*warmup, 0, kMaxWarmup));
    spec.set_warmup(count);
  }
  ASSIGN_OR_RETURN(const int profile_repeat, ReadProfileRepeat(job_, scope));
  spec.set_profile_repeat(profile_repeat);
  if (profile_repeat > 0) RETURN_IF_ERROR(ReadTraceOptions(job_, scope, spec));
  spec.set_repeat(1);
  const Node* repeat = job_.Find("repeat");
  if (repeat == nullptr) {
    const bool is_auto = scope.params().has_variants() || job_.Find("budget") != nullptr;
    return is_auto ? ReadAutoRepeat({}, scope, spec) : absl::OkStatus();
  }
  if (repeat->kind == Node::Kind::kMap) {
    RETURN_IF_ERROR(ExpectKeys(*repeat, {"min", "max"}));
    return ReadAutoRepeat(*repeat, scope, spec);
  }
  ASSIGN_OR_RETURN(const std::string text, scope.Text(*repeat));
  if (text == "auto") return ReadAutoRepeat({}, scope, spec);
  if (text == "0" && profile_repeat == 0) {
    return repeat->where.Error(R"("repeat" is 0, and without a "profile" a case would run )",
                               "nothing; give a whole number from 1 to ", kMaxRepeat);
  }
  const absl::StatusOr<int> count = scope.Integer(*repeat, text == "0" ? 0 : 1, kMaxRepeat);
  if (!count.ok()) return Invalid(count.status().message(), ", auto, or {min: 5, max: 30}");
  spec.set_repeat(*count);
  return absl::OkStatus();
}

absl::Status CaseReader::ReadVariant(Scope& scope, VariantParts& parts,
                                     v1::VariantSpec& variant) const {
  variant.set_name(parts.variant->name);
  ASSIGN_OR_RETURN(const v1::Command* command,
                   parts.command.Get(scope, [&] { return ReadCommand(job_, scope); }));
  *variant.mutable_command() = *command;
  AddParams([](absl::string_view) { return true; }, scope, *variant.mutable_command());

  ASSIGN_OR_RETURN(const std::vector<v1::Stage>* stages,
                   parts.stages.Get(scope, [&] { return ReadStages(job_, scope); }));
  for (const v1::Stage& stage : *stages) *variant.add_prepare() = stage;

  if (const Node* source = job_.Find("source"); source != nullptr && IsGitSource(*source)) {
    ASSIGN_OR_RETURN(const v1::GitSource* git,
                     parts.git.Get(scope, [&] { return ReadGitSource(*source, scope); }));
    *variant.mutable_git() = *git;
  }
  variant.set_workdir(default_workdir_);
  if (const Node* workdir = job_.Find("workdir")) {
    ASSIGN_OR_RETURN(*variant.mutable_workdir(), scope.Text(*workdir));
    if (!absl::StartsWith(variant.workdir(), "/")) {
      return workdir->where.Error(R"("workdir" is )", Quoted(variant.workdir()),
                                  R"(; give an absolute path on the agent, or use "source")");
    }
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
