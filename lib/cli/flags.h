#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "lib/base/text.h"

// What the three programs' command lines have in common.
namespace benchlane {

// A flag that takes a duration such as 30m, for an absl::Duration or an optional one.
template <typename Target>
CLI::Option* AddSpanOption(CLI::App& app, const std::string& name, Target& target,
                           const std::string& help, absl::Duration least = absl::ZeroDuration()) {
  const auto store = [&target, name, least](const std::string& text) {
    const absl::StatusOr<absl::Duration> span = ParseSpan(text);
    if (!span.ok()) throw CLI::ValidationError(name, std::string(span.status().message()));
    if (*span < least) throw CLI::ValidationError(name, "must be at least " + FormatSpan(least));
    target = *span;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name("DURATION");
}

// A flag that takes a size such as 16GiB.
inline CLI::Option* AddSizeOption(CLI::App& app, const std::string& name, int64_t& target,
                                  const std::string& help) {
  return app.add_option(name, target, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

// Adds --version and --generate, and parses the command line. If the program should end now, as
// after --help or on bad usage, this has said why and returns the exit code.
std::optional<int> ParseFlags(CLI::App& app, int argc, char** argv);

}  // namespace benchlane
