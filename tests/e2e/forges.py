"""Stand-ins for pull request 7 of lab/net on each forge, and a repository to make one from."""

import json
import re

from web_server import WebServer

TOKEN = "t0ken-of-the-ci"
JOB = """\
    name: net
    run: |
      echo "speed: $(($(cat speed) + RANDOM % 3))"
    metrics: {speed: {after: "speed:", better: higher}}
    """
# The API's root, the repository, the comments, and how one is edited.
SHAPES = {
    "github": ("/api/v3", "/repos/lab/net", "/issues/7/comments", "PATCH /issues/comments/"),
    "gitea": ("/api/v1", "/repos/lab/net", "/issues/7/comments", "PATCH /issues/comments/"),
    "gitee": ("/api/v5", "/repos/lab/net", "/pulls/7/comments", "PATCH /pulls/comments/"),
    "gitlab": (
        "/api/v4",
        "/projects/lab%2Fnet",
        "/merge_requests/7/notes",
        "PUT /merge_requests/7/notes/",
    ),
}


def commit(box, speed):
    box.write("speed", f"{speed}\n")
    box.git("add", "-A")
    box.git("commit", "-q", "--allow-empty", "-m", "change")
    return box.git("rev-parse", "HEAD")


def branch(box, speed, job=JOB):
    """Returns the commits of main, whose speed is 1000, and of a branch from it."""
    box.git("init", "-q", "-b", "main")
    box.write("job.yaml", job)
    base = commit(box, 1000)
    box.git("checkout", "-q", "-b", "work")
    return base, commit(box, speed)


class Forge(WebServer):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.comments, self.statuses = kind, [], []
        self.root, self.repository, self.list, self.edit = SHAPES[kind]
        self.user = {"id": 5, "login": "github-actions[bot]" if kind == "github" else "ci"}
        self.read_only, self.anonymous = False, kind == "github"
        # For each of the next writes of a comment: an answer in its place, or "lost".
        self.mishaps = []

    def variables(self, box, head):
        """Those of its own CI. Gitee's name the real host, so it is given by its address."""
        api = self.url + self.root
        if self.kind == "gitee":
            return {"BENCHLANE_PULL_REQUEST": f"{self.url}/lab/net/pulls/7", "GITEE_TOKEN": TOKEN}
        if self.kind == "gitlab":
            return {
                "CI_API_V4_URL": api,
                "CI_PROJECT_ID": "lab%2Fnet",
                "CI_MERGE_REQUEST_IID": "7",
                "CI_COMMIT_SHA": head,
                "GITLAB_TOKEN": TOKEN,
            }
        event = box.root / "event.json"
        event.write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": head}}}))
        return {
            "GITHUB_API_URL": api,
            "GITHUB_REPOSITORY": "lab/net",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_TOKEN": TOKEN,
            "GITEA_ACTIONS": "true" if self.kind == "gitea" else None,
        }

    def add(self, body, user):
        author = "author" if self.kind == "gitlab" else "user"
        self.comments.append({"id": 1000 + len(self.comments), "body": body, author: user})
        return self.comments[-1]

    def answer(self, call):
        allowed = {
            "github": call.headers["Authorization"] == f"Bearer {TOKEN}",
            "gitea": call.headers["Authorization"] == f"token {TOKEN}",
            "gitlab": call.headers["PRIVATE-TOKEN"] == TOKEN,
            "gitee": call.query.get("access_token") == TOKEN,
        }
        refusal = 403, {"message": "Resource not accessible by integration"}
        if not allowed[self.kind]:
            return 401, {"message": "Bad credentials"}
        if call.path == f"{self.root}/user":
            return refusal if self.anonymous else (200, self.user)
        what = f"{call.method} {call.path.removeprefix(self.root + self.repository)}"
        if what == f"GET {self.list}":
            start = (int(call.query["page"]) - 1) * 100
            return 200, self.comments if self.kind == "gitea" else self.comments[start:][:100]
        if self.read_only:
            return refusal
        if what == f"POST {self.list}" or what.startswith(self.edit):
            return self.write_comment(what, call.body["body"])
        return self.write_status(what, call.body)

    def write_comment(self, what, body):
        if len(body) > 65536:
            return 422, {"message": "Body is too long"}
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if isinstance(mishap, tuple):
            return mishap
        if what.startswith("POST"):
            comment = self.add(body, self.user)
        else:
            comment = self.comments[int(what.removeprefix(self.edit)) - 1000]
            comment["body"] = body
        return None if mishap else (200, comment)

    def write_status(self, what, body):
        """Keeps (commit, name, state)."""
        if self.kind == "gitee":
            if what != ("PATCH /check-runs/3" if "conclusion" in body else "POST /check-runs"):
                return 404, {"message": "Not Found"}
            state = body.get("conclusion", body["status"])
            self.statuses.append((body["head_sha"], body["name"], state))
            return 201, {"id": 3}
        gitlab = self.kind == "gitlab"
        states = "running success failed" if gitlab else "pending success failure error"
        found = re.fullmatch(r"POST /statuses/(\w{40})", what)
        if not found or body["state"] not in states.split() or len(body["description"]) > 140:
            return 422, {"message": "Validation Failed"}
        self.statuses.append((found[1], body["name" if gitlab else "context"], body["state"]))
        return 201, {}
