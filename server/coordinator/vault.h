#pragma once

#include <string>

#include "benchlane/disk/records.pb.h"
#include "benchlane/disk/tracking_records.pb.h"
#include "db/sqlite.h"

namespace benchlane::server {

// What jobs, schedules and inquiries take from the shell that submitted them: their secrets and, on
// a private server, all of its environment. Each has a file of its own, apart from the database, so
// that it outlasts a restart and is in no backup. Safe for many threads.
class Vault {
 public:
  // With no folder it holds nothing.
  Vault() = default;
  // Makes the folder if need be.
  static absl::StatusOr<Vault> Open(const fs::path& folder);

  struct Owner {
    std::string file;
    // An older copy of the database hands out ids again. This tells two with one id apart.
    std::string mark;
  };
  static Owner Of(const v1::Job& job);
  static Owner Of(const disk::ScheduleRecord& schedule);
  static Owner Of(const v1::Inquiry& inquiry);
  static std::string FileOfJob(int64_t id) { return std::to_string(id); }
  static std::string FileOfSchedule(int64_t id) { return "schedule-" + std::to_string(id); }
  static std::string FileOfInquiry(int64_t id) { return "inquiry-" + std::to_string(id); }

  // Takes the place of what `owner` had, and returns when that would survive a power cut.
  absl::Status Keep(const Owner& owner, disk::Variables variables) const;
  // Empty if there is none.
  disk::Variables Read(const Owner& owner) const;
  void Erase(const std::string& file) const;

  // Erases what a crash left of those that have ended and, with `unknown`, the files of owners that
  // the database has never had, which may be a newer one's. No Keep may be under way.
  void EraseSpent(db::Connection& db, bool unknown) const;

 private:
  fs::path folder_;
  std::string salt_;
};

// The first of `names` that `variables` has no secret for, or "".
std::string MissingSecret(const google::protobuf::RepeatedPtrField<std::string>& names,
                          const disk::Variables& variables);

}  // namespace benchlane::server
