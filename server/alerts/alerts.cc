#include "server/alerts/alerts.h"

#include <array>

#include "db/alerts.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "server/alerts/webhook.h"

namespace benchlane::server {
namespace {

// After each try that failed. There is one try more than pauses.
constexpr std::array kResendPauses = {absl::Seconds(1), absl::Seconds(5), absl::Seconds(30),
                                      absl::Minutes(5), absl::Minutes(30)};

}  // namespace

absl::StatusOr<absl::Duration> Alerts::SendWaiting() {
  ASSIGN_OR_RETURN(const std::vector<db::Alert> waiting, database_.Get(db::WaitingAlerts));
  has_waiting_ = !waiting.empty();
  absl::Duration rest = absl::InfiniteDuration();
  for (const db::Alert& alert : waiting) {
    if (resend_at_[alert.id] > Monotonic()) {
      rest = std::min(rest, resend_at_[alert.id] - Monotonic());
      continue;
    }
    const bool is_last = alert.tries >= std::ssize(kResendPauses);
    // The try is counted first, so that a full disk or a crash cannot make tries without end.
    const auto note = [&](const std::string& error, bool last, int tries) {
      return database_.Write([&](db::Connection& db) {
        db::NoteDelivery(db, alert.id, tries, error, last);
        return absl::OkStatus();
      });
    };
    RETURN_IF_ERROR(note("no answer yet", is_last, alert.tries + 1));
    const absl::Status sent = PostToWebhook(alert.target, alert.body);
    const bool again = absl::IsUnavailable(sent) && !is_last;
    if (!sent.ok()) {
      LogWarning("an alert did not reach webhook ", alert.webhook, ": ", sent.message(),
                 again ? "; it will be tried again" : "");
    }
    resend_at_[alert.id] =
        again ? Monotonic() + kResendPauses[alert.tries] : absl::InfiniteDuration();
    RETURN_IF_ERROR(note(std::string(sent.message()), !again, alert.tries + 1));
    if (!again) resend_at_.erase(alert.id);
    rest = absl::ZeroDuration();
  }
  return rest;
}

}  // namespace benchlane::server
