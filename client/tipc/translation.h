#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/spec.pb.h"
#include "client/tipc/repository.h"
#include "client/tipc/trainer.h"
#include "lib/format/listing.h"

// What `tipc` and `tipc dy2static` share on the way from a config to a job.
namespace benchlane::tipc {

struct Request {
  Repository repository;
  // Absolute.
  fs::path config;
  // Empty: upstream's.
  Words python;
  // The user's --with files and flags, as job files to lay over the config's job.
  v1::JobDefinition overlay;
};

// A job before the user's keys are laid over it.
struct Translation {
  Json keys;
  // Shell text and stages that follow the user's own, since they need the user's Python.
  std::vector<std::string> setup;
  Json stages = Json::object();
  // What the job changes in its copy of the repository, if anything.
  std::string edits;

  // The trainer that a case's shell text comes down to.
  struct Scripted {
    Json params;
    // Empty: every variant.
    std::string variant;
    Words argv;
  };
  std::vector<Scripted> scripted;
  // TrainerSettings::here.
  std::string here;
  std::vector<std::string> warnings;
};

// What the user's keys say that the translation depends on.
struct Choices {
  const Vendor* vendor = nullptr;
  std::optional<int> devices;
  bool workdir = false;
};

// Refuses keys that would make the results' names untrue, such as `run`.
absl::StatusOr<Choices> ReadChoices(const v1::JobDefinition& overlay);

// The keys and the setup that every job has. `scripted`: its trainers will run from shell text.
Translation StartTranslation(const Request& request, bool scripted);

// Adds a stage that runs in the folder of upstream's scripts.
void AddStage(const Request& request, const std::string& name, const std::string& script,
              Translation& job);

// Adds what the model and a move to another vendor need before this trainer can run.
void PrepareFor(const Trainer& trainer, const Block& block, const Request& request,
                Translation& job);

// Warns of a `$` that upstream's shell would expand.
void WarnOfDollars(Lines lines, Translation& job);

// Whether the case has each of `params`.
bool HasParams(const google::protobuf::RepeatedPtrField<v1::Param>& actual, const Json& params);

// For a dry run: gives the case its trainers' own words, and the paths of this machine.
void ShowAsUpstream(const Translation& job, const Repository& repository, v1::CaseSpec& spec);

}  // namespace benchlane::tipc
