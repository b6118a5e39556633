#pragma once

#include <string>

#include "lib/format/listing.h"

// Markdown for a forge, where a word can also call a person, link an issue or give a command, and
// where a backslash stops none of that. Only code is left alone.
namespace benchlane::client {

// One line that reads as `text`: each word that could be more than a word is set as code.
std::string AsWords(const std::string& text);

std::string AsMarkdownTable(const TextTable& table);

// `lines` end in a line feed.
std::string AsCodeBlock(const std::string& lines);

}  // namespace benchlane::client
