#include "lib/facts/facts.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "lib/spec/job.h"
#include "tests/support/testing.h"

namespace benchlane::facts {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using testing::ElementsAre;

v1::CaseSpec SpecOf(const std::string& yaml) {
  v1::JobDefinition definition;
  definition.add_files()->set_text(yaml);
  v1::CaseSpec first;
  Must(spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
    first = spec;
    return absl::OkStatus();
  }));
  return first;
}

std::vector<std::string> Changes(const v1::CaseSpec& before, const v1::CaseSpec& after) {
  std::vector<std::string> lines;
  for (const v1::FactChange& change : Diff(FactsOf({before}), FactsOf({after}))) {
    lines.push_back(absl::StrCat(change.name(), ": ", change.before(), " > ", change.after()));
  }
  return lines;
}

std::vector<std::string> Changes(const std::string& before, const std::string& after) {
  return Changes(SpecOf(before), SpecOf(after));
}

TEST(Facts, AKeyOfTheJobFileIsOneFactUnderItsOwnName) {
  const std::string job = "prepare: {build: make}\nrun: x\n";
  EXPECT_THAT(Changes(job + "timeout: 1s", job + "timeout: 2s"),
              testing::Contains("spec.timeout: 1s > 2s"));
  EXPECT_THAT(Changes(job + "env: {A: 1, B: 2}", job + "env: {B: 2, A: 3}"),
              ElementsAre("spec.env.A: 1 > 3"));
  EXPECT_THAT(Changes(job, job + "env: {A: ''}"), ElementsAre(R"(spec.env.A:  > "")"));
  EXPECT_THAT(Changes("run: [x, 'a b']", "run: [x, a, b]"),
              ElementsAre("spec.run: [x, 'a b'] > [x, a, b]"));
  EXPECT_THAT(Changes("run: [x, a]", "run: x a"), ElementsAre("spec.run: [x, a] > x a"));
  EXPECT_THAT(Changes("run: x\nprepare: {a: m, b: n}", "run: x\nprepare: {b: n, a: m}"),
              ElementsAre("spec.prepare: a, b > b, a"));
  EXPECT_THAT(
      Changes(job + "metrics: {v: {after: v}}", job + "metrics: {v: {after: v, reduce: max}}"),
      ElementsAre("spec.metrics.v.reduce:  > max"));
  EXPECT_THAT(Changes(job, "prepare: {build: make all}\nrun: x\n"),
              ElementsAre("spec.prepare.build.run: make > make all"));
  const std::string lenient = job + "on_timeout: succeed\n";
  EXPECT_THAT(
      Changes(lenient + "profile: {run: y}", lenient + "profile: {run: y, on_timeout: fail}"),
      ElementsAre("spec.profile.on_timeout.succeed:  > none"));
  EXPECT_THAT(Changes(job, job + "compare: {tolerance: 9%}"), testing::IsEmpty());
}

// Sets a field that is not a message to something else than it has.
void Alter(Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& values = *message.GetReflection();
  const std::string text = field->cpp_type() == FieldDescriptor::CPPTYPE_STRING
                               ? "'" + field->name() + "'"
                           : field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL ? "true"
                           : field->enum_type() != nullptr                      ? "2"
                                                                                : "77";
  if (!field->is_repeated()) values.ClearField(&message, field);
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFieldValueFromString(text, field, &message))
      << field->full_name();
}

// Adds the name of each field below `part`, which lies in `whole`, that changes no fact. A stage's
// and a profile's command are of the type of the job's own, so they are not tried again.
void FindSilentFields(v1::CaseSpec& whole, Message& part, std::set<std::string>& silent) {
  const google::protobuf::Reflection& values = *part.GetReflection();
  for (int i = 0; i < part.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = part.GetDescriptor()->field(i);
    if (field->message_type() == nullptr) {
      const Facts before = FactsOf({whole, whole.variants(0).name()});
      Alter(part, field);
      if (before == FactsOf({whole, whole.variants(0).name()}))
        silent.insert(part.GetDescriptor()->name() + "." + field->name());
    } else if (std::set<std::string>{"CaseSpec.params", "CaseSpec.compare", "CaseSpec.parity",
                                     "VariantSpec.source", "VariantSpec.profile", "Stage.command"}
                   .count(part.GetDescriptor()->name() + "." + field->name()) == 0) {
      if (field->is_repeated() && values.FieldSize(part, field) == 0)
        values.AddMessage(&part, field);
      FindSilentFields(whole,
                       field->is_repeated() ? *values.MutableRepeatedMessage(&part, field, 0)
                                            : *values.MutableMessage(&part, field),
                       silent);
    }
  }
}

TEST(Facts, EveryFieldOfASpecIsAFactButForThoseThatBearOnNoRun) {
  v1::CaseSpec spec = SpecOf("run: x");
  std::set<std::string> silent;
  FindSilentFields(spec, spec, silent);
  EXPECT_THAT(silent,
              ElementsAre("AutoRepeat.budget_grows", "AutoRepeat.budget_ms", "AutoRepeat.max",
                          "CaseSpec.from_stage", "CaseSpec.gated_comparisons", "CaseSpec.positions",
                          "CaseSpec.strict_gate", "Checkout.natives_differ", "Checkout.path",
                          "Command.image_digest", "GitSource.ref", "MetricRule.headline",
                          "MetricRule.hint", "MetricRule.tolerance", "VariantSpec.name"));
}

TEST(Facts, NodesThatDifferAreJoined) {
  Sources sources;
  for (const char* driver : {"560", "550", "560"})
    sources.tasks.emplace_back().add_devices()->set_driver(driver);
  sources.reported.push_back(ToMessage({{"python.numpy", "2.1"}}));
  EXPECT_EQ(FactsOf(sources),
            (Facts{{"device.count", "3"}, {"device.driver", "550+560"}, {"python.numpy", "2.1"}}));
}

}  // namespace
}  // namespace benchlane::facts
