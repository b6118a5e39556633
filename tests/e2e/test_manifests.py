"""Starts the real programs as the Kubernetes manifests would, with no cluster and no container."""

import contextlib
import json
import os
import shutil
import signal
import socket

import pytest
import yaml
from harness import BIN, ROOT, Daemon, Gate, is_alive, wait_for


def pod_of(name):
    *_, workload = yaml.safe_load_all((ROOT / "deploy/kubernetes" / name).read_text())
    return workload["spec"]["template"]["spec"]


def test_the_server_takes_its_flags_and_bears_its_probe(box):
    (container,) = pod_of("server.yaml")["containers"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    args = [arg.replace("0.0.0.0:7420", f"127.0.0.1:{port}") for arg in container["args"]]
    assert args != container["args"]
    server = Daemon(box, "server", [BIN / "benchlane-server", "--data", box.root / "d", *args], {})
    access = box.root / "d/admin.access"
    wait_for(lambda: "listening as" in server.output(), "the server")
    assert json.loads(access.read_text())["address"] == "benchlane.benchlane.svc:7420"
    for _ in range(20):
        socket.create_connection(("127.0.0.1", port)).close()
    box.cli("login", access, "--address", f"127.0.0.1:{port}")
    assert len(server.output().splitlines()) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="--user needs root")
def test_an_agent_with_only_its_capabilities_works_and_a_new_pod_starts_the_case_over(server):
    pod = pod_of("agent/daemonset.yaml")
    (container,) = pod["containers"]
    secret = server.root / "etc/benchlane/agent.access"
    secret.parent.mkdir(parents=True)
    shutil.copy(server.agent_access, secret)
    secret.chmod(pod["volumes"][0]["secret"]["defaultMode"])
    (server.root / "var/lib").mkdir(parents=True)
    granted = "".join(
        f",+{name.lower()}" for name in container["securityContext"]["capabilities"]["add"]
    )
    args = [
        arg.replace("=/", f"={server.root}/").replace("$(NODE_NAME)", "box")
        for arg in container["args"]
    ]
    confined = ["setpriv", "--no-new-privs", f"--bounding-set=-all{granted}"]
    agent = Daemon(server, "box", [*confined, BIN / "benchlane-agent", "--user=nobody", *args], {})

    gate = Gate(server)
    gate.starts.touch()
    gate.starts.chmod(0o666)
    gate.submit()
    # A container's runtime ends all its processes with the first.
    agent.kill(signal.SIGTERM)
    for pid in set(server.processes()) - {server.server.process.pid}:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(gate.pids()[0]), "the run to die")
    agent.start()
    gate.wait_for_starts(2)
    gate.open()
    server.cli("wait", "last")
    assert server.values("score") == [7] and len(server.json("agents")) == 1

    # It can also ship a source, build, collect, and end what a command leaves behind.
    server.run("""\
        prepare: {build: touch built}
        run: test -e built && id -un > who && (setsid sleep 1000 &) && touch "$BENCHLANE_OUT/x"
        collect: [who]
        """)
    server.cli("download", "--out", server.root / "out")
    assert [path.read_text() for path in (server.root / "out").rglob("who")] == ["nobody\n"]
    ours = {server.server.process.pid, agent.process.pid}
    wait_for(lambda: set(server.processes()) == ours, "the stray process to end")
