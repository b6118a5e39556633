#include "client/forge/forge.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/http/request.h"

namespace benchlane::client {
namespace {

constexpr int kTries = 3;
constexpr int kMostPages = 100;
constexpr absl::Duration kLongestPause = absl::Seconds(60);
constexpr size_t kMostDescriptionBytes = 140;

// A text or a number of an answer, which may have any shape. Empty if it is not there.
std::string FieldOf(const Json& answer, const char* path) {
  const Json::json_pointer pointer(path);
  if (!answer.contains(pointer)) return "";
  const Json& field = answer[pointer];
  return field.is_string() ? field.get<std::string>() : field.is_number() ? field.dump() : "";
}

}  // namespace

absl::StatusOr<Json> Forge::Call(const char* method, const std::string& path, const Json& body) {
  http::Request request{.method = method, .url = pull_.api + path};
  if (!body.is_null()) request.json = body.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (pull_.kind == ForgeKind::kGitee) {
    absl::StrAppend(&request.url, absl::StrContains(path, '?') ? "&" : "?",
                    "access_token=", http::PercentEncoded(pull_.token));
  } else {
    request.headers = {(pull_.kind == ForgeKind::kGitHub   ? "Authorization: Bearer "
                        : pull_.kind == ForgeKind::kGitLab ? "PRIVATE-TOKEN: "
                                                           : "Authorization: token ") +
                       pull_.token};
  }
  pause_ = absl::Seconds(1);
  ASSIGN_OR_RETURN(http::Response response, http::Send(request));
  Json answer = Json::parse(response.body, nullptr, false);
  const absl::Status outcome = response.Outcome();
  if (outcome.ok()) return answer;
  // GitHub says "too often" with 403 as well.
  int seconds = 0;
  const bool told = absl::SimpleAtoi(response.headers["retry-after"], &seconds);
  if (told) pause_ = absl::Seconds(seconds);
  const std::string cause =
      absl::StrReplaceAll(FieldOf(answer, "/message"), {{pull_.token, "..."}});
  return absl::Status(
      told ? absl::StatusCode::kUnavailable : outcome.code(),
      absl::StrCat(outcome.message(), cause.empty() ? "" : ": ", Shorten(cause, 200)));
}

absl::Status Forge::WithRetries(absl::FunctionRef<absl::Status()> attempt) {
  for (int tries = 1;; ++tries) {
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || tries == kTries || pause_ > kLongestPause) return status;
    absl::SleepFor(pause_);
  }
}

absl::StatusOr<std::string> Forge::FindOwnComment(const std::string& list,
                                                  const std::string& marker) {
  const absl::StatusOr<Json> user = Call("GET", "/user");
  if (absl::IsUnavailable(user.status())) return user.status();
  const std::string own_id = FieldOf(user.value_or(Json()), "/id");
  const auto is_own = [&](const Json& comment) {
    if (!own_id.empty())
      return FieldOf(comment, pull_.kind == ForgeKind::kGitLab ? "/author/id" : "/user/id") ==
             own_id;
    // A workflow's token may not ask who it is. No person can have such a name.
    const std::string login = FieldOf(comment, "/user/login");
    return pull_.kind == ForgeKind::kGitHub
               ? absl::EndsWith(login, "[bot]")
               : pull_.kind == ForgeKind::kGitea &&
                     (login == "gitea-actions" || login == "forgejo-actions");
  };
  // A host may send shorter pages than it is asked for, and Gitea sends all as each page.
  std::set<std::string> seen;
  bool marked = false;
  for (int page = 1; page <= kMostPages; ++page) {
    ASSIGN_OR_RETURN(
        const Json comments,
        Call("GET", absl::StrCat(list, pull_.kind == ForgeKind::kGitea ? "?limit" : "?per_page",
                                 "=100&page=", page)));
    if (!comments.is_array()) return Precondition("its answer is no list of comments");
    const size_t known = seen.size();
    for (const Json& comment : comments) {
      const std::string id = http::PercentEncoded(FieldOf(comment, "/id"));
      seen.insert(id);
      if (!absl::StartsWith(FieldOf(comment, "/body"), marker)) continue;
      if (is_own(comment)) return id;
      marked = true;
    }
    if (seen.size() > known) continue;
    if (!marked || !own_id.empty() || pull_.kind == ForgeKind::kGitHub) return "";
    return Precondition("the token may not read its own user, so it cannot tell whether the ",
                        "earlier comment is its own; give it that scope");
  }
  return Precondition("it has over ", kMostPages, " pages of comments");
}

absl::Status Forge::KeepComment(const std::string& marker, const std::string& text) {
  const bool gitlab = pull_.kind == ForgeKind::kGitLab;
  const std::string place = pull_.repository + (gitlab ? "/merge_requests/"
                                                : pull_.kind == ForgeKind::kGitee ? "/pulls/"
                                                                                  : "/issues/");
  const std::string list = place + pull_.number + (gitlab ? "/notes" : "/comments");
  const Json body = {{"body", absl::StrCat(marker, "\n", text)}};
  // Each try lists anew, since a comment whose answer was lost may be there.
  return WithRetries([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::string id, FindOwnComment(list, marker));
    if (id.empty()) return Call("POST", list, body).status();
    return (gitlab ? Call("PUT", list + "/" + id, body)
                   : Call("PATCH", place + "comments/" + id, body))
        .status();
  });
}

absl::Status Forge::SetCheckRun(Json run, CheckState state) {
  run["status"] = state == CheckState::kPending ? "in_progress" : "completed";
  if (state != CheckState::kPending)
    run["conclusion"] = state == CheckState::kPassed ? "success" : "failure";
  const std::string runs = pull_.repository + "/check-runs";
  ASSIGN_OR_RETURN(const Json made, check_run_.empty()
                                        ? Call("POST", runs, run)
                                        : Call("PATCH", runs + "/" + check_run_, run));
  check_run_ = http::PercentEncoded(FieldOf(made, "/id"));
  return absl::OkStatus();
}

absl::Status Forge::SetStatus(const std::string& commit, const std::string& name, CheckState state,
                              const std::string& description) {
  // GitHub refuses characters of four bytes.
  std::string brief = Printable(description);
  for (size_t at = 0; at < brief.size(); ++at) {
    if (static_cast<unsigned char>(brief[at]) >= 0xF0) brief.replace(at, 4, "?");
  }
  brief = Shorten(brief, kMostDescriptionBytes);
  if (pull_.kind == ForgeKind::kGitee) {
    Json run = {{"name", name},
                {"head_sha", commit},
                {"output", {{"title", brief}, {"summary", "The comment has the verdicts."}}}};
    if (!pull_.link.empty()) run["details_url"] = pull_.link;
    return WithRetries([&] { return SetCheckRun(run, state); });
  }
  const bool gitlab = pull_.kind == ForgeKind::kGitLab;
  constexpr const char* kWords[] = {"pending", "success", "failure", "error"};
  constexpr const char* kGitLabWords[] = {"running", "success", "failed", "failed"};
  Json status = {{"state", (gitlab ? kGitLabWords : kWords)[static_cast<int>(state)]},
                 {gitlab ? "name" : "context", name},
                 {"description", brief}};
  if (!pull_.link.empty()) status["target_url"] = pull_.link;
  const absl::Status sent = WithRetries(
      [&] { return Call("POST", pull_.repository + "/statuses/" + commit, status).status(); });
  // GitLab says so of a status that is in that state already.
  return state == CheckState::kPending && absl::StrContains(sent.message(), "Cannot transition")
             ? absl::OkStatus()
             : sent;
}

}  // namespace benchlane::client
