#include "lib/spec/service.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/text.h"
#include "lib/metrics/load/load.h"
#include "lib/metrics/names.h"
#include "lib/spec/command.h"
#include "lib/spec/reference.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

// What vLLM's own benchmarks allow.
constexpr int64_t kDefaultReadyMs = int64_t{20} * 60 * 1000;

absl::StatusOr<std::string> ReadServiceText(const Node& service, const char* key) {
  const Node* field = service.Find(key);
  if (field == nullptr) return "";
  ASSIGN_OR_RETURN(const std::string text, ReadScript(*field));
  return std::string(absl::StripAsciiWhitespace(text));
}

// Whether it is an axis of the load, or a variable of `env` that names one.
bool DependsOnLoad(const Node& job, absl::string_view name, const Scope& scope) {
  const Node* env = job.Find("env");
  const Node* variable = env == nullptr ? nullptr : env->Find(name);
  return scope.IsLoadAxis(name) ||
         (variable != nullptr &&
          std::ranges::any_of(MentionedNames(variable->text),
                              [&](absl::string_view each) { return scope.IsLoadAxis(each); }));
}

}  // namespace

absl::Status ReadService(const Node& job, Scope& scope, v1::Command& command) {
  const Node* node = job.Find("service");
  if (node == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(ExpectKeys(*node, {"run", "ready", "reset", "timeout", "counters"}));
  v1::Service& service = *command.mutable_service();
  ASSIGN_OR_RETURN(*service.mutable_run(), ReadServiceText(*node, "run"));
  ASSIGN_OR_RETURN(*service.mutable_ready(), ReadServiceText(*node, "ready"));
  ASSIGN_OR_RETURN(*service.mutable_reset(), ReadServiceText(*node, "reset"));
  if (service.run().empty() || service.ready().empty()) {
    return node->where.Error(R"("service" needs "run", its command, and "ready", a path such as )",
                             "/health or a command that succeeds once it is ready");
  }
  if (RE2::FullMatch(service.ready(), R"(https?://\S*)")) {
    return node->Find("ready")->where.Error(
        R"("ready" is an address; give only its path, such as )",
        "/health, and start the service on $BENCHLANE_PORT");
  }
  for (const std::string* text : {&service.run(), &service.ready(), &command.setup()}) {
    for (const absl::string_view name : MentionedNames(*text)) {
      if (!DependsOnLoad(job, name, scope)) continue;
      return node->where.Error("one start of the service meets every load, so neither it nor ",
                               R"("setup" can use )", Quoted(name),
                               R"(; move its axis to "matrix")");
    }
  }
  service.set_timeout_ms(kDefaultReadyMs);
  if (const Node* timeout = node->Find("timeout")) {
    ASSIGN_OR_RETURN(const int64_t ms, scope.Milliseconds(*timeout));
    if (ms == 0) return timeout->where.Error(R"("timeout" is 0; give a time such as 30m)");
    service.set_timeout_ms(ms);
  }
  service.set_counters("/metrics");
  if (const Node* counters = node->Find("counters")) {
    ASSIGN_OR_RETURN(*service.mutable_counters(), scope.Label(*counters));
    if (!RE2::FullMatch(service.counters(), "/[!-~]*"))
      return counters->where.Error(R"("counters" takes a path, such as /metrics)");
  }
  return absl::OkStatus();
}

absl::Status CheckServedCase(const Node& job, const v1::CaseSpec& spec) {
  const v1::Command& command = spec.variants(0).command();
  const bool swept = metrics::IsSwept(command);
  const Where& where =
      swept ? job.Find(command.has_service() ? "service" : "load")->where : job.where;
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (!rule.counter().empty() && rule.preset().empty() && !command.has_service())
      return where.Error(Quoted(rule.name()), R"( is a counter, and the job has no "service")");
    if (swept && rule.node() != 0) {
      return where.Error("the first node alone puts on the load, so ", Quoted(rule.name()),
                         R"( can have no "node")");
    }
    if (swept && (rule.name() == metrics::kTimeToReady || rule.name() == metrics::kSloThroughput ||
                  rule.name() == metrics::kSloLoad)) {
      return where.Error("benchlane gives ", Quoted(rule.name()),
                         R"( itself; remove it from "metrics")");
    }
  }
  if (!swept) return absl::OkStatus();
  if (spec.compare().duet())
    return where.Error("a duet would pause a service while it is asked; use `method: pairs`");
  if (command.timeout_succeeds()) {
    return where.Error("a sweep that reaches its timeout is not whole, so it takes no ",
                       "`on_timeout: succeed`; limit each point in the command");
  }
  if (!command.has_service() && spec.resources().nodes() > 1)
    return where.Error(R"(on several nodes "load" needs a "service"; or use "matrix")");
  return absl::OkStatus();
}

}  // namespace benchlane::spec
