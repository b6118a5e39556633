#include "client/tipc/output/dy2static_tree.h"

#include <set>

#include "absl/strings/str_join.h"
#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/tipc/formats.h"
#include "client/tipc/output/files.h"

namespace benchlane::tipc {
namespace {

std::string BlockAsTrained(const Block& block) {
  std::string text;
  for (int place = 1; place <= Block::kSetUp; ++place) {
    absl::StrAppend(&text, place == Block::kGpuList ? "gpu_list:0" : block[place].text, "\n");
  }
  return text;
}

// Saves one side's log and losses, and returns the losses' line.
absl::StatusOr<std::string> SaveSide(client::Session& session, const v1::Run* run,
                                     const std::string& metric, const fs::path& folder,
                                     const std::string& block, const char* side) {
  RETURN_IF_ERROR(SaveOutput(session, run, "", folder,
                             absl::StrCat(block, "_python_train_infer_", side, "_output.txt")));
  std::vector<double> steps;
  if (run != nullptr && run->state() == v1::STATE_SUCCEEDED) {
    absl::StatusOr<std::vector<double>> fetched = client::FetchSteps(session, run->id(), metric);
    if (!absl::IsNotFound(fetched.status())) {
      ASSIGN_OR_RETURN(steps, std::move(fetched));
    }
  }
  const std::string line =
      absl::StrJoin(steps, " ", [](std::string* out, double step) { *out += PythonFloat(step); }) +
      "\n";
  RETURN_IF_ERROR(SaveText(folder, absl::StrCat(block, "_", side, "_loss.txt"), line));
  return line;
}

absl::Status WarnIfSetUpFailed(client::Session& session, const v1::Run* run, const Block& block) {
  if (run == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::RunDetail detail, client::FetchRun(session, run->id()));
  for (const v1::Artifact& artifact : detail.artifacts()) {
    if (artifact.name() != kSetUpFailed) continue;
    client::Say("warning: ", block[Block::kSetUp].where, ": the set-up command of ",
                Quoted(HeaderName(block[Block::kHeader])), " failed, and training went on");
  }
  return absl::OkStatus();
}

// Returns the block's status line.
absl::StatusOr<std::string> WriteBlock(client::Session& session, const std::vector<v1::Run>& runs,
                                       const v1::Case& item, const v1::ParityRow& parity,
                                       const Block& block, const Dialect& dialect,
                                       const fs::path& folder) {
  const std::string name = HeaderName(block[Block::kHeader]);
  RETURN_IF_ERROR(SaveText(folder, "dy2static_" + name + ".txt", BlockAsTrained(block)));
  RETURN_IF_ERROR(
      WarnIfSetUpFailed(session, LastRunOf(runs, item, v1::RUN_KIND_MEASURE, kDygraph), block));
  const auto save = [&](const char* variant, const char* side) {
    return SaveSide(session, LastRunOf(runs, item, v1::RUN_KIND_MEASURE, variant),
                    item.spec().parity().metric(), folder, name, side);
  };
  ASSIGN_OR_RETURN(const std::string dygraph, save(kDygraph, "dygraph"));
  ASSIGN_OR_RETURN(const std::string to_static, save(kToStatic, "dy2static"));

  const bool agree = parity.verdict() == v1::VERDICT_MATCH;
  std::string diff;
  if (!agree) {
    if (dygraph != to_static) diff = absl::StrCat("1c1\n< ", dygraph, "---\n> ", to_static);
    absl::StrAppend(&diff, parity.message(), "\n");
  }
  RETURN_IF_ERROR(SaveText(folder, name + "_diff_log.txt", diff));
  const std::string path = folder / name;
  return StatusLine(dialect, agree, block.model(),
                    absl::StrCat("diff -w ", path, "_dygraph_loss.txt ", path,
                                 "_dy2static_loss.txt > ", path, "_diff_log.txt"),
                    path + "_diff_log.txt");
}

}  // namespace

fs::path Dy2staticFolder(const Dy2static& plan, const Repository& repository) {
  return repository.WorkingFolder() / kTrainerOutputs / plan.blocks.front().model() /
         "lite_train_lite_infer";
}

absl::Status WriteDy2staticTree(client::Session& session, const verdict::JobData& job,
                                const v1::Judgement& parity, const Dy2static& plan,
                                const Repository& repository) {
  const fs::path folder = Dy2staticFolder(plan, repository);
  RETURN_IF_ERROR(MakeFolders(folder));
  std::vector<v1::Run> runs;
  // A retry's cases include those that had succeeded before it.
  std::set<int64_t> jobs;
  std::string statuses;
  for (const v1::ParityRow& row : parity.parity()) {
    const auto item =
        std::ranges::find(job.cases(), row.pairing().side().case_number(), &v1::Case::number);
    if (item == job.cases().end()) continue;
    if (const int64_t id = item->job_id(); jobs.insert(id).second) {
      ASSIGN_OR_RETURN(const std::vector<v1::Run> earlier, client::FetchRuns(session, id));
      runs.insert(runs.end(), earlier.begin(), earlier.end());
    }
    for (const Block& block : plan.blocks) {
      if (!HasParams(item->params(), BlockParams(block))) continue;
      ASSIGN_OR_RETURN(const std::string status,
                       WriteBlock(session, runs, *item, row, block, *repository.dialect, folder));
      statuses += status;
    }
  }
  return SaveText(folder, "results_python.log", statuses);
}

}  // namespace benchlane::tipc
