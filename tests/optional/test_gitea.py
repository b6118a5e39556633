"""`--comment` on a real Gitea; see gitea.sh."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.request

from conftest import box, fleet, server  # noqa: F401
from forges import JOB, branch, commit
from harness import BUILD, wait_for

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[repository]
ENABLE_PUSH_CREATE_USER = true
DEFAULT_PUSH_CREATE_PRIVATE = false
"""


class Gitea:
    def __init__(self, sandbox):
        home = sandbox.root / "gitea"
        home.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (home / "app.ini").write_text(SETTINGS.format(port=port))
        self.argv = [
            shutil.copy(BUILD / "gitea/bin/gitea", home),
            "-w",
            home,
            "-c",
            home / "app.ini",
        ]
        # It refuses to run as root.
        self.options = {"cwd": home, "user": "nobody" if os.getuid() == 0 else None}
        self.env = {**sandbox.env, "HOME": str(home), "USER": "nobody"}
        if self.options["user"]:
            subprocess.run(["chown", "-R", "nobody", home], check=True)
        self.command("migrate")
        for name in ("lab", "ci"):
            account = ["--username", name, "--email", f"{name}@example.invalid"]
            self.command(
                "admin",
                "user",
                "create",
                *account,
                "--random-password",
                "--must-change-password=false",
            )
        self.owner = self.token("lab", "all")
        sandbox.start([*self.argv, "web"], self.env, **self.options)
        wait_for(self.is_up, "Gitea")

    def command(self, *words):
        return subprocess.check_output(
            [*self.argv, *words], env=self.env, text=True, **self.options
        )

    def token(self, user, scopes):
        words = ["--username", user, "--token-name", scopes, "--scopes", scopes, "--raw"]
        return self.command("admin", "user", "generate-access-token", *words).split()[-1]

    def is_up(self):
        with contextlib.suppress(OSError):
            return self.call("/version")

    def call(self, path, body=None, method=None):
        request = urllib.request.Request(
            f"{self.url}/api/v1{path}",
            body and json.dumps(body).encode(),
            {"Authorization": f"token {self.owner}", "Content-Type": "application/json"},
            method=method,
        )
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")


def test_a_pull_request_from_its_first_push_to_its_mending(fleet):  # noqa: F811
    gitea, repository = Gitea(fleet), "/repos/lab/net"
    name = "@lab #1 <b>x</b> :tada: a|b"
    _, slow = branch(fleet, 800, JOB.replace("net", json.dumps(name)))
    remote = gitea.url.replace("//", f"//lab:{gitea.owner}@") + "/lab/net.git"
    for ref in ("main", "work"):
        fleet.git("push", "-q", remote, ref)
    wait_for(lambda: len(gitea.call(f"{repository}/branches") or []) == 2, "the branches")
    gitea.call(f"{repository}/pulls", {"base": "main", "head": "work", "title": "Slower"})
    gitea.call(f"{repository}/collaborators/ci", {"permission": "write"}, "PUT")
    for i in range(60):
        gitea.call(f"{repository}/issues/1/comments", {"body": f"remark {i}"})

    def gate(scopes, code):
        env = {
            "BENCHLANE_PULL_REQUEST": f"{gitea.url}/lab/net/pulls/1",
            "GITEA_TOKEN": gitea.token("ci", scopes),
        }
        words = ["run", "job.yaml", "--against", "main", "--gate", "--comment"]
        said = fleet.cli(*words, env=env, code=code).stderr
        return said, gitea.call(f"{repository}/issues/1/comments")[60:]

    def state(sha):
        return gitea.call(f"{repository}/commits/{sha}/status")["state"]

    said, comments = gate("read:issue,read:repository,read:user", 3)
    assert "the comment was not written" in said and comments == []

    _, (first,) = gate("write:issue,write:repository,read:user", 3)
    assert state(slow) == "failure"
    with urllib.request.urlopen(f"{gitea.url}/lab/net/pulls/1") as response:
        page = response.read().decode().partition(f'id="issuecomment-{first["id"]}"')[2]
    page = page.partition('class="render-content')[2].partition("raw-content")[0]
    assert "<table>" in page and not re.search("<b>|mention|ref-issue|emoji", page)

    mended = commit(fleet, 1000)
    fleet.git("push", "-q", remote, "work")
    said, comments = gate("write:issue,write:repository", 0)
    assert "may not read its own user" in said and comments == [first]
    _, (second,) = gate("all", 0)
    assert second["id"] == first["id"] and mended in second["body"] and state(mended) == "success"
