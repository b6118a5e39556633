#include "lib/spec/git_source.h"

#include <string>

#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

// A token looks like any user name, so only ssh, which needs one, may have a user.
bool MayHoldSecret(const std::string& url) {
  static const LazyRE2 kSecret = {R"((?:ssh://)?[^/@:]*:[^/@]*@.*|https?://.*\?.*)"};
  static const LazyRE2 kUser = {R"([^/]*://[^/]*@.*)"};
  return RE2::FullMatch(url, *kSecret) ||
         (!absl::StartsWith(url, "ssh://") && RE2::FullMatch(url, *kUser));
}

absl::Status CheckGitUrl(const Where& where, const std::string& url) {
  // The last form is scp's. No host starts with "-", and "name::" would run a helper program.
  static const LazyRE2 kAllowed = {
      R"((?:file://)?/.*|(?:https|ssh)://(?:\w[^/@]*@)?[\w\[][^/@]*(?:/.*)?|)"
      R"((?:\w[^/@:]*@)?(?:\w[\w.-]*|\[[\w:.]+\]):(?:[^:/-].*|/[^/].*))"};
  if (Printable(url) != url) {
    return where.Error("the git URL holds a control character; write it on one line");
  }
  if (MayHoldSecret(url)) {
    return where.Error("the git URL may hold a password or token, and jobs are stored for all to ",
                       "read; leave it out, and give the server and the agents an ssh key or a ",
                       "git credential helper");
  }
  if (RE2::FullMatch(url, *kAllowed)) return absl::OkStatus();
  return where.Error("the git URL is ", Quoted(url), "; give https://HOST/PATH, ssh://HOST/PATH, ",
                     "USER@HOST:PATH, file:///PATH or an absolute path");
}

}  // namespace

absl::StatusOr<v1::GitSource> ReadGitSource(const Node& source, Scope& scope) {
  RETURN_IF_ERROR(ExpectKeys(source, {"git", "ref"}));
  const Node* url = source.Find("git");
  if (url == nullptr) {
    return source.where.Error(R"("source" names no repository; write {git: URL, ref: main})");
  }
  v1::GitSource git;
  ASSIGN_OR_RETURN(*git.mutable_url(), scope.Text(*url));
  RETURN_IF_ERROR(CheckGitUrl(url->where, git.url()));
  git.set_ref("HEAD");
  if (const Node* ref = source.Find("ref")) {
    ASSIGN_OR_RETURN(*git.mutable_ref(), scope.Text(*ref));
    RETURN_IF_ERROR(CheckGitRef(ref->where, git.ref()));
  }
  return git;
}

absl::Status CheckGitRef(const Where& where, absl::string_view ref) {
  if (!ref.empty() && ref.front() != '-' && ref.size() <= kMaxNameBytes && Printable(ref) == ref) {
    return absl::OkStatus();
  }
  return where.Error("the ref is ", Quoted(ref), "; give a branch, tag or commit: one line of at ",
                     "most ", kMaxNameBytes, R"( bytes that does not start with "-")");
}

}  // namespace benchlane::spec
