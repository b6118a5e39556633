#include "server/coordinator/images.h"

#include <algorithm>

#include "db/facts.h"
#include "db/file_uses.h"
#include "db/jobs.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"

namespace benchlane::server {
namespace {

constexpr absl::Duration kPullTimeout = absl::Hours(4);

std::string DigestFor(db::Connection& db, v1::Job job, const std::string& image) {
  std::string digest;
  while (true) {
    std::string own = db::FirstFactOfStage(db, job.id(), PullKey(image), spec::kImageDigestFact);
    if (spec::IsImageDigest(own)) digest = std::move(own);
    if (job.origin_kind() != v1::ORIGIN_RETRY && job.origin_kind() != v1::ORIGIN_EXTEND)
      return digest;
    job = db::GetJob(db, job.parent_id()).value_or(v1::Job());
  }
}

bool IsPulling(const AgentState& agent, const std::string& image) {
  return std::ranges::any_of(agent.lanes, [&](const auto& entry) {
    const Lane& other = *entry.second;
    return other.Pulls() && other.CommandOf(other.attempts[0].slot).image() == image;
  });
}

std::optional<Plan> PlanPullOf(Transaction& txn, const Lane& lane, int variant) {
  const v1::Command& pull = lane.pulls[variant];
  if (pull.image().empty()) return std::nullopt;
  const std::string key = PullKey(pull.image()), name = "image " + Printable(pull.image());
  bool pulled = true, busy = false;
  for (const db::LaneNode& node : lane.record.nodes) {
    if (const auto failed = db::FindFailedStage(txn.db, lane.job.id(), node.agent_id, key))
      return db::CaseEnd{v1::STATE_FAILED, name + ": " + failed->reason, failed->run_id};
    if (db::HasPassedAStage(txn.db, lane.job.id(), node.agent_id, key)) continue;
    pulled = false;
    busy |= IsPulling(txn.state.agents.at(node.agent_id), pull.image());
  }
  if (busy) return WaitForWorkspace{};
  if (!pulled) return db::RunSlot{v1::RUN_KIND_PREPARE, variant, spec::kPullPosition};
  if (!pull.image_digest().empty()) return std::nullopt;
  return db::CaseEnd{v1::STATE_FAILED, name + ": its agent gave no digest"};
}

}  // namespace

std::string PullKey(const std::string& image) { return Sha256Hex("image " + image).substr(0, 32); }

bool PinImages(db::Connection& db, Lane& lane) {
  bool changed = false;
  lane.pulls.clear();
  for (v1::VariantSpec& variant : *lane.spec.mutable_variants()) {
    v1::Command& pull = lane.pulls.emplace_back();
    if (variant.command().image().empty()) continue;
    pull.set_image(variant.command().image());
    pull.set_image_digest(DigestFor(db, lane.job, pull.image()));
    pull.set_timeout_ms(absl::ToInt64Milliseconds(kPullTimeout));
    changed |= variant.command().image_digest() != pull.image_digest();
    variant.mutable_command()->set_image_digest(pull.image_digest());
    if (variant.has_profile()) variant.mutable_profile()->set_image_digest(pull.image_digest());
    for (v1::Stage& stage : *variant.mutable_prepare())
      stage.mutable_command()->set_image_digest(pull.image_digest());
  }
  return changed;
}

void PinImagesOfJob(Transaction& txn, int64_t job_id) {
  for (const auto& [id, agent] : txn.state.agents) {
    for (const auto& [case_id, lane] : agent.lanes) {
      if (lane->job.id() != job_id || !PinImages(txn.db, *lane)) continue;
      ChooseWorkspaces(txn.db, *lane);
      for (const std::string& key : lane->workspaces) db::ReviveWorkspace(txn.db, key);
      txn.Touch(*lane);
    }
  }
}

int64_t EndOfPull(Transaction& txn, const Lane& lane) {
  const std::string key = PullKey(lane.CommandOf(lane.attempts[0].slot).image());
  return std::max(txn.now, db::LastEndOfStage(txn.db, lane.job.id(), key) + 1);
}

std::optional<Plan> PlanPull(Transaction& txn, Lane& lane) {
  if (!lane.runs.empty()) return std::nullopt;
  for (int variant = 0; variant < lane.spec.variants_size(); ++variant) {
    if (std::optional<Plan> plan = PlanPullOf(txn, lane, variant)) return plan;
  }
  return std::nullopt;
}

}  // namespace benchlane::server
