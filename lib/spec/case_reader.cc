#include "lib/spec/case_reader.h"

#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/command.h"
#include "lib/spec/limits.h"
#include "lib/spec/resources.h"
#include "lib/spec/stages.h"

namespace benchlane::spec {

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
  return ReadVariant(scope, *spec.add_variants());
}

absl::Status CaseReader::ReadCounts(Scope& scope, v1::CaseSpec& spec) const {
  if (const Node* warmup = job_.Find("warmup")) {
    ASSIGN_OR_RETURN(const int count, scope.Integer(*warmup, 0, kMaxWarmup));
    spec.set_warmup(count);
  }
  spec.set_repeat(1);
  if (const Node* repeat = job_.Find("repeat")) {
    if (repeat->text == "auto" || repeat->kind == Node::Kind::kMap) {
      return repeat->where.Unsupported(R"("repeat: auto", or a range of repeats,)");
    }
    ASSIGN_OR_RETURN(const int count, scope.Integer(*repeat, 1, kMaxRepeat));
    spec.set_repeat(count);
  }
  return absl::OkStatus();
}

absl::Status CaseReader::ReadVariant(Scope& scope, v1::VariantSpec& variant) {
  variant.set_name(scope.variant());
  ASSIGN_OR_RETURN(const v1::Command* command,
                   command_.Get(scope, [&] { return ReadCommand(job_, scope); }));
  *variant.mutable_command() = *command;
  AddParams([](absl::string_view) { return true; }, scope, *variant.mutable_command());

  ASSIGN_OR_RETURN(const std::vector<v1::Stage>* stages,
                   stages_.Get(scope, [&] { return ReadStages(job_, scope); }));
  for (const v1::Stage& stage : *stages) *variant.add_prepare() = stage;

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
