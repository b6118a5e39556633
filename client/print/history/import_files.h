#pragma once

#include <string>
#include <vector>

#include "client/link/session.h"
#include "lib/import/batch.h"
#include "lib/import/layout.h"

namespace benchlane::client {

// "-" is standard input.
absl::StatusOr<importing::Sheet> LoadSheet(const std::string& path);

struct ImportInputs {
  // CSV files, or else speed files and folders of them.
  std::vector<std::string> paths;
  importing::CsvOptions csv;
  // Of all the speed files.
  std::string date;
};

// Sets the options that follow from the kind of the files.
absl::Status ReadImportInputs(const ImportInputs& inputs, importing::Batch& batch,
                              v1::ImportRequest::Options& options);

absl::StatusOr<v1::ImportResponse> SendImport(Session& session, const importing::Batch& batch,
                                              const v1::ImportRequest::Options& options);

}  // namespace benchlane::client
