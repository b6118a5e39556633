#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "benchlane/v1/model.pb.h"

// One flat map of what produced a run, and the one way to compare two.
namespace benchlane::facts {

using Facts = std::map<std::string, std::string>;

// What is on record of one run.
struct Sources {
  v1::CaseSpec spec;
  std::string variant;
  v1::Source source;
  // Their names.
  std::vector<std::string> secrets;
  // One for each node: its agent, host and devices.
  std::vector<v1::Task> tasks;
  // What each node's agent reported.
  std::vector<v1::Facts> reported;
};

// Every field of the spec that is set is a fact under "spec.", unless spec_facts.cc names it as one
// that has no bearing on a run. So a new key of the job file needs nothing here.
void AddSpecFacts(const v1::CaseSpec& spec, const std::string& variant, Facts& facts);

// Where nodes differ, a fact has their values joined by "+".
Facts FactsOf(const Sources& sources);

v1::Facts ToMessage(const Facts& facts);

// An agent that records the software around a run always gives this fact, if only as "none".
inline constexpr char kPython[] = "python";

// Whether the fact is about that software: Python, a package, a toolkit, an image or an inherited
// variable.
bool IsSoftware(absl::string_view name);

// "numpy" for "python.numpy", and "OMP_NUM_THREADS" for "env.OMP_NUM_THREADS".
absl::string_view SoftwareName(absl::string_view name);

// "numpy 1.26.4 to 2.4.6" for each change of software, the likeliest causes of a change in speed
// first. Past the first few, a last line counts the rest.
std::vector<std::string> DescribeSoftware(const std::vector<v1::FactChange>& changes);

// In the order of their names. If only one side recorded its software, only kPython tells of that.
std::vector<v1::FactChange> Diff(const Facts& before, const Facts& after);

}  // namespace benchlane::facts
