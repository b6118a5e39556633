#include "absl/strings/str_replace.h"
#include "benchlane/v1/tracking.grpc.pb.h"
#include "client/commands/command.h"
#include "client/link/submit.h"
#include "client/print/inquiry.h"
#include "lib/source/git.h"

namespace benchlane::client {
namespace {

struct BisectOptions {
  JobRequest job;
  std::string good;
  std::string bad;
  std::string benchmark;
  bool detach = false;
  Format format = Format::kTable;
};

// A job that ships a repository, or lies in one and names no source, gets that as its source.
absl::Status SearchOwnRepository(const ShippedFolder& shipped, BisectOptions& options) {
  const fs::path folder = source::FindWorkTree(shipped.path).value_or("");
  if (folder.empty() || (folder != shipped.path && !shipped.by_default)) {
    return Invalid(options.job.file, " ships ", shipped.path.native(),
                   ", which is not the top of a git ",
                   "repository; give it `source: {git: URL}`, in the file or by --with");
  }
  if (folder != shipped.path) options.job.start_in = shipped.path.lexically_relative(folder);
  const source::GitRunner git(folder, absl::Minutes(1));
  ASSIGN_OR_RETURN(options.good, git.CommitOf(options.good, folder.native()));
  ASSIGN_OR_RETURN(options.bad, git.CommitOf(options.bad, folder.native()));
  Json keys = options.job.flags.empty() ? Json::object() : Json::parse(options.job.flags);
  keys["source"] = {{"git", absl::StrReplaceAll(folder.native(), {{"$", "$$"}})}};
  options.job.flags = keys.dump(-1, ' ', false, Json::error_handler_t::replace);
  Say("the source is the commits of ", folder.native(), ", a path that the server and its agents ",
      "must reach; changes that are not committed take no part");
  return absl::OkStatus();
}

absl::StatusOr<int> BisectCommand(const BisectOptions& given) {
  BisectOptions options = given;
  ASSIGN_OR_RETURN(const ShippedFolder shipped, FindShippedFolder(options.job));
  if (!shipped.path.empty()) RETURN_IF_ERROR(SearchOwnRepository(shipped, options));
  v1::StartBisectRequest request;
  request.set_good(ToUtf8(options.good));
  request.set_bad(ToUtf8(options.bad));
  request.set_benchmark(ToUtf8(options.benchmark));
  v1::Inquiry started;
  const auto start = [&](Session& session, const v1::SubmitRequest& job) -> absl::Status {
    *request.mutable_job() = job;
    ASSIGN_OR_RETURN(started, session.Call(&v1::TrackingService::Stub::StartBisect, request));
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(Session session, SendJob(options.job, v1::GATE_UNSPECIFIED, start));
  Say("inquiry ", started.id(), " (", started.name(), "): ", Count(started.commits(), "commit"));
  if (!options.detach) return FollowInquiry(session, started.id(), options.format);
  return PrintAndSucceed(options.format == Format::kTable ? absl::StrCat(started.id(), "\n")
                                                          : RenderInquiry(started, options.format));
}

}  // namespace

void AddBisect(CommandLine& line) {
  auto [command, options] =
      line.Add("bisect", "Find the commit that moved a job's metric; the server does the work",
               BisectCommand);
  AddStandingJobFlags(line, command, options.job);
  command.add_option("--good", options.good, "A commit from before the change")
      ->required()
      ->type_name("REF");
  command.add_option("--bad", options.bad, "A later one, from after it")
      ->required()
      ->type_name("REF");
  command
      .add_option("--benchmark", options.benchmark,
                  "The one of a suite to follow (default: the one that got worse by most)")
      ->type_name("NAME");
  command.add_flag("--detach", options.detach, "Print the inquiry's id, and do not wait");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
