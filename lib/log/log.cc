#include "lib/log/log.h"

#include <cstdio>

#include "absl/time/clock.h"
#include "lib/base/text.h"

namespace benchlane {

void WriteLog(bool warning, const std::string& line) {
  static const absl::TimeZone zone = absl::LocalTimeZone();
  const std::string stamp = absl::FormatTime("%Y-%m-%d %H:%M:%E3S", absl::Now(), zone);
  // One call, which holds the stream's lock, so the lines of threads do not mix.
  std::fputs(absl::StrCat(stamp, warning ? " warning: " : " info: ", Printable(line), "\n").c_str(),
             stderr);
}

}  // namespace benchlane
