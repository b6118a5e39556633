#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/history.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// A ratio means something only between positive levels.
bool HasRatio(const v1::Change& change);

// "better" or "worse"; empty if the metric has no direction.
std::string VerdictOnChange(const v1::Change& change);

// "+12.3%", or the difference where the levels are not both positive.
std::string SizeOfChange(const v1::Change& change);

// What else changed with it, and what a paired run and people made of it.
std::string NotesOnChange(const v1::Change& change);

// With `from_file`, a point's id is its line in the file.
Json ChangeJson(const v1::Change& change, bool from_file);
std::string RenderChanges(const std::vector<v1::Change>& changes, bool from_file, Format format);

}  // namespace benchlane::client
