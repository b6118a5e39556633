#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>

#include "client/print/history/selection.h"
#include "lib/import/layout.h"

// Flags that history, changes and import have in common.
namespace benchlane::client {

// One of the words in `choices`.
template <typename Enum>
CLI::Option* AddChoiceOption(CLI::App& command, const std::string& flag, Enum& target,
                             const std::map<std::string, Enum>& choices, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& [word, value] : choices) words.push_back(word);
  return command
      .add_option_function<std::string>(
          flag, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(words))
      ->option_text(CLI::detail::join(words, "|"));
}

inline CLI::Option* AddListOption(CLI::App& command, const std::string& flag, const char* type,
                                  std::vector<std::string>& target, const std::string& help) {
  return command.add_option(flag, target, help)->type_name(type)->allow_extra_args(false);
}

inline CLI::Option* AddBetterOption(CLI::App& command, v1::Better& better) {
  return AddChoiceOption(command, "--better", better,
                         {{"higher", v1::BETTER_HIGHER}, {"lower", v1::BETTER_LOWER}},
                         "Which way the values improve");
}

inline void AddSelectionFlags(CLI::App& command, Selection& selection, bool& dirty) {
  AddListOption(command, "--where", "NAME=VALUE", selection.where,
                "Only series with this parameter; repeat a name for either value");
  AddListOption(command, "--metric", "NAME", selection.metrics,
                "Only this metric; may be repeated");
  command.add_option("--since", selection.since, "Only since then: 7d, or 2026-01-31")
      ->type_name("WHEN");
  command.add_flag("--dirty", dirty, "Also count runs from a dirty working tree");
}

// How dates and numbers are spelled.
inline std::vector<CLI::Option*> AddSpellingFlags(CLI::App& command, importing::CsvOptions& csv) {
  using importing::DateOrder;
  using importing::Decimal;
  const auto load_zone = [&csv](const std::string& name) {
    if (absl::LoadTimeZone(name, &csv.dates.zone)) return;
    throw CLI::ValidationError("--tz", "no zone is called " + Quoted(name) + "; try Asia/Shanghai");
  };
  return {
      command.add_option("--date-column", csv.date_column, "The column that holds the dates")
          ->type_name("HEADER"),
      AddChoiceOption(command, "--date-order", csv.dates.order,
                      {{"dmy", DateOrder::kDayMonthYear},
                       {"mdy", DateOrder::kMonthDayYear},
                       {"ymd", DateOrder::kYearMonthDay}},
                      "Where the dates do not show it"),
      command.add_option("--year", csv.dates.year, "The first row's year, where dates have none")
          ->check(CLI::Range(1970, 9999).description(""))
          ->type_name("YEAR"),
      command
          .add_option_function<std::string>("--tz", load_zone,
                                            "The zone of times that name none (default: UTC)")
          ->type_name("ZONE"),
      AddChoiceOption(command, "--decimal", csv.decimal,
                      {{"point", Decimal::kPoint}, {"comma", Decimal::kComma}},
                      "The decimal mark, where the numbers do not show it")};
}

}  // namespace benchlane::client
