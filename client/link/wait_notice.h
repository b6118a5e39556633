#pragma once

#include <string>

#include "client/link/console.h"
#include "lib/base/ticker.h"

namespace benchlane::client {

// Says once what a command is waiting for, if this lives longer than a moment.
class WaitNotice {
 public:
  explicit WaitNotice(std::string what)
      : ticker_(absl::Seconds(2), [what = std::move(what), said = false]() mutable {
          if (!std::exchange(said, true)) Say("waiting for ", what);
        }) {}

 private:
  Ticker ticker_;
};

}  // namespace benchlane::client
