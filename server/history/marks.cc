#include "server/history/marks.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "db/cases.h"

namespace benchlane::server {
namespace {

// The order of a job file's keys means nothing.
template <typename Messages>
std::string InAnyOrder(const Messages& messages) {
  std::multiset<std::string> sorted;
  for (const auto& message : messages) sorted.insert(message.SerializeAsString());
  return absl::StrJoin(sorted, "\n");
}

std::string ScriptOf(const v1::Command& command) {
  return command.script() + absl::StrJoin(command.argv(), std::string(1, '\0'));
}

// The metric's rule, and that of the metric that it subtracts.
std::string RulesBehind(const v1::CaseSpec& spec, const std::string& metric) {
  const auto rule = std::ranges::find(spec.metrics(), metric, &v1::MetricRule::name);
  if (rule == spec.metrics().end()) return "";
  std::string rules;
  for (v1::MetricRule other : spec.metrics()) {
    if (other.name() != metric && other.name() != rule->minus()) continue;
    other.clear_hint();
    other.clear_better();
    other.clear_unit();
    rules += other.SerializeAsString();
  }
  return rules;
}

std::map<std::string, std::string> PartsOfSpec(const v1::CaseSpec& spec, const v1::Series& series) {
  const auto variant = std::ranges::find(spec.variants(), series.variant(), &v1::VariantSpec::name);
  if (variant == spec.variants().end()) return {};
  const v1::Command& command = variant->command();
  std::string stages;
  for (const v1::Stage& stage : variant->prepare()) {
    absl::StrAppend(&stages, stage.name(), "\n", ScriptOf(stage.command()), "\n");
  }
  return {{"run", ScriptOf(command)},
          {"setup", command.setup()},
          {"params", InAnyOrder(command.params())},
          {"env", InAnyOrder(command.env())},
          {"links", InAnyOrder(command.links())},
          // It bears on a result only where runs are meant to reach it.
          {"timeout", command.timeout_succeeds() ? absl::StrCat(command.timeout_ms()) : ""},
          {"prepare", stages},
          {"workdir", variant->workdir()},
          {"resources", spec.resources().SerializeAsString()},
          {"warmup", absl::StrCat(spec.warmup())},
          {"repeat", absl::StrCat(spec.repeat(), " ", spec.auto_repeat().min())},
          {"metrics", RulesBehind(spec, series.metric())}};
}

}  // namespace

Setting SettingOf(db::Connection& db, const v1::Series& series, const db::StoredPoint& stored) {
  Setting setting{
      .imported = stored.case_id == 0, .host = stored.point.agent(), .unit = stored.unit};
  if (setting.imported) return setting;
  std::set<std::string> hosts, drivers, cpus, kernels;
  for (const db::LaneNode& node : db::NamedNodesOfLane(db, stored.lane_id)) {
    hosts.insert(node.agent_id);
    cpus.insert(node.host.cpu());
    kernels.insert(node.host.kernel());
    for (const v1::Device& device : node.devices.devices()) drivers.insert(device.driver());
  }
  setting.host = absl::StrJoin(hosts, "+");
  setting.driver = absl::StrJoin(drivers, "+");
  setting.cpu = absl::StrJoin(cpus, "+");
  setting.kernel = absl::StrJoin(kernels, "+");
  setting.spec = PartsOfSpec(db::GetCaseSpec(db, stored.case_id), series);
  return setting;
}

void AddMarks(const Setting& before, const Setting& after, v1::Point& point) {
  if (before.imported != after.imported) {
    point.add_marks(after.imported ? "measured to imported" : "imported to measured");
  }
  for (const auto& [name, field] : {std::pair{"host", &Setting::host},
                                    {"driver", &Setting::driver},
                                    {"CPU", &Setting::cpu},
                                    {"kernel", &Setting::kernel},
                                    {"unit", &Setting::unit}}) {
    const std::string &from = before.*field, &to = after.*field;
    if (from != to && !from.empty() && !to.empty()) {
      point.add_marks(absl::StrCat(name, " ", from, " to ", to));
    }
  }
  std::vector<std::string> keys;
  for (const auto& [key, part] : after.spec) {
    if (!before.spec.empty() && before.spec.at(key) != part) keys.push_back(key);
  }
  if (!keys.empty()) point.add_marks("spec changed: " + absl::StrJoin(keys, ", "));
}

}  // namespace benchlane::server
