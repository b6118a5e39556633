"""A service under a load, with a stand-in whose four slots give 400 tokens/s."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from dashboard import Dashboard
from harness import is_alive, read_pid, wait_for
from rig import Rig, read_name
from test_tracking import NEVER, commit, hook, night, settled  # noqa: F401

LLM = f"/usr/bin/python3 {Path(__file__).with_name('llm.py')}"


def job(flags="", service=None, **keys):
    return json.dumps(
        {
            "name": "llm",
            "source": "none",
            "presets": "vllm",
            "service": {"run": f"{LLM} serve {flags}", "ready": "/health", **(service or {})},
            "load": {"concurrency": [1, 4, 8, 16]},
            "run": f"{LLM} bench $concurrency",
            **keys,
        }
    )


def by_load(box, metric, variant=""):
    rows = box.json("results", "--metric", metric)
    return {r["params"].get("concurrency"): r["value"] for r in rows if r["variant"] == variant}


def engines(box, *flags):
    log = box.cli("logs", "--service", *flags).stdout
    return [int(pid) for pid in re.findall(r"engine (\d+) is up", log)]


def near(expected):
    return pytest.approx(expected, rel=0.002)


def test_one_start_serves_every_load_and_gives_the_slos_answer(fleet):
    shown = fleet.run(job(slo={"ttft_p99": "0.15s"})).stdout
    assert by_load(fleet, "output_throughput") == near({"1": 100, "4": 400, "8": 400, "16": 400})
    assert by_load(fleet, "ttft_p99") == near({"1": 10, "4": 10, "8": 110, "16": 310})
    assert by_load(fleet, "prefix_cache_hit_rate") == {"1": 25, "4": 25, "8": 25, "16": 25}
    assert by_load(fleet, "slo_throughput") == near({None: 400})
    assert by_load(fleet, "slo_load") == {None: 8}
    assert fleet.values("time_to_ready")[0] > 0
    assert re.search(
        r"up to concurrency=8, with (399|400).* tokens/s; at 16, ttft_p99 is 310", shown
    )
    assert len(re.findall(r"^ *\d+ .* (met|missed)", shown, re.M)) == 4
    (engine,) = engines(fleet)
    assert not is_alive(engine)
    assert "engine" not in fleet.cli("logs").stdout
    assert not any(row["notes"] for row in fleet.json("results"))

    before = fleet.json("results")
    fleet.cli("results", "last", "--reparse", "job.yaml")
    assert fleet.json("results") == before


def test_variants_alternate_by_start_and_share_each_pairs_seeds(fleet):
    variants = {"wide": {"flags": "--slots 8"}, "narrow": {"flags": "--slots 4"}}
    text = job("$flags", variants=variants, repeat=3, slo={"ttft_p99": "50ms"})
    shown = fleet.run(text, "--gate", "--set", "concurrency=8,1,4", code=3).stdout
    rows = {(r["metric"], r["params"].get("concurrency")): r for r in fleet.json("compare")}
    for key in [("output_throughput", "8"), ("slo_throughput", None)]:
        assert (rows[key]["verdict"], rows[key]["ratio"]) == ("worse", near(0.5))
        assert rows[key]["pairs"] == 3
    assert rows["output_throughput", "4"]["verdict"] == "same"
    assert "wide meets the SLO up to concurrency=8" in shown
    assert "narrow meets the SLO up to concurrency=4" in shown
    assert "-50.0% worse" in shown
    assert len(set(engines(fleet))) == 6
    seeds = [re.findall(rb"seed (\d+)", fleet.log(run)) for run in fleet.status()["runs"]]
    assert seeds[0::2] == seeds[1::2]
    assert len({seed for run in seeds for seed in run}) == 9


def test_a_side_that_never_meets_the_slo_closes_the_gate(fleet):
    variants = {"old": {"flags": ""}, "new": {"flags": "--step 60"}}
    keys = {"compare": {"metric": "slo_throughput"}, "slo": {"ttft_p99": "50ms"}}
    text = job("$flags", variants=variants, repeat=2, load={"concurrency": [1]}, **keys)
    assert "new meets the SLO at no load" in fleet.run(text, "--gate", code=3).stdout
    assert [row["verdict"] for row in fleet.json("compare", code=1)] == ["newly_failed"]


def test_each_point_has_its_own_variables_log_and_reset(fleet):
    trail = fleet.root / "trail"
    fleet.run(
        job(
            service={"reset": f"echo reset $size $rate >> {trail}; echo 'score: 99'"},
            presets=[],
            load={"rate": [2, "inf"], "size": ["a b", "c"]},
            prepare={"build": "true"},
            setup="echo 'score: 98'",
            env={"BOTH": "$size/$rate", "TO": "$BENCHLANE_OUT/x"},
            run=["sh", "-c", f'echo "$$BOTH" | tee "$$TO" >> {trail}; printf "score: $${{#BOTH}}"'],
            metrics={"score": {"after": "score:"}},
        )
    )
    points = [(size, rate) for size in ("a b", "c") for rate in ("2", "inf")]
    assert trail.read_text() == "".join(f"reset {s} {r}\n{s}/{r}\n" for s, r in points)
    rows = fleet.json("results", "--metric", "score")
    scores = {(row["params"]["size"], row["params"]["rate"]): row["value"] for row in rows}
    assert scores == {(s, r): len(f"{s}/{r}") for s, r in points}
    fleet.cli("download", "--out", fleet.root / "got")
    assert len(list(fleet.root.glob("got/**/00?-rate-*/x"))) == 4


def test_a_service_needs_no_load_and_a_load_no_service(fleet):
    ready = "test -e $BENCHLANE_OUT/up"
    service = {"run": "touch $BENCHLANE_OUT/up; echo 'n: 1'; sleep 1000", "ready": ready}
    metrics = 'metrics: {n: {after: "n:"}}\nsource: none'
    fleet.run(f"service: {json.dumps(service)}\nrun: 'echo n: 2'\n{metrics}")
    assert fleet.values("n") == [2]
    fleet.run(f"load: {{k: [3, 4]}}\nrun: 'echo n: $k'\n{metrics}")
    assert fleet.values("n") == [3, 4]
    assert "has no service" in fleet.cli("logs", "--service", code=2).stderr


def test_a_point_with_failed_requests_is_no_result_unless_that_share_is_allowed(fleet):
    load = {"concurrency": [4, 8, 16]}
    shown = fleet.run(job("--queue 7", load=load, slo={"ttft_p99": "1s"})).stdout
    assert by_load(fleet, "output_throughput") == {"4": near(400), "8": "nan", "16": "nan"}
    assert by_load(fleet, "ttft_p99").keys() == {"4"}
    assert "up to concurrency=4" in shown and "at 8, it failed" in shown
    fleet.run(job("--queue 7", load=load, allow_failures="12.5%"))
    assert by_load(fleet, "output_throughput") == {"4": near(400), "8": near(350), "16": "nan"}
    fleet.run(job("--queue 1", load=load), code=1)
    assert "no load has a result" in fleet.reason()


def test_saturation_ends_the_sweep(fleet):
    variants = {"narrow": {"flags": ""}, "wide": {"flags": "--slots 8"}}
    load = {"concurrency": [32, 16, 8, 4, 1]}
    fleet.run(job("$flags", saturation="5%", load=load, variants=variants, repeat=2))
    assert list(by_load(fleet, "output_throughput", "narrow")) == ["1", "4", "8"]
    assert list(by_load(fleet, "output_throughput", "wide")) == ["1", "4", "8", "16"]
    above = {r["verdict"] for r in fleet.json("compare") if r["params"]["concurrency"] == "16"}
    assert above == {"skipped"}


def test_a_search_finds_the_edge_and_confirms_both_sides(fleet):
    variants = {"a": {"flags": "--slots 3 --queue 12"}, "b": {"flags": "--slots 5 --queue 20"}}
    keys = {"load": {"concurrency": {"search": [1, 512]}}, "slo": {"ttft_p99": "250ms"}}
    shown = fleet.run(job("$flags", variants=variants, repeat=2, **keys), "--gate").stdout
    assert (by_load(fleet, "slo_load", "a"), by_load(fleet, "slo_load", "b")) == (
        {None: 9},
        {None: 15},
    )
    assert "b meets the SLO up to concurrency=15" in shown and "at 16, ttft_p99 is 310" in shown
    (row,) = fleet.json("compare")
    assert (row["metric"], row["verdict"], row["ratio"]) == (
        "slo_throughput",
        "better",
        near(5 / 3),
    )
    run = next(run for run in fleet.status()["runs"] if run["variant"] == "a")
    visits = re.findall(rb"--- concurrency=(\d+)", fleet.log(run))
    assert [int(level) for level in visits] == [1, 2, 4, 8, 16, 12, 10, 9, 9, 10]
    assert set(by_load(fleet, "prefix_cache_hit_rate", "a").values()) == {25}


@pytest.mark.parametrize(
    ("text", "reason", "last_line"),
    [
        (job("--slots many"), "before it was ready: the service ended: exit code 2", "invalid int"),
        (job("--crash-at 8"), "at concurrency=8: the service ended: exit code 7", "out of memory"),
        (job("&"), "it must stay in the foreground", ""),
        (job("--ready-file /none", {"timeout": "3s"}), "not ready after 3", ""),
        (job(service={"ready": "sleep 1000", "timeout": "1s"}), "not ready after 1", ""),
        (job("--hang-at 1", timeout="3s"), "timed out after 3", ""),
        (job("--hang-at 1", silence="3s"), "printed nothing for 3", ""),
        (
            job(service={"reset": "echo no way; false"}),
            "at concurrency=1: reset: exit code 1",
            "no way",
        ),
        (job(run="echo oops; exit 3"), "at concurrency=1: exit code 3", "oops"),
        (job(run="true"), "at concurrency=1: no metric of the preset", ""),
        (job(slo={"e2e_p99": "1s"}), 'the SLO limits "e2e_p99"', ""),
        (job(metrics={"n": {"counter": "nothing_total"}}), 'no counter "nothing_total"', ""),
    ],
    ids=range(12),
)
def test_a_failure_is_named_and_leaves_no_process(fleet, text, reason, last_line):
    before = set(fleet.processes())
    said = fleet.run(text, "-q", code=1)
    assert reason in fleet.reason()
    assert last_line in said.stdout + said.stderr
    assert fleet.json("results") == []
    wait_for(
        lambda: {read_name(pid) for pid in set(fleet.processes()) - before} <= {"benchlane-spawn"}
    )


def test_the_services_log_is_followed_apart_and_a_cancel_ends_its_tree(fleet):
    daemon = fleet.root / "daemon"
    run = f"(setsid sleep 1000 & echo $! > {daemon}); {LLM} serve --hang-at 1"
    fleet.submit(job(service={"run": run}))
    follower = fleet.start_cli("logs", "--service", "-f", text=True)
    engine = int(follower.stdout.readline().split()[1])
    assert follower.stdout.readline() == "stuck in a kernel\n"
    fleet.cli("cancel", "last")
    follower.wait()
    assert fleet.status()["state"] == "cancelled"
    assert not is_alive(engine) and not is_alive(read_pid(daemon))


def test_a_service_outlives_restarts_of_the_agent_and_the_server(fleet):
    gate = fleet.root / "ready"
    fleet.submit(job(f"--ready-file {gate}"))
    wait_for(lambda: fleet.status()["runs"] and engines(fleet), "the service")
    fleet.box_agent.kill()
    fleet.server.kill()
    gate.touch()
    fleet.server.start()
    fleet.box_agent.start()
    fleet.cli("wait", "last")
    assert len(engines(fleet)) == len(fleet.status()["runs"][0]["attempts"]) == 1
    assert len(by_load(fleet, "output_throughput")) == 4


def test_nothing_outlives_a_supervisor_that_is_killed(fleet):
    pids = fleet.root / "client"
    fleet.submit(job(run=f"[ -e {pids} ] && exit 1; echo $$ $PPID > {pids}; sleep 1000"))
    client, conductor = map(int, wait_for(lambda: pids.exists() and pids.read_text().split()))
    engine = wait_for(lambda: engines(fleet))[0]
    supervisor = Path(f"/proc/{conductor}/stat").read_text().rpartition(") ")[2].split()[1]
    fleet.start(["bash", "-c", f"kill -{signal.SIGKILL.value} {supervisor}"])
    wait_for(lambda: not any(map(is_alive, (client, conductor, engine))), "them to end")


def test_a_service_on_two_nodes_is_loaded_from_the_first(server):
    for name in "ab":
        server.start_agent(name, "--cpu-slots", "1")
    worker = server.root / "worker"
    head = f"[ $BENCHLANE_NODE_RANK = 1 ] || exec {LLM} serve --ready-file {worker}"
    nodes = {"nodes": 2}
    run = f"{head}; echo worker; echo $$ > {worker}; exec sleep 1000"
    server.run(job(service={"run": run}, resources=nodes))
    assert len(by_load(server, "output_throughput")) == 4
    assert server.cli("logs", "--service", "--node", "1").stdout == "worker\n"
    assert not is_alive(read_pid(worker))

    worker.unlink()
    server.run(job(service={"run": f"{head}; exit 9"}, resources=nodes), code=1)
    assert re.search(r"node 1.*the service ended: exit code 9", server.reason())


def test_the_next_start_waits_until_the_devices_memory_is_free(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    used = rig.settings / "FAKE_NVML_EXTRA_MB"
    run = f"[ $BENCHLANE_REPEAT = 1 ] || echo 30000 > {used}; {LLM} serve"
    server.submit(job(service={"run": run}, repeat=2, load={"concurrency": [1]}))
    wait_for(lambda: "waits until its devices' memory is free" in rig.agent.output())
    assert len(engines(server)) == 1
    used.unlink()
    server.cli("wait", "last")
    assert len(engines(server)) == 2


def test_the_dashboard_and_the_report_draw_the_curves(fleet):
    variants = {"narrow": {"flags": "--step 5"}, "<wide>": {"flags": "--slots 16"}}
    fleet.run(job("$flags", variants=variants, repeat=1, slo={"ttft_p99": "100ms"}))
    data = json.loads(Dashboard(fleet).sign_in().get("/api/sweep", job="last").body)
    latency, users = data["charts"]
    assert (latency["x"], latency["limit"]) == ("ttft_p99 (ms)", 100)
    assert [point["missed"] for point in latency["curves"][0]["points"]] == [False] * 3 + [True]
    assert [curve["name"] for curve in users["curves"]] == ["narrow", "<wide>"]
    assert {(round(p["x"], -1), round(p["y"], -1)) for p in users["frontier"]} >= {
        (100, 1600),
        (200, 800),
    }
    page = Path(fleet.work, fleet.cli("report", "llm").stdout.strip()).read_text()
    assert page.count('class="frontier"') == 2 and page.count('class="missed"') == 2
    assert "&lt;wide&gt; meets the SLO up to concurrency=16" in page and "<wide>" not in page


def played(box, old, new, *flags, code=0, **keys):
    """Each side has "throughput/latency/failed" for the levels 1 to 4, in a line for each run."""
    for name, lines in (("old", old), ("new", new)):
        box.write(name, "\n".join(lines if isinstance(lines, list) else [lines] * 4) + "\n")
    text = {
        "variants": {"old": {}, "new": {}},
        "repeat": 4,
        "load": {"level": [1, 2, 3, 4]},
        "run": """IFS=/ read -r speed lag lost < <(sed -n $((BENCHLANE_REPEAT + 1))p $variant |
                    cut -d' ' -f$level)
                  echo "speed: $speed.00$BENCHLANE_REPEAT lag: ${lag:-1}.000 lost: ${lost:-0}"
                  """,
        "metrics": {
            "speed": {"after": "speed:", "better": "higher"},
            "lag": {"after": "lag:", "better": "lower", "headline": False},
            "failed_requests": {"after": "lost:"},
        },
        **keys,
    }
    shown = box.run(json.dumps(text), *flags, code=code).stdout
    return shown, {row["params"].get("level"): row for row in box.json("compare")}


def test_one_failed_run_of_the_baseline_does_not_let_a_regression_pass(fleet):
    old = ["10 20 30 40"] * 3 + ["10 20 30 40/1/1"]
    _, rows = played(fleet, old, "10 20 30 10", "--gate", code=5)
    assert rows["4"]["verdict"] == "missing"


def test_a_run_that_saturates_early_hides_no_regression_above(fleet):
    old = "100 110 400 800"
    new = ["100 110 200 400", "100 104 200 400"] + ["100 110 200 400"] * 2
    _, rows = played(fleet, old, new, "--gate", code=3, saturation="5%")
    assert (rows["4"]["verdict"], rows["4"]["pairs"], rows["4"]["ratio"]) == ("worse", 3, near(0.5))
    _, rows = played(fleet, "100 106 400 800", "100 104 400 800", "--gate", code=5, saturation="5%")
    assert rows["3"]["verdict"] == "missing"


def test_slo_throughput_is_the_most_within_the_slo_and_has_no_ratio_across_slos(fleet):
    keys = {"slo": {"lag": 100}, "compare": {"metric": "slo_throughput"}}
    shown, rows = played(fleet, "100/900 200 400 150", "100 200 400 150/900", **keys)
    assert rows[None]["verdict"] == "same"
    assert re.search(r"to level=4, with 150\S* speed, and 400\S* speed at 3, but not at 1", shown)
    played(
        fleet, "100 200/50 400/50 150/50", "100 200/50 400/50 150/50", **{**keys, "slo": {"lag": 9}}
    )
    assert {row["verdict"] for row in fleet.json("compare", 1, 2)} == {"missing"}


def test_a_schedule_bisects_one_load_and_reports_an_slo_that_no_load_meets(fleet, hook):  # noqa: F811
    def put(figures):
        fleet.write("figures", figures)
        return commit(fleet)

    fleet.git("init", "-q", "-b", "main")
    fleet.write(
        "job.yaml",
        f"""
        name: nightly
        source: {{git: {fleet.work}, ref: main}}
        load: {{level: [1, 2]}}
        run: sed -n ${{level}}p figures
        slo: {{lag: 5}}
        metrics:
          speed: {{after: "speed:", better: higher}}
          lag: {{after: "lag:", better: lower, headline: false}}
        """,
    )
    put("speed: 10.001 lag: 1\nspeed: 20.001 lag: 9\n")
    fleet.cli("schedule", "add", "job.yaml", *NEVER, "--bisect", "--alert-failures")
    night(fleet)
    commit(fleet)
    culprit = put("speed: 10.001 lag: 1\nspeed: 15.001 lag: 9\n")
    commit(fleet)
    night(fleet)
    (alert,) = wait_for(lambda: hook.bodies)
    assert (alert["params"], alert["culprit"]) == ({"level": "2"}, culprit)
    settled(fleet, 1)

    put("speed: 10.001 lag: 6\nspeed: 15.001 lag: 9\n")
    night(fleet)
    wait_for(lambda: len(hook.bodies) > 1)
    assert "it met the SLO at no load" in hook.bodies[1]["text"]


@pytest.mark.skipif(os.geteuid() != 0, reason="--user needs root")
def test_with_user_every_part_of_a_sweep_is_that_users(server):
    server.start_agent("box", "--user", "nobody")
    server.run("""
        source: none
        service:
          run: id -un > /dev/stdout; touch $BENCHLANE_OUT/up; sleep 1000
          ready: test -O $BENCHLANE_OUT/up
        load: {n: [1, 2]}
        saturation: 5%
        run: echo "speed $n" > $BENCHLANE_OUT/own; grep -h ^Uid /proc/{$$,$PPID}/status
        metrics: {speed: {after: speed, from: own, better: higher}}
        """)
    assert server.cli("logs", "--service").stdout == "nobody\n"
    assert server.cli("logs").stdout.split().count("65534") == 16
    assert server.values("speed") == [1, 2]
