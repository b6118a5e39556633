#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {

// A new job: its id alone, so that `$(benchlane submit job.yaml)` works, or its record.
inline std::string RenderJobId(const v1::Job& job, Format format) {
  if (IsForPeople(format)) return absl::StrCat(job.id(), "\n");
  if (format == Format::kJson) return RenderJson(JobJson(job));
  return Render({.records = Json::array({JobJson(job)})}, format);
}

}  // namespace benchlane::client
