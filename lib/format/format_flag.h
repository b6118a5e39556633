#pragma once

#include <CLI/CLI.hpp>

#include "lib/format/listing.h"

namespace benchlane {

inline void AddFormatFlag(CLI::App& app, Format& format) {
  const auto store = [&format](const std::string& name) {
    format = name == "json"       ? Format::kJson
             : name == "csv"      ? Format::kCsv
             : name == "markdown" ? Format::kMarkdown
                                  : Format::kTable;
  };
  app.add_option_function<std::string>("--format", store, "How to print the data (default: table)")
      ->check(CLI::IsMember({"table", "json", "csv", "markdown"}))
      ->option_text("table|json|csv|markdown");
}

}  // namespace benchlane
