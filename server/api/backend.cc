#include "server/api/backend.h"

namespace benchlane::server {

Backend::Backend(DataFolder& folder, Settings settings, int most_followers)
    : data(folder),
      coordinator(folder.database(), std::move(settings),
                  [this](const Touched& touched) {
                    for (const std::string& id : touched.agents) notifier.Notify(AgentTopic(id));
                    for (const int64_t id : touched.tasks) notifier.Notify(TaskTopic(id));
                    for (const int64_t id : touched.jobs) notifier.Notify(JobTopic(id));
                    if (!touched.ended_jobs.empty()) tracker.NoteJobEnded();
                  }),
      uploads(folder, coordinator,
              [this](int64_t task_id) { notifier.Notify(TaskTopic(task_id)); }),
      mirrors(folder.git_mirrors()),
      tracker(folder, coordinator, mirrors),
      max_followers(most_followers) {}

}  // namespace benchlane::server
