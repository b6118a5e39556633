#include "server/core/vault.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "db/deletion.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"

namespace benchlane::server {
namespace {

// One that the database has never had may be a newer database's, and has not ended.
bool HasOwnerEnded(db::Connection& db, const std::string& owner) {
  int64_t id = 0;
  if (!absl::SimpleAtoi(owner.substr(owner.find('-') + 1), &id)) return false;
  if (owner == Vault::OfSchedule(id)) return db::WasDeleted(db, "schedules", id);
  if (owner == Vault::OfInquiry(id)) {
    const std::optional<disk::InquiryRecord> record = db::GetInquiry(db, id);
    return record ? record->inquiry().finished_at_ms() != 0 : db::WasDeleted(db, "inquiries", id);
  }
  const std::optional<v1::Job> job = db::GetJob(db, id);
  return owner == Vault::OfJob(id) &&
         (job ? job->finished_at_ms() != 0 : db::WasDeleted(db, "jobs", id));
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

absl::Status Vault::Keep(const std::string& owner, disk::Variables variables) const {
  if (variables.ByteSizeLong() == 0) {
    Erase(owner);  // After a restore an id can come a second time.
    return absl::OkStatus();
  }
  if (folder_.empty()) return Precondition("this server keeps no secrets");
  if (!variables.secrets().empty()) {
    disk::Variables secrets;
    *secrets.mutable_secrets() = variables.secrets();
    variables.set_secrets_digest(Sha256Hex(salt_ + secrets.SerializeAsString()));
  }
  return ReplaceFile(folder_ / owner, variables.SerializeAsString(), Durability::kSynced, 0600);
}

disk::Variables Vault::Read(const std::string& owner) const {
  disk::Variables variables;
  if (!folder_.empty() && !variables.ParseFromString(ReadFile(folder_ / owner).value_or(""))) {
    variables.Clear();
  }
  return variables;
}

void Vault::Erase(const std::string& owner) const {
  if (!folder_.empty()) unlink((folder_ / owner).c_str());
}

int Vault::EraseEnded(db::Connection& db) const {
  int erased = 0;
  for (const std::string& name : NamesIn(folder_)) {
    const bool ended = absl::EndsWith(name, ".tmp") || HasOwnerEnded(db, name);
    if (!ended || !db.error().ok()) continue;
    Erase(name);
    ++erased;
  }
  return erased;
}

std::string MissingSecret(const google::protobuf::RepeatedPtrField<std::string>& names,
                          const disk::Variables& variables) {
  for (const std::string& name : names) {
    if (std::ranges::count(variables.secrets(), name, &v1::Binding::name) == 0) return name;
  }
  return "";
}

}  // namespace benchlane::server
