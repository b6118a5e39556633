#pragma once

#include <map>
#include <string>
#include <vector>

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

// In the order of their names.
std::vector<v1::FactChange> Diff(const Facts& before, const Facts& after);

}  // namespace benchlane::facts
