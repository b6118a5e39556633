"""Health, reflection, metrics, and the queries in docs/api.md."""

import re
import shutil
import signal
import subprocess
import sys
import urllib.request

import pytest
from api import call, open_channel
from harness import BIN, NVIDIA, ROOT, Gate, wait_for

DOC = (ROOT / "docs/api.md").read_text()
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


def block_with(words):
    (block,) = (text for text in re.findall(r"```\w+\n(.*?)```", DOC, re.S) if words in text)
    return block


def shell(box, script):
    env = box.environment({"checkout": str(ROOT)})
    return subprocess.check_output(["bash", "-ec", script], cwd=box.work, env=env, text=True)


@pytest.fixture
def measured(fleet):
    fleet.run("""
        name: model-server
        matrix: {clients: [1, 8]}
        run: 'echo "throughput: ${clients}25.5"'
        metrics: {throughput: {after: "throughput:"}}
        """)
    fleet.cli("token", "create", "me", "--role", "viewer", "--out", "my.access")
    return fleet


def test_the_docs_python_reads_results_into_pandas(measured):
    shell(measured, block_with("protoc"))
    # Rows come in the order in which their cases ended.
    rows = "frame.query('metric == \"throughput\"').set_index('clients').sort_index()"
    check = f"print({rows}.value.to_dict())"
    measured.write("query.py", block_with("import pandas") + check)
    shown = shell(measured, f"{sys.executable} query.py")
    assert "wall_time" in shown and shown.endswith("{'1': 125.5, '8': 825.5}\n")


@pytest.mark.skipif(not (shutil.which("grpcurl") and shutil.which("jq")), reason="no grpcurl or jq")
def test_the_docs_grpcurl_lists_queries_and_probes(measured):
    shown = shell(measured, block_with("jq -r") + block_with("Health/Check"))
    assert "benchlane.v1.HistoryService\n" in shown and '"status": "SERVING"' in shown
    assert sorted(re.findall(r'"value": ([\d.]+)', shown)) == ["125.5", "825.5"]


@pytest.mark.skipif(not (shutil.which("grpcurl") and shutil.which("jq")), reason="no grpcurl or jq")
def test_the_docs_grpcurl_gets_verdicts_parity_and_gate(fleet):
    job = """
        variants: {old: {ms: 10}, new: {ms: 20}}
        run: echo "took $ms.0$BENCHLANE_REPEAT loss 0.5"
        metrics: {took: {after: took, better: lower}, loss: {after: loss}}
        parity: {metric: loss}
        """
    fleet.run(job, "--gate", code=3)
    fleet.cli("token", "create", "me", "--role", "viewer", "--out", "my.access")
    shown = shell(fleet, block_with("jq -r") + block_with("GetVerdict"))
    for word in ("VERDICT_WORSE", "VERDICT_MATCH", "OUTCOME_CLOSED"):
        assert word in shown


def test_health_and_reflection_need_no_token_and_a_stop_is_announced(server):
    with open_channel(server.admin_access) as channel:
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == SERVING
        reflect = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
        (services,) = channel.stream_stream(reflect)(iter([b"\x3a\x00"]))  # list_services
        assert b"benchlane.v1.UserService" in services and b"grpc.health.v1.Health" in services
        # file_containing_symbol
        (described,) = channel.stream_stream(reflect)(iter([b"\x22\x15grpc.health.v1.Health"]))
        assert b"NOT_SERVING" in described
        watch = channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
        assert next(watch) == SERVING
        server.server.send(signal.SIGTERM)
        assert next(watch) == NOT_SERVING
        watch.cancel()
    assert server.server.wait() == 0
    assert "metrics are at" not in server.server.output()


def test_metrics_count_the_queue_the_fleet_and_the_calls(box):
    box.start_server("--metrics", "127.0.0.1:0")
    url = re.search(r"metrics are at (\S+)", box.server.output())[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        return opener.open(url).read().decode()

    def values():
        return dict(line.rsplit(" ", 1) for line in scrape().splitlines() if line[0] != "#")

    box.start_agent("gone").kill()
    box.wait_for_agent("gone", "offline")
    box.start_agent(env=NVIDIA)
    gate = Gate(box, "resources: {devices: 3}").submit()
    box.submit("{source: none, run: echo, resources: {vendor: ascend}, matrix: {n: [1, 2]}}")
    box.cli("status", "99", code=2)
    assert call(box.admin_access, "UserService/Nothing")[0] == "UNIMPLEMENTED"
    expected = {
        'benchlane_waiting_cases{vendor="ascend"}': "2",
        'benchlane_waiting_cases{vendor="nvidia"}': "0",
        "benchlane_lanes": "1",
        'benchlane_agents{state="online"}': "1",
        'benchlane_agents{state="offline"}': "1",
        'benchlane_devices{state="held",vendor="nvidia"}': "3",
        'benchlane_devices{state="free",vendor="nvidia"}': "5",
        'benchlane_devices{state="unavailable",vendor="cpu"}': "1",
        'benchlane_calls_total{code="OK",method="UserService/Submit"}': "2",
        'benchlane_calls_total{code="NOT_FOUND",method="UserService/GetJob"}': "1",
        'benchlane_call_duration_seconds_count{method="UserService/Submit"}': "2",
    }
    assert {name: values().get(name) for name in expected} == expected
    assert float(values()['benchlane_call_duration_seconds_sum{method="UserService/Submit"}']) > 0
    text = scrape()
    assert "Nothing" not in text
    documented = set(re.findall(r"^\| `(benchlane_\w+)` \| (\w+)", DOC, re.M))
    assert set(re.findall(r"# TYPE (benchlane_\w+) (\w+)", text)) == documented
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    gate.open()
    wait_for(lambda: values()["benchlane_lanes"] == "0")

    for address, code, words in (
        (url.split("/")[2], 1, "port is in use"),
        ("9420", 2, "HOST:PORT"),
    ):
        flags = ["--data", box.root / "other", "--listen", "127.0.0.1:0", "--metrics", address]
        refused = subprocess.run([BIN / "benchlane-server", *flags], capture_output=True, text=True)
        assert (refused.returncode, words in refused.stderr) == (code, True)
    assert box.server.kill(signal.SIGTERM) == 0
