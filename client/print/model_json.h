#pragma once

#include "client/print/labels.h"
#include "lib/format/listing.h"

// The model's parts as `--format json` gives them.
namespace benchlane::client {

Json ParamsJson(const Params& params);
// RFC 3339 in UTC; null for 0.
Json TimeJson(int64_t ms);
Json TextsJson(const google::protobuf::RepeatedPtrField<std::string>& texts);
Json DoubtsJson(const google::protobuf::RepeatedPtrField<v1::Doubt>& doubts);
// In the order of their names.
Json FactsJson(const v1::Facts& facts);
Json JobJson(const v1::Job& job);
Json NotesJson(const v1::Job& job);
Json CaseJson(const v1::Case& item);
Json RunJson(const v1::Run& run);

}  // namespace benchlane::client
