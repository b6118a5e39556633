// A pure core: from one device's samples during a command to whether the command used it.
#pragma once

#include <vector>

#include "benchlane/watch/watch.pb.h"

namespace benchlane::agent {

class Presence {
 public:
  // Without `shows_load`, a utilisation of 0 says nothing.
  void Add(const watch::DeviceSample& sample, bool shows_load);

  // `lane` has all the command's devices. False wherever the samples cannot tell.
  bool WasIdle(const std::vector<Presence>& lane) const;

 private:
  int samples_ = 0;
  // A sample showed a process of the command, or one that may have been.
  bool had_process_ = false, may_have_had_process_ = false;
  // Likewise for work.
  bool worked_ = false, may_have_worked_ = false;
};

}  // namespace benchlane::agent
