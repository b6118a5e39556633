"""Who may do what."""

import csv
import io
import json
import os
import pwd
import socket
from pathlib import Path

import grpc
import pytest
from harness import Fleet, Gate


def test_login_is_kept_and_a_foreign_certificate_is_refused(fleet):
    access = fleet.env.pop("BENCHLANE_ACCESS")
    assert "is for agents" in fleet.cli("login", fleet.agent_access, code=4).stderr
    assert "as admin" in fleet.cli("login", access).stderr
    assert fleet.agent()["state"] == "online"
    for file in (fleet.admin_access, fleet.agent_access, fleet.root / "home/login.access"):
        assert file.stat().st_mode & 0o777 == 0o600

    (fleet.root / "other").mkdir()
    other = Fleet(fleet.root / "other")
    try:
        other.start_server()
        foreign = json.loads(other.admin_access.read_text())["certificate"]
    finally:
        other.close()
    ours = json.loads(Path(access).read_text())
    for change, message in [
        ({"certificate": foreign}, "certificate is not the one"),
        ({"token": "bl_guess"}, "does not know this token"),
    ]:
        forged = fleet.write("forged.access", json.dumps({**ours, **change}))
        assert message in fleet.cli("login", forged, code=4).stderr
    assert fleet.agent()["state"] == "online"


def test_each_role_may_do_only_its_part(server):
    roles = {role: server.token(f"a-{role}", role) for role in ("user", "viewer", "agent")}
    server.write("job.yaml", "{source: none, run: x}")
    server.cli("submit", "job.yaml")
    admin_only = ["token list", "token create x", "token revoke 1", "audit", "agents drain x"]
    admin_only += ["prune --older-than 1d", "backup out", "cancel 1"]
    allowed = {
        "jobs": {"user", "viewer"},
        "results": {"user", "viewer"},
        "submit job.yaml": {"user"},
    }
    for words, who in {**allowed, **dict.fromkeys(admin_only, set())}.items():
        for role, env in roles.items():
            server.cli(*words.split(), env=env, code=0 if role in who else 4)

    agent = server.start_agent(access=roles["user"]["BENCHLANE_ACCESS"], wait=False)
    assert agent.wait() == 4
    assert "needs the role agent" in agent.output()


def test_a_user_cancels_only_their_own_jobs_and_acts_are_recorded(server):
    one, two = server.token("one", "user"), server.token("two", "user")
    jobs = [server.submit("run: x", env=env) for env in (one, one, two)]
    assert "is one's" in server.cli("cancel", jobs[0], env=two, code=4).stderr
    server.cli("cancel", "last", env=one)
    server.cli("cancel", jobs[2])
    assert [job["state"] for job in server.json("jobs")] == ["cancelled", "cancelled", "queued"]
    events = [(event["user"], event["action"]) for event in server.json("audit", "--limit", "7")]
    assert events[::-1] == [
        *[("admin", "token create")] * 2,
        *[("one", "submit"), ("one", "submit"), ("two", "submit")],
        *[("one", "cancel"), ("admin", "cancel")],
    ]


def test_tokens_are_stored_hashed_and_revoking_ends_streams(server):
    viewer, enroller = server.token("watcher", "viewer"), server.token("boxes", "agent")
    agent = server.start_agent(access=enroller["BENCHLANE_ACCESS"])
    gate = Gate(server).submit()
    follower = server.start_cli("logs", "--follow", env=viewer)
    assert follower.stdout.readline() == b"before\n"
    secret = json.loads(Path(viewer["BENCHLANE_ACCESS"]).read_text())["token"].encode()
    assert not [f for f in server.data.rglob("*") if f.is_file() and secret in f.read_bytes()]

    server.cli("token", "revoke", "watcher")
    assert b"revoked" in follower.stderr.read() and follower.wait() == 4
    server.cli("token", "revoke", "boxes")
    assert agent.wait() == 4
    assert "no admin token" in server.cli("token", "revoke", "admin", code=2).stderr
    revoked = [
        t["name"]
        for t in json.loads(server.cli("token", "list", "--format", "json").stdout)
        if t["revoked_at"]
    ]
    assert revoked == ["watcher", "boxes"]

    server.start_agent()  # The same state folder, with a token in force.
    gate.assert_whole_and_once()


def test_an_agent_cannot_touch_another_agents_task(fleet, protos):
    messages = protos.agent_service_pb2
    gate = Gate(fleet).submit()
    (task,) = (folder.name for folder in (fleet.box_agent.state / "tasks").iterdir())
    access = json.loads(fleet.agent_access.read_text())
    options = [("grpc.ssl_target_name_override", "benchlane")]
    credentials = grpc.ssl_channel_credentials(access["certificate"].encode())

    def call(method, secret, request):
        with grpc.secure_channel(access["address"], credentials, options) as channel:
            send = channel.unary_unary(f"/benchlane.v1.AgentService/{method}")
            reply = send.future(
                request.SerializeToString(), metadata=[("authorization", f"Bearer {secret}")]
            )
            return reply.code().name

    secret = "ab" * 32
    enrol = messages.EnrolRequest(protocol=1, agent_id="cd" * 16, secret=secret, name="second")
    assert call("Enrol", access["token"], enrol) == "OK"
    append = messages.AppendRequest(token=task, data=b"x" * 100)
    finish = messages.FinishRequest(token=task, outcome={"ending": "ENDING_FAILED"})
    for method, request in (("Append", append), ("Finish", finish)):
        assert call(method, secret, request) == "FAILED_PRECONDITION"
        assert call(method, access["token"], request) == "UNAUTHENTICATED"
    gate.assert_whole_and_once()


def test_tcp_never_speaks_without_tls(server):
    with socket.create_connection(("127.0.0.1", server.port)) as plain:
        plain.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        assert plain.recv(100)[:1] in (b"", b"\x15")  # Closed, or a TLS alert.


def test_a_command_inherits_no_token(server):
    server.start_agent(env={"BENCHLANE_TOKEN": "x", "WANDB_KEY": "kept"})
    server.run("run: env; ls -l /proc/$$/fd")
    seen = server.cli("logs").stdout
    assert "WANDB_KEY=kept" in seen
    for hidden in ("BENCHLANE_ACCESS", "BENCHLANE_TOKEN", "bl_", "socket:", "/lock", "/control"):
        assert hidden not in seen


@pytest.mark.skipif(os.geteuid() != 0, reason="--user needs root")
def test_with_user_commands_cannot_reach_the_agents_secrets(server):
    access = server.root / "agent.access"
    access.write_bytes(server.agent_access.read_bytes())
    access.chmod(0o644)
    careless = server.start_agent("box", "--user", "nobody", access=access, wait=False)
    assert careless.wait() == 2 and "could read" in careless.output()
    access.chmod(0o600)
    agent = server.start_agent("box", "--user", "nobody", access=access)
    server.run(f"""
        prepare: {{build: echo built > file; touch $BENCHLANE_BUILD/x}}
        run: |
          id -u > /dev/stdout; echo more >> file; cp file $BENCHLANE_OUT/
          for secret in {access} {agent.state}/identity; do
            if cat $secret 2>/dev/null; then exit 1; fi
            ln -s $secret $BENCHLANE_OUT/
          done
        """)
    run = server.status()["runs"][1]
    assert server.log(run) == f"{pwd.getpwnam('nobody').pw_uid}\n".encode()
    server.cli("download", "--run", run["id"], "--out", "out")
    (artifact,) = (server.work / f"out/run-{run['id']}/artifacts").iterdir()
    assert artifact.read_text() == "built\nmore\n"


def test_no_link_leads_outside_on_the_agent_or_the_laptop(fleet):
    outside = fleet.root / "outside"
    outside.mkdir()
    (outside / "private").write_text("private")
    (fleet.work / "door").symlink_to(outside)
    assert "through a link" in fleet.run("{links: {door/x: /tmp}, run: 'true'}", code=1).stdout
    fleet.run(f"""
        run: ln -s {outside}/private leak; cd $BENCHLANE_OUT; mkdir a; echo new > a/private
        collect: [leak, door/*]
        """)
    assert "leads outside" in fleet.status()["runs"][0]["notes"][0]
    (fleet.work / "out/run-2/artifacts").mkdir(parents=True)
    (fleet.work / "out/run-2/artifacts/a").symlink_to(outside)
    assert "through a link" in fleet.cli("download", "--out", "out", code=2).stderr
    assert [file.read_text() for file in outside.iterdir()] == ["private"]


def test_names_cannot_drive_the_terminal_or_become_formulas(fleet):
    result = fleet.run(
        r"""
        matrix: {text: ["=1+1", "\e]0;title\a"]}
        run: |
          echo '{"@SUM(A1)": 1}' > $BENCHLANE_OUT/metrics.json
          if [ "$text" != =1+1 ]; then printf 'a\033]0;title\007\033[2J\n'; exit 1; fi
        """,
        code=1,
    )
    shown = [result.stdout, result.stderr]
    shown += [fleet.cli(command, "last").stdout for command in ("status", "results")]
    assert "title" in shown[0] and not [text for text in shown if "\x1b" in text or "\a" in text]
    rows = list(csv.DictReader(io.StringIO(fleet.cli("results", "--format", "csv").stdout)))
    assert (rows[0]["text"], rows[0]["metric"]) == ("'=1+1", "'@SUM(A1)")
