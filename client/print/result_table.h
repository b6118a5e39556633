#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// What says which results these are, as columns for people. What is the same in every row goes into
// a caption and not into a column.
class ResultLabels {
 public:
  explicit ResultLabels(const std::vector<v1::Result>& results);

  const std::string& caption() const { return caption_; }
  // Up to the metric, and from the device on.
  const std::vector<std::string>& leading_headers() const { return leading_headers_; }
  std::vector<std::string> Leading(const v1::Result& result) const;
  std::vector<std::string> Trailing(const v1::Result& result) const;
  static std::vector<std::string> TrailingHeaders();

 private:
  bool one_job_ = true;
  bool one_name_ = true;
  bool one_device_ = true;
  bool one_commit_ = true;
  std::vector<std::string> varying_params_;
  std::vector<std::string> leading_headers_;
  std::string caption_;
};

// Doubts, as marks in a table and lines below it.
class Footnotes {
 public:
  std::string Mark(const google::protobuf::RepeatedPtrField<v1::Doubt>& doubts);
  std::string Render(Format format) const;

 private:
  std::vector<std::string> notes_;
};

std::vector<std::string> Joined(const std::vector<std::vector<std::string>>& parts);

// The keys that say which result a record belongs to.
Json ResultKey(const v1::Result& result);
Json ResultJson(const v1::Result& result);

// A figure of the result, with the digits that its spread supports.
std::string FormatFigure(const v1::Result& result, double figure);
// The standard deviation, relative to the value where that means something.
std::string FormatSpread(const v1::Result& result);

// One row for each result, with its spread, under its caption. People get the first `most_rows`.
std::string RenderResults(const std::vector<v1::Result>& results, Format format,
                          size_t most_rows = SIZE_MAX);

}  // namespace benchlane::client
