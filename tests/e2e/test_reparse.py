"""Reading stored logs again under new rules."""

import json
import sqlite3
from contextlib import closing

JOB = """
    source: none
    matrix: {k: [1, 10]}
    setup: "echo ips: 1000"
    warmup: 1
    repeat: 2
    run: |
      for i in 1 2 6; do echo "ips: $((i + BENCHLANE_REPEAT))"; done
      seq 200000 > $BENCHLANE_OUT/big.txt; echo "loss 0.$k" >> $BENCHLANE_OUT/big.txt
    metrics: {ips: {after: "ips:", better: higher}}
    """


def reparse(box, rules, *flags, job="last", **options):
    return box.cli("results", job, "--reparse", box.write("new.yaml", rules), *flags, **options)


def points(box):
    with closing(sqlite3.connect(f"file:{box.data}/benchlane.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT id, series_id, finished_at, value FROM points").fetchall()


def test_new_rules_replace_the_jobs_metrics_and_leave_the_rest(fleet):
    fleet.run(JOB)
    before, stored = fleet.json("results"), points(fleet)
    rules = """
        metrics:
          ips: {after: "ips:", reduce: max, scale: $k, better: higher}
          loss: {after: loss, from: big.txt}
        """
    shown = json.loads(reparse(fleet, rules, "--dry-run", "--format", "json").stdout)
    assert [row["value"] for row in shown if row["metric"] == "ips"] == [6.5, 65]
    assert fleet.json("results") == before

    reparse(fleet, rules)
    assert (fleet.values("ips"), fleet.values("loss")) == ([6.5, 65], [0.1, 0.1])
    assert [r["value"] for r in fleet.json("results", "--metric", "ips", "--runs")] == [
        6,
        7,
        60,
        70,
    ]
    assert len(fleet.json("results", "--metric", "loss", "--steps")) == 4
    after = points(fleet)
    assert [point[:3] for point in after[: len(stored)]] == [point[:3] for point in stored]
    assert {point[2] for point in after} == {point[2] for point in stored}
    timed = [row for row in before if row["metric"] != "ips"]
    assert [row for row in fleet.json("results") if row["metric"] not in ("ips", "loss")] == timed

    reparse(fleet, rules)
    assert points(fleet) == after
    assert [event["action"] for event in fleet.json("audit")].count("reparse") == 2
    assert "dropped loss" in reparse(fleet, JOB).stderr
    assert fleet.json("results") == before


def test_a_rule_that_finds_nothing_loses_nothing(fleet):
    fleet.run(JOB)
    before = fleet.json("results")
    for rule, why in [("", "never appears"), (", optional: true", "the new rule finds none")]:
        said = reparse(fleet, f"metrics: {{ips: {{after: speed{rule}}}}}", code=1).stderr
        assert "case 2 stays as it was" in said and why in said
    for rules, why in [
        ("metrics: {ips: {aftre: x}}", 'new.yaml:1: unknown key "aftre"'),
        ("metrics: {ips: {after: x, skip: $q}}", 'unknown parameter "q"'),
        ("run: x", 'add "metrics" or "presets"'),
    ]:
        assert why in reparse(fleet, rules, code=2).stderr
    assert (
        "only they or an admin"
        in reparse(fleet, JOB, job=1, env=fleet.token("eve", "user"), code=4).stderr
    )
    fleet.cli("prune", "--older-than", "0")
    assert "were pruned" in reparse(fleet, JOB, code=2).stderr
    assert fleet.json("results") == before


def test_runs_that_failed_only_for_a_wrong_pattern_give_their_numbers(fleet):
    fleet.run(
        """
        source: none
        params: {code: 0, runs: 1, warm: 0}
        cases: [{params: {}}, {params: {runs: 3}}, {params: {warm: 1}}, {params: {code: 3}}]
        warmup: $warm
        repeat: $runs
        run: "echo speed: 7; exit $code"
        metrics: {ips: {after: "ips:"}}
        """,
        code=1,
    )
    states = fleet.status()
    done = reparse(fleet, "metrics: {ips: {after: 'speed:'}}", "--format", "json", code=1)
    shown = [
        (r["case"], r["value"], r["n"]) for r in json.loads(done.stdout) if r["metric"] == "ips"
    ]
    assert shown == [(1, 7, 1), (2, 7, 1)]
    assert "case 2: it stopped after 1 of 3 measured runs" in done.stderr
    assert "case 3: it stopped in its warm-up" in done.stderr
    (stored,) = fleet.json("results", "--metric", "ips")
    assert stored["case"] == 1 and "failed only for its metrics" in stored["notes"][0]
    assert [row["value"] for row in fleet.json("results", "--metric", "ips", "--runs")] == [7]
    assert len(fleet.values("wall_time")) == 1
    assert fleet.status() == states

    fleet.cli("retry", 1, "--wait", code=1)
    assert [row["n"] for row in fleet.json("results", 2, "--metric", "ips")] == [1, 3, 1]


def test_compare_follows_a_metric_that_was_renamed(fleet):
    fleet.run("""
        source: none
        variants: {old: {ms: 100}, new: {ms: 200}}
        repeat: 3
        run: echo took $ms.0$BENCHLANE_REPEAT
        metrics: {speed: {after: took, better: higher}}
        compare: {metric: speed}
        """)
    assert fleet.json("compare")[0]["verdict"] == "better"
    reparse(fleet, "metrics: {time: {after: took, better: lower}}")
    (row,) = fleet.json("compare")
    assert (row["metric"], row["verdict"], row["pairs"]) == ("time", "worse", 3)


def test_every_node_is_read(server):
    for name in "ab":
        server.start_agent(name)
    server.run("{source: none, resources: {nodes: 2}, run: echo rank $((BENCHLANE_NODE_RANK + 4))}")
    reparse(server, "metrics: {a: {after: rank, per_device: true}, b: {after: rank, node: last}}")
    assert server.values("a") + server.values("b") == [8, 5]
