"""Who `benchlane ui` lets in, and what it sends, without a browser."""

import json
import socket

from dashboard import Dashboard
from harness import PATIENCE, wait_for


def test_the_link_is_traded_for_a_cookie_and_nothing_is_served_without_it(server):
    ui = Dashboard(server)
    assert ui.link.startswith("http://127.0.0.1:") and len(ui.token) == 48
    for path in ("/", "/app.js", "/api/overview", "/?token=", f"/api/jobs?token={ui.token}"):
        assert ui.get(path).status == 403
    assert ui.get("/", token=ui.token[:-1]).status == 403
    traded = ui.get("/", token=ui.token)
    assert (traded.status, traded.headers["Location"]) == (303, "./")
    assert traded.headers["Set-Cookie"].endswith("; HttpOnly; SameSite=Lax")
    assert ui.token not in traded.headers["Set-Cookie"]

    page = ui.sign_in().get("/", headers={"Cookie": f"other=1; {ui.cookie}; more=2"})
    policy = page.headers["Content-Security-Policy"]
    assert page.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
    second = Dashboard(server)
    assert second.get("/", token=ui.token).status == 403
    assert second.get("/", headers={"Cookie": ui.cookie}).status == 403


def test_only_reads_under_its_own_names_are_answered(server):
    ui = Dashboard(server).sign_in()
    for host, status in (
        ("LOCALHOST:9", 200),
        ("[::1]:9", 200),
        ("bench.example", 403),
        ("localhost.example:9", 403),
        ("", 403),
    ):
        assert ui.get("/api/jobs", headers={"Host": host}).status == status, host
    assert ui.get("/", headers={"Host": "bench.example"}, token=ui.token).status == 403
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert ui.get("/api/jobs", method).status == 405


def test_a_bad_request_gets_a_reason_and_holds_up_no_other(server):
    ui = Dashboard(server).sign_in()
    with socket.create_connection(("127.0.0.1", ui.port)) as silent:
        silent.sendall(b"GET / HTTP/1.1\r\n")
        with socket.create_connection(("127.0.0.1", ui.port), PATIENCE) as wrong:
            wrong.sendall(b"hello\r\n\r\n")
            assert wrong.recv(100).startswith(b"HTTP/1.1 400")
        for path, status, words in (
            ("/api/job?job=7", 404, "there is no job 7"),
            ("/api/job?job=%ff", 400, "a job is an id"),
            ("/api/run?run=-1", 400, "`run` in the address must be a whole number"),
            ("/api/log?run=1&limit=999999999", 400, "up to 1048576"),
            ("/api/jobs?state=happy", 400, 'no state "happy"'),
            ("/api/history?name=net", 404, 'no job is named "net"'),
            ("/../CMakeLists.txt", 404, "nothing at this address"),
        ):
            response = ui.get(path)
            assert response.status == status and words in response.body.decode(), path


def test_a_team_is_served_only_with_a_viewers_access(server):
    listen = ["--listen", "127.0.0.1:0"]
    for env in (None, server.token("ann", "user")):
        assert "needs a viewer's access" in server.cli("ui", *listen, env=env, code=2).stderr
    viewer = server.token("dashboard", "viewer")
    ui = Dashboard(server, *listen, "--host", "bench.example", "--no-token", env=viewer)
    assert ui.get("/api/jobs", headers={"Host": "bench.example"}).status == 200
    assert ui.get("/api/jobs", headers={"Host": "other.example"}).status == 403
    assert Dashboard(server, *listen, env=viewer).get("/api/jobs").status == 403
    for flags, words in (
        (["--no-token"], "requires --listen"),
        (["--listen", "7420"], "takes HOST:PORT"),
        (["--listen", "127.0.0.1:99999"], "takes HOST:PORT"),
        ([*listen, "--host", "https://bench.example/"], "takes a name"),
        (["--port", ui.port], "it is in use"),
    ):
        assert words in server.cli("ui", *flags, env=viewer, code=2).stderr
    server.cli("token", "revoke", "dashboard")
    assert ui.get("/api/jobs").status == 502


def test_outputs_come_whole_as_attachments_and_in_windows(fleet):
    fleet.run(r"""
        source: none
        run: |
          seq 400000
          echo '<b>page</b>' > "$BENCHLANE_OUT/$(printf 'a"\r\nX: \377.html')"
        """)
    ui = Dashboard(fleet).sign_in()
    (file,) = json.loads(ui.get("/api/run", run=1).body)["artifacts"]
    page = ui.get(f"/{file['address']}")
    assert page.body == b"<b>page</b>\n" and "X" not in page.headers
    assert page.headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''a%22%0D%0A")
    assert page.headers["Content-Type"] == "application/octet-stream"
    assert page.headers["X-Content-Type-Options"] == "nosniff"

    log = fleet.log({"id": 1})
    assert ui.get("/api/download", run=1).body == log
    for offset in (0, (1 << 20) - 5, len(log) - 3, len(log) + 1):
        window = ui.get("/api/log", run=1, offset=offset, limit=10)
        assert (window.body, int(window.headers["Log-Size"])) == (log[offset:][:10], len(log))
    tail = ui.get("/api/log", run=1, limit=7)
    assert (tail.body, int(tail.headers["Log-Offset"])) == (b"400000\n", len(log) - 7)


def test_it_outlasts_a_restart_of_the_server(server):
    ui = Dashboard(server).sign_in()
    server.server.kill()
    down = ui.get("/api/overview")
    assert down.status == 502 and b"cannot reach the server" in down.body
    server.server.start()
    wait_for(lambda: ui.get("/api/overview").status == 200, "the dashboard to find it again")
