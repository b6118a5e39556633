#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "absl/status/statusor.h"
#include "lib/base/file.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

#define EXPECT_OK(expression) EXPECT_EQ(::benchlane::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::benchlane::StatusOf(expression), absl::OkStatus())

// Skips a conformance test unless BENCHLANE_CORPUS names the folder of real logs and captures.
#define SKIP_WITHOUT_CORPUS() \
  if (::benchlane::Corpus().empty()) GTEST_SKIP() << "BENCHLANE_CORPUS is not set"

namespace benchlane {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The error's text, or "" for a success.
template <typename T>
std::string ErrorOf(const T& result) {
  return std::string(StatusOf(result).message());
}

// The value. An error fails the test and ends the program, since nothing sensible can follow.
template <typename T>
T Must(absl::StatusOr<T> result) {
  EXPECT_OK(result);
  CHECK(result.ok());
  return *std::move(result);
}

inline fs::path Corpus() { return GetEnv("BENCHLANE_CORPUS"); }

// A folder that is removed with the object.
class TempFolder {
 public:
  TempFolder() {
    std::string name = fs::temp_directory_path() / "benchlane-test-XXXXXX";
    CHECK(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { RemoveTree(path_).IgnoreError(); }

  const fs::path& path() const { return path_; }

  // Writes a file, with the folders that lead to it.
  fs::path Write(const std::string& name, const std::string& bytes, mode_t mode = 0666) const {
    EXPECT_OK(MakeFolders((path_ / name).parent_path()));
    EXPECT_OK(ReplaceFile(path_ / name, bytes, Durability::kAtomic, mode));
    return path_ / name;
  }

 private:
  fs::path path_;
};

}  // namespace benchlane
