#include "server/coordinator/vault.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "db/deletion.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/schedules.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"

namespace benchlane::server {
namespace {

bool IsSpent(db::Connection& db, const std::string& file, bool unknown) {
  int64_t id = 0;
  if (!absl::SimpleAtoi(file.substr(file.find('-') + 1), &id)) return false;
  const auto is_gone = [&](const char* table) { return unknown || db::WasDeleted(db, table, id); };
  if (file == Vault::FileOfSchedule(id)) return !db::GetSchedule(db, id) && is_gone("schedules");
  if (file == Vault::FileOfInquiry(id)) {
    const std::optional<disk::InquiryRecord> record = db::GetInquiry(db, id);
    return record ? record->inquiry().finished_at_ms() != 0 : is_gone("inquiries");
  }
  const std::optional<v1::Job> job = db::GetJob(db, id);
  return file == Vault::FileOfJob(id) && (job ? job->finished_at_ms() != 0 : is_gone("jobs"));
}

}  // namespace

absl::StatusOr<Vault> Vault::Open(const fs::path& folder) {
  RETURN_IF_ERROR(MakeFolders(folder, 0700));
  const fs::path salt = folder / "salt";
  // A server must start on a full disk. The salt then lasts only as long as the server.
  const std::string fresh = RandomHex(32);
  if (!PathExists(salt)) ReplaceFile(salt, fresh, Durability::kSynced, 0600).IgnoreError();
  Vault vault;
  vault.folder_ = folder;
  vault.salt_ = ReadFile(salt).value_or(fresh);
  return vault;
}

Vault::Owner Vault::Of(const v1::Job& job) {
  return {FileOfJob(job.id()), absl::StrCat(job.created_at_ms())};
}

Vault::Owner Vault::Of(const disk::ScheduleRecord& schedule) {
  return {FileOfSchedule(schedule.schedule().id()),
          absl::StrCat(schedule.schedule().user(), " ", schedule.request_id())};
}

Vault::Owner Vault::Of(const v1::Inquiry& inquiry) {
  return {FileOfInquiry(inquiry.id()), absl::StrCat(inquiry.created_at_ms())};
}

absl::Status Vault::Keep(const Owner& owner, disk::Variables variables) const {
  if (variables.ByteSizeLong() == 0) {
    Erase(owner.file);  // After a restore an id can come a second time.
    return absl::OkStatus();
  }
  if (folder_.empty()) return Precondition("this server keeps no secrets");
  if (!variables.secrets().empty()) {
    disk::Variables secrets;
    *secrets.mutable_secrets() = variables.secrets();
    variables.set_secrets_digest(Sha256Hex(salt_ + secrets.SerializeAsString()));
    variables.set_owner_mark(owner.mark);
  }
  return ReplaceFile(folder_ / owner.file, variables.SerializeAsString(), Durability::kSynced,
                     0600);
}

disk::Variables Vault::Read(const Owner& owner) const {
  disk::Variables variables;
  if (folder_.empty() || !variables.ParseFromString(ReadFile(folder_ / owner.file).value_or("")) ||
      (!variables.secrets().empty() && variables.owner_mark() != owner.mark)) {
    variables.Clear();
  }
  return variables;
}

void Vault::Erase(const std::string& file) const {
  if (!folder_.empty()) unlink((folder_ / file).c_str());
}

void Vault::EraseSpent(db::Connection& db, bool unknown) const {
  std::vector<std::string> files = NamesIn(folder_);
  std::erase_if(files, [&](const std::string& file) {
    return !absl::EndsWith(file, ".tmp") && !IsSpent(db, file, unknown);
  });
  if (!db.error().ok() || files.empty()) return;
  for (const std::string& file : files) Erase(file);
  LogInfo("erased ", Count(std::ssize(files), "file"), " of secrets that nothing needs");
}

std::string MissingSecret(const google::protobuf::RepeatedPtrField<std::string>& names,
                          const disk::Variables& variables) {
  for (const std::string& name : names) {
    if (std::ranges::count(variables.secrets(), name, &v1::Binding::name) == 0) return name;
  }
  return "";
}

}  // namespace benchlane::server
