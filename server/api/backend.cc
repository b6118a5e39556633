#include "server/api/backend.h"

namespace benchlane::server {

Backend::Backend(DataFolder& folder, Settings settings, int most_followers)
    : data(folder),
      coordinator(folder.database(), std::move(settings),
                  [this](const Touched& touched) { Spread(touched); }),
      uploads(folder, coordinator,
              [this](int64_t task_id) { notifier.Notify(TaskTopic(task_id)); }),
      mirrors(folder.git_mirrors()),
      // A private server shares its machine with the runs.
      changes(folder.database(),
              [this] { return !coordinator.settings().is_private || coordinator.Idle(); }),
      alerts(folder.database()),
      inquiries(folder.database(), coordinator, mirrors, alerts),
      schedules(folder, coordinator, mirrors, inquiries, alerts),
      max_followers(most_followers) {}

// They wake one another, so none may be destroyed while another runs.
Backend::~Backend() {
  schedules.Stop();
  inquiries.Stop();
  alerts.Stop();
  changes.Stop();
}

void Backend::Spread(const Touched& touched) {
  for (const std::string& id : touched.agents) notifier.Notify(AgentTopic(id));
  for (const int64_t id : touched.tasks) {
    notifier.Notify(TaskTopic(id));
    uploads.growing_logs().Drop(id);
  }
  for (const int64_t id : touched.jobs) notifier.NotifyPaced(JobTopic(id));
  if (touched.ended_jobs.empty()) return;
  for (const int64_t id : touched.ended_jobs) {
    notifier.Notify(JobTopic(id));
    changes.NoteEnded(id);
  }
  schedules.Wake();
  inquiries.Wake();
}

void Backend::StartBackground() {
  schedules.Start();
  inquiries.Start();
  alerts.Start();
  changes.Start();
}

bool Backend::Idle() {
  return coordinator.Idle() && schedules.Idle() && inquiries.Idle() && alerts.Idle() &&
         changes.Idle();
}

}  // namespace benchlane::server
