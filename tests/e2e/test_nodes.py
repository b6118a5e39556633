"""One run on several agents."""

import json
import signal

import pytest
from harness import ASCEND, NVIDIA, Gate, is_alive, read_pid, wait_for


@pytest.fixture
def pair(server):
    server.agents = [server.start_agent(name, "--cpu-slots", "2") for name in "ab"]
    return server


def node_log(box, run, node):
    return box.cli("logs", "--run", run["id"], "--node", node).stdout


def test_torchrun_trains_across_two_agents(pair):
    pair.write(
        "train.py",
        """
        import torch
        import torch.distributed as dist

        dist.init_process_group("gloo")
        rank = dist.get_rank()
        torch.manual_seed(rank)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
        optimiser = torch.optim.SGD(model.parameters(), lr=0.2)
        for _ in range(40):
            optimiser.zero_grad()
            # Alone, rank 0 would learn 2 and rank 1 would learn 6.
            (model(torch.ones(1)) - (2 + 4 * rank)).square().sum().backward()
            optimiser.step()
        print(f"rank: {rank} weight: {model.module.weight.item():.3f} ips: 5")
        """,
    )
    pair.run("""
        resources: {nodes: 2}
        env: {GLOO_SOCKET_IFNAME: lo, OMP_NUM_THREADS: 1}
        run: /usr/bin/python3 -m torch.distributed.run --redirects 1 --tee 1 train.py
        metrics:
          weight: {after: "weight:"}
          ips: {after: "ips:", per_device: true}
          first: {after: "rank:"}
          last: {after: "rank:", node: last}
        """)
    assert [pair.values(name) for name in ("weight", "ips", "first", "last")] == [
        [4],
        [10],
        [0],
        [1],
    ]


def test_no_node_starts_before_all_are_prepared_and_each_has_its_log(pair):
    marks = pair.root / "marks"
    marks.mkdir()
    job = pair.submit(f"""
        resources: {{nodes: 2}}
        prepare:
          build: |
            [ $BENCHLANE_NODE_RANK = 0 ] || until [ -e {marks}/go ]; do sleep 0.02; done
            touch {marks}/built-$BENCHLANE_NODE_RANK
        run: |
          ls {marks}/built-0 {marks}/built-1 > /dev/null
          echo $BENCHLANE_NODE_RANK of $BENCHLANE_NODES at $MASTER_ADDR:$MASTER_PORT
          echo $BENCHLANE_NODE_RANK > $BENCHLANE_OUT/rank
        """)
    wait_for((marks / "built-0").exists)
    (marks / "go").touch()
    pair.cli("wait", job)
    _, run = pair.status()["runs"]
    first, second = (node_log(pair, run, node) for node in (0, 1))
    assert first.startswith("0 of 2 at 127.0.0.1:")
    assert second == "1" + first[1:]
    assert "node 1 (b) <==\n" + second in pair.cli("logs", job).stdout
    assert "did not run on node 2" in pair.cli("logs", "--run", 2, "--node", 2, code=2).stderr

    pair.cli("download", job, "--out", "out")
    folder = pair.work / "out" / f"run-{run['id']}"
    assert (folder / "artifacts/rank").read_text() == "0\n"
    assert (folder / "node-1/artifacts/rank").read_text() == "1\n"
    assert (folder / "node-1/output.log").read_text() == second


def test_one_nodes_failure_stops_the_rest_and_shows_its_log(pair):
    pid = pair.root / "pid"
    ended = pair.run(
        f"""
        resources: {{nodes: 2}}
        run: |
          if [ $BENCHLANE_NODE_RANK = 0 ]; then echo $$ > {pid}; exec sleep 1000; fi
          until [ -s {pid} ]; do sleep 0.02; done
          echo out of memory; exit 3
        """,
        code=1,
    )
    assert "failed: node 1 (b): exit code 3\n    | out of memory" in ended.stdout
    assert not is_alive(read_pid(pid))


def test_a_run_outlasts_restarts_and_moves_whole_when_a_node_is_removed(pair):
    gate = Gate(pair, "resources: {nodes: 2}").submit()
    gate.wait_for_starts(2)
    for daemon in (pair.server, *pair.agents):
        daemon.kill(signal.SIGKILL)
        daemon.start()
    pair.start_agent("c")
    pair.wait_for_agent("a", "online")
    pair.wait_for_agent("b", "online")
    assert len(gate.pids()) == 2
    pair.cli("agents", "remove", "b")
    gate.wait_for_starts(4)
    wait_for(lambda: not any(map(is_alive, gate.pids()[:2])), "the first attempt to end")
    gate.open()
    pair.cli("wait", gate.id)
    (run,) = pair.status()["runs"]
    assert [[node["agent"] for node in attempt["nodes"]] for attempt in run["attempts"]] == [
        ["a", "b"],
        ["a", "c"],
    ]
    assert pair.values("score") == [7]


def test_a_four_node_job_is_not_starved_by_a_stream_of_small_ones(server):
    for name in "abcd":
        server.start_agent(name)
    small = server.submit(
        f"{{source: none, matrix: {{n: {list(range(2000))}}}, run: 'sleep 0.0$((RANDOM % 9))'}}"
    )
    wait_for(lambda: server.json("jobs")[0]["cases_succeeded"] > 4)
    server.run("{source: none, resources: {nodes: 4}, run: 'true'}", env=server.token("bo", "user"))
    assert server.status(small)["state"] == "running"


def test_too_few_nodes_is_a_reason_to_wait(pair):
    pair.submit("{source: none, resources: {nodes: 3}, run: 'true'}")
    assert "needs 3 nodes, each with 1 CPU slot, but the fleet has only 2" in pair.reason()


@pytest.mark.parametrize("library", [NVIDIA, ASCEND], ids=["nvidia", "ascend"])
def test_two_agents_of_one_machine_give_a_lane_different_devices(server, library):
    env = {**library, "FAKE_DCMI_ADDRESSES": "1"}
    server.start_agent("a", "--address", "first.example", env=env)
    server.start_agent("b", "--address", "second.example", env=env)
    server.run("""
        resources: {nodes: 2, devices: 4}
        run: |
          echo $BENCHLANE_DEVICE_IDS $BENCHLANE_NODE_ADDRESSES $PET_NPROC_PER_NODE
          [ -z "$RANK_TABLE_FILE" ] || cat $RANK_TABLE_FILE
        """)
    (run,) = server.status()["runs"]
    (first, table), (second, same) = (node_log(server, run, n).split("\n", 1) for n in (0, 1))
    assert sorted([first, second]) == [
        "0,1,2,3 first.example,second.example 4",
        "4,5,6,7 first.example,second.example 4",
    ]
    assert table == same
    if library is ASCEND:
        chips = [chip for node in json.loads(table)["server_list"] for chip in node["device"]]
        assert [chip["rank_id"] for chip in chips] == list("01234567")
    else:
        assert table == ""


def test_builds_and_large_uploads_wait_for_an_exclusive_lane_on_their_machine(pair):
    built, go = pair.root / "built", pair.root / "go"
    upload = pair.submit(f"""
        source: none
        resources: {{agent: b}}
        run: |
          until [ -e {go} ]; do sleep 0.02; done
          head -c 20M /dev/zero > $BENCHLANE_OUT/large
        """)
    gate = Gate(pair, "resources: {agent: a, exclusive: true}").submit()
    build = pair.submit(f"""
        source: none
        resources: {{agent: b}}
        prepare: {{build: touch {built}}}
        run: "true"
        """)
    assert "an exclusive case is measuring" in pair.reason(build)
    go.touch()
    wait_for(lambda: list(pair.agents[1].state.glob("tasks/*/outcome")), "the large file")
    # A whole small job comes and goes on the machine meanwhile.
    pair.start_agent("c")
    pair.run("{source: none, resources: {agent: c}, run: 'true'}")
    assert (pair.status(upload)["state"], built.exists()) == ("running", False)
    gate.open()
    pair.cli("wait", upload)
    pair.cli("wait", build)


def test_watch_shows_who_holds_what_as_it_changes(fleet):
    watch = fleet.start_cli("agents", "--watch", text=True)
    lines = iter(watch.stdout.readline, "")
    assert any("0 of 4 slots in use" in line for line in lines)
    gate = Gate(fleet).submit(env=fleet.token("bo", "user"))
    assert any("1 of 4 slots in use" in line and "job 1 (bo)" in line for line in lines)
    gate.open()
    assert any("0 of 4 slots in use" in line for line in lines)
    assert "--watch draws a table" in fleet.cli("agents", "-w", "--format", "json", code=2).stderr
