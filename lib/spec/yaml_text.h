#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// What has to be learnt from a job file's own text, because yaml-cpp does not tell.
namespace benchlane::spec {

// `bytes` with LF line ends and no byte-order mark, if it is text that a job file may hold.
absl::StatusOr<std::string> CleanYamlText(absl::string_view file, absl::string_view bytes);

// The text of the node at `position`, past its anchor, to the end of the file.
absl::string_view NodeText(absl::string_view text, size_t position);

// Whether `node_text` begins with a spelling of null.
bool StartsWithNull(absl::string_view node_text);

// Whether `node_text` opens a quote that is still open at the file's end or at an unindented line.
bool StartsUnclosedQuote(absl::string_view node_text);

// yaml-cpp's `message` about `line` (from 1) in plain words, with the likely fix.
std::string ExplainSyntaxError(absl::string_view text, int line, absl::string_view message);

// Whether a line, or a value without quotes, has a no-break space or its like in its indentation or
// after its key. YAML takes that for a letter.
bool HasFalseSpace(absl::string_view text);
inline constexpr char kFalseSpace[] =
    "a no-break space or another special space, as a copy from a web page leaves; type a plain one";

}  // namespace benchlane::spec
