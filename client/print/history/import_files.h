#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/link/session.h"
#include "lib/import/batch.h"
#include "lib/import/layout.h"

namespace benchlane::client {

absl::StatusOr<int64_t> ModifiedAt(const fs::path& path);

// Absent for an empty text.
absl::StatusOr<std::optional<int64_t>> ReadDateFlag(const std::string& text,
                                                    const absl::TimeZone& zone);

// Whether the paths are surely not a harness's results, going by their names.
bool AreSheetsOrSpeedFiles(const std::vector<std::string>& paths);

// "-" is standard input.
absl::StatusOr<importing::Sheet> LoadSheet(const std::string& path);

struct ImportInputs {
  // CSV files, or else speed files and folders of them.
  std::vector<std::string> paths;
  importing::CsvOptions csv;
  // Of all the files, unless they are CSV.
  std::string date;
};

// Sets the options that follow from the kind of the files.
absl::Status ReadImportInputs(const ImportInputs& inputs, importing::Batch& batch,
                              v1::ImportRequest::Options& options);

absl::StatusOr<v1::ImportResponse> SendImport(Session& session, const importing::Batch& batch,
                                              const v1::ImportRequest::Options& options);

}  // namespace benchlane::client
