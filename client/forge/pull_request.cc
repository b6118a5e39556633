#include "client/forge/pull_request.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "lib/base/status.h"
#include "lib/format/listing.h"
#include "lib/http/request.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

// The first of these that has a value.
std::string VariableOf(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const auto found = environment.find(name);
    if (found != environment.end() && !found->second.empty())
      return std::string(absl::StripAsciiWhitespace(found->second));
  }
  return "";
}

// Each host has a shape of its own for such an address, but for Gitea and Gitee.
absl::StatusOr<PullRequest> PullRequestAt(const std::string& url, const Environment& environment) {
  std::string site, path, word, number;
  if (!RE2::FullMatch(
          url,
          R"((https?://[\w.:\[\]-]+)/([\w./-]+?)/(pull|pulls|-/merge_requests)/(\d+)(?:[/?#].*)?)",
          &site, &path, &word, &number)) {
    return Invalid("BENCHLANE_PULL_REQUEST is not the address of a pull request, such as ",
                   "https://github.com/OWNER/REPO/pull/7");
  }
  if (word == "-/merge_requests")
    return PullRequest{ForgeKind::kGitLab, site + "/api/v4",
                       "/projects/" + http::PercentEncoded(path), number};
  std::string prefix;
  if (!RE2::FullMatch(std::string(path), R"((.*?)/?([^/]+/[^/]+))", &prefix, &path))
    return Invalid("BENCHLANE_PULL_REQUEST names no owner and repository");
  if (!prefix.empty()) site += "/" + prefix;
  const std::string repository = "/repos/" + path;
  if (word == "pull") {
    return PullRequest{ForgeKind::kGitHub,
                       site == "https://github.com" ? "https://api.github.com" : site + "/api/v3",
                       repository, number};
  }
  const bool gitee =
      site == "https://gitee.com" || (VariableOf(environment, {"GITEA_TOKEN"}).empty() &&
                                      !VariableOf(environment, {"GITEE_TOKEN"}).empty());
  return PullRequest{gitee ? ForgeKind::kGitee : ForgeKind::kGitea,
                     site + (gitee ? "/api/v5" : "/api/v1"), repository, number};
}

// GitHub's, and those of Gitea and Forgejo, which set the same variables.
absl::StatusOr<PullRequest> PullRequestOfActions(const Environment& environment) {
  const auto get = [&](const char* name) { return VariableOf(environment, {name}); };
  const Json event = Json::parse(ReadFile(get("GITHUB_EVENT_PATH")).value_or(""), nullptr, false);
  const auto field = [&](const char* path) {
    const Json::json_pointer pointer(path);
    return event.contains(pointer) ? event[pointer] : Json();
  };
  const Json number = field("/pull_request/number"), head = field("/pull_request/head/sha");
  if (!number.is_number_unsigned()) return NotFound("this run is not for a pull request");
  const bool gitea = !VariableOf(environment, {"GITEA_ACTIONS", "FORGEJO_ACTIONS"}).empty();
  const std::string run = get(gitea ? "GITHUB_RUN_NUMBER" : "GITHUB_RUN_ID");
  return PullRequest{gitea ? ForgeKind::kGitea : ForgeKind::kGitHub,
                     get("GITHUB_API_URL"),
                     "/repos/" + get("GITHUB_REPOSITORY"),
                     number.dump(),
                     head.is_string() ? head.get<std::string>() : "",
                     run.empty() ? ""
                                 : absl::StrCat(get("GITHUB_SERVER_URL"), "/",
                                                get("GITHUB_REPOSITORY"), "/actions/runs/", run)};
}

absl::StatusOr<PullRequest> LocatePullRequest(const Environment& environment) {
  const auto get = [&](const char* name) { return VariableOf(environment, {name}); };
  if (const std::string url = get("BENCHLANE_PULL_REQUEST"); !url.empty())
    return PullRequestAt(url, environment);
  if (!get("GITHUB_API_URL").empty()) return PullRequestOfActions(environment);
  if (!get("CI_API_V4_URL").empty()) {
    if (get("CI_MERGE_REQUEST_IID").empty())
      return NotFound("this pipeline is not for a merge request");
    return PullRequest{
        ForgeKind::kGitLab,
        get("CI_API_V4_URL"),
        "/projects/" + VariableOf(environment, {"CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID"}),
        get("CI_MERGE_REQUEST_IID"),
        VariableOf(environment, {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"}),
        get("CI_JOB_URL")};
  }
  // Gitee's plugin for Jenkins.
  if (!get("giteePullRequestIid").empty()) {
    ASSIGN_OR_RETURN(PullRequest pull,
                     PullRequestAt(absl::StrCat("https://gitee.com/", get("giteeTargetNamespace"),
                                                "/", get("giteeTargetRepoName"), "/pulls/",
                                                get("giteePullRequestIid")),
                                   environment));
    pull.head = get("giteePullRequestLastCommit");
    pull.link = get("BUILD_URL");
    return pull;
  }
  if (!VariableOf(environment, {"CI", "JENKINS_URL"}).empty())
    return NotFound("this CI names no pull request; set BENCHLANE_PULL_REQUEST to its address");
  return Invalid("--comment needs a pull request; outside a CI, set BENCHLANE_PULL_REQUEST to ",
                 "its address");
}

}  // namespace

absl::StatusOr<PullRequest> FindPullRequest(const Environment& environment) {
  ASSIGN_OR_RETURN(PullRequest pull, LocatePullRequest(environment));
  constexpr const char* kTokens[] = {"GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "GITEE_TOKEN"};
  const char* name = kTokens[static_cast<int>(pull.kind)];
  // Gitea's Actions have their own token under GitHub's name. Elsewhere that one is not for it.
  const bool borrows =
      pull.kind == ForgeKind::kGitea && pull.api == VariableOf(environment, {"GITHUB_API_URL"});
  pull.token = VariableOf(environment, {name, borrows ? "GITHUB_TOKEN" : name});
  if (pull.token.empty()) return NotFound(name, " is not set");
  if (!std::ranges::all_of(pull.token, absl::ascii_isgraph))
    return Invalid(name, " has a space or a character that no token has");
  return pull;
}

}  // namespace benchlane::client
