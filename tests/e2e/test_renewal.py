"""Replacing the server's key, and moving the server, as docs/fleet.md tells."""

import json
import shutil

import pytest
from harness import Gate, wait_for

LOGIN = {"BENCHLANE_ACCESS": None}


def test_a_new_key_needs_no_new_token_or_enrolment_and_loses_no_run(server):
    held = shutil.copy(server.agent_access, server.root)
    agent = server.start_agent(access=held)
    server.cli("login", server.token("kim", "user")["BENCHLANE_ACCESS"], env=LOGIN)
    tokens, identity = server.json("audit"), (agent.state / "identity").read_bytes()
    gate = Gate(server).submit()

    server.server.kill()
    (server.data / "server.key").unlink()
    server.server.start()
    wait_for(lambda: server.server.output().count("listening as") == 2, "the restart")
    assert "login --certificate" in server.cli("jobs", env=LOGIN, code=4).stderr

    said = server.cli("login", "--certificate", server.data / "server.crt", env=LOGIN).stderr
    assert "as kim" in said
    assert len(server.json("jobs", env=LOGIN)) == 1
    shutil.copy(server.agent_access, held)
    agent.kill()
    agent.start()
    gate.assert_whole_and_once()
    assert (agent.state / "identity").read_bytes() == identity
    assert server.json("audit")[1:] == tokens


def test_a_login_can_reach_the_server_at_another_address(server, make_proxy):
    address = f"127.0.0.1:{make_proxy(server.port).listener.getsockname()[1]}"
    server.cli("login", server.admin_access, env=LOGIN)
    assert address in server.cli("login", "--address", address, env=LOGIN).stderr
    (login,) = (path for path in (server.root / "home").rglob("*") if path.is_file())
    assert json.loads(login.read_text())["address"] == address


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ([], 2, "needs an access file"),
        (["--address", "nowhere"], 2, "HOST:PORT"),
        (["--certificate", "../data/server.key"], 2, "holds no certificate"),
        (["--certificate", "absent.crt"], 2, "cannot read the certificate"),
        (["--certificate", "garbled.crt"], 4, "cannot reach"),
    ],
)
def test_a_bad_change_leaves_the_login_as_it_was(server, flags, code, message):
    server.write("garbled.crt", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    server.cli("login", server.admin_access, env=LOGIN)
    assert message in server.cli("login", *flags, env=LOGIN, code=code).stderr
    server.cli("token", "list", env=LOGIN)


def test_a_certificate_that_came_by_mail_from_windows_is_read(server):
    text = "Here it is:\n\n" + (server.data / "server.crt").read_text() + "\nThanks\n"
    (server.work / "new.crt").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    server.cli("login", server.admin_access, "--certificate", "new.crt", env=LOGIN)
    server.cli("token", "list", env=LOGIN)
