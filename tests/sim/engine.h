#pragma once

#include <set>
#include <string>

#include "tests/sim/world.h"

namespace benchlane::sim {

// One machine's container engines. It checks the promises about images.
class Engine {
 public:
  Engine(World& world, const v1::Machine& description)
      : world_(world), names_(description.engines().begin(), description.engines().end()) {}

  // For each task with an image, as it starts.
  void Admit(const std::string& token, const v1::TaskSpec& spec);
  // Ends a pull well, and returns the digest that it brought.
  std::string Pull(const v1::TaskSpec& spec);

 private:
  World& world_;
  const std::set<std::string> names_;
  std::set<JobImage> pulled_;
};

}  // namespace benchlane::sim
