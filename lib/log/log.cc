#include "lib/log/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "lib/base/text.h"

namespace benchlane {

void WriteLog(bool warning, const std::string& line) {
  static spdlog::logger logger = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  logger.log(warning ? spdlog::level::warn : spdlog::level::info, Printable(line));
}

}  // namespace benchlane
