#include "client/tipc/words.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/reference.h"

namespace benchlane::tipc {
absl::StatusOr<Words> SplitWords(absl::string_view text) {
  Words words;
  std::string word;
  bool in_word = false;
  char quote = 0;
  const auto end_word = [&] {
    if (std::exchange(in_word, false)) words.push_back(spec::EscapeDollars(word));
    word.clear();
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool escapes = byte == '\\' && quote != '\'' && at + 1 < text.size() &&
                         (quote == 0 || absl::StrContains("\"\\$`", text[at + 1]));
    if (quote == 0 && (byte == ' ' || byte == '\t')) {
      end_word();
      continue;
    }
    if (quote == 0 && !in_word && byte == '#') break;
    in_word = true;
    if (escapes) {
      word += text[++at];
    } else if (quote != 0 && byte == quote) {
      quote = 0;
    } else if (quote == 0 && (byte == '"' || byte == '\'')) {
      quote = byte;
    } else if (quote == 0 && absl::StrContains(";&|<>()`", byte)) {
      return Invalid("the ", Quoted(text.substr(at, 1)), " in ", Quoted(text.substr(at)),
                     " is shell syntax, and no shell runs this line; put it in quotes if the ",
                     "program should get it, or move the command to `setup` in a --with file");
    } else {
      word += byte;
    }
  }
  if (quote != 0) return Invalid("a quote (", std::string(1, quote), ") is not closed; close it");
  end_word();
  return words;
}

std::string ShellText(const Words& words) {
  return absl::StrJoin(words, " ", [](std::string* out, const std::string& word) {
    // A shell would take the first word for an assignment.
    if (ShellQuoted(word) == word && !(out->empty() && absl::StrContains(word, '='))) {
      *out += word;
      return;
    }
    absl::StrAppend(
        out, "\"",
        absl::StrReplaceAll(word, {{"$$", "\\$"}, {"\\", "\\\\"}, {"\"", "\\\""}, {"`", "\\`"}}),
        "\"");
  });
}

}  // namespace benchlane::tipc
