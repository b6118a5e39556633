"""`benchlane run` with nothing set up."""

import os
import signal

from harness import BIN, NVIDIA, Daemon, Gate, is_alive, wait_for


def pids(box):
    return [program["pid"] for program in box.json("local")]


def test_a_command_runs_here_with_this_shells_environment(box):
    script = "echo \"$PWD $SECRET\" '$literal'; touch made-here"
    first = box.cli("run", "--", "sh", "-c", script, env={"SECRET": "first-hunter2"})
    assert first.stderr.count("started a private server") == 1
    assert f"{box.work} first-hunter2 $literal\n" in first.stderr
    assert (box.work / "made-here").exists()
    assert "wall_time" in first.stdout

    second = box.cli("run", "--", "sh", "-c", 'test "$SECRET" = "$(echo second-hunter)3"', code=1)
    assert "started" not in second.stderr
    box.cli("retry", "last", "--wait", env={"SECRET": "second-hunter3"})
    box.cli("local", "stop")
    assert box.processes() == []
    stored = (box.root / "home/local/server").rglob("*")
    assert not [file for file in stored if file.is_file() and b"hunter3" in file.read_bytes()]
    assert [job["state"] for job in box.json("jobs")] == ["succeeded", "failed", "succeeded"]


def test_only_its_owner_can_open_the_socket(box):
    box.cli("local", "start")
    local = box.root / "home/local"
    assert (local / "socket").is_socket()
    for path in (local, local / "socket", local / "server/admin.access"):
        assert path.stat().st_mode & 0o077 == 0


def test_two_commands_do_not_share_a_history(box):
    box.git("init", "-q")
    box.git("commit", "-q", "--allow-empty", "-m", "first")
    for word in ("a", "b"):
        box.cli("run", "--", "echo", word)
    rows = box.json("results", "--metric", "wall_time")
    assert [row["name"] for row in rows] == ["work/echo a", "work/echo b"]
    assert rows[0]["commit"] == box.git("rev-parse", "HEAD")


def test_commands_that_start_together_share_one_server(box):
    runs = [box.start_cli("run", "--", "true") for _ in range(4)]
    assert sum(b"started a private" in run.communicate()[1] for run in runs) == 1
    assert [job["state"] for job in box.json("jobs")] == ["succeeded"] * 4


def test_a_home_too_long_for_a_socket_works(box):
    box.env["BENCHLANE_HOME"] = str(box.root / ("a home with spaces " * 8))
    assert "hi\n" in box.cli("run", "--", "echo", "hi").stderr


def test_each_shell_keeps_to_its_own_visible_devices(box):
    for visible in ("5", "2,3"):
        env = {**NVIDIA, "CUDA_VISIBLE_DEVICES": visible}
        box.cli("run", "--", "printenv", "CUDA_VISIBLE_DEVICES", env=env)
        assert box.cli("logs").stdout == visible[0] + "\n"


def test_stop_cancels_what_still_runs(box):
    gate = Gate(box).submit()
    box.cli("local", "stop")
    assert not is_alive(gate.pids()[0])
    assert box.status()["state"] == "cancelled"


def test_a_follower_brings_a_killed_private_server_back(box):
    gate = Gate(box).submit()
    waiting = box.start_cli("logs", "--follow")
    assert waiting.stdout.readline() == b"before\n"
    for pid in pids(box):
        os.kill(pid, signal.SIGKILL)
    gate.open()
    assert b"before\n" + waiting.stdout.read() == gate.LOG
    gate.assert_whole_and_once()


def test_an_idle_private_server_ends_and_takes_its_agent(box):
    data = box.root / "data"
    listen = ["--listen", f"unix:{box.root}/socket", "--idle-exit", "3s"]
    server = Daemon(box, "server", [BIN / "benchlane-server", "--data", data, *listen], None)
    wait_for((data / "admin.access").exists)
    box.env["BENCHLANE_ACCESS"] = str(data / "admin.access")
    agent = box.start_agent(access=data / "agent.access")
    assert (server.wait(), agent.wait()) == (0, 0)


def test_a_run_gets_the_settings_of_its_own_shell(box):
    box.cli("local", "start")
    cpu = min(os.sched_getaffinity(0))
    script = f"umask 027; ulimit -n 300; taskset -c {cpu} nice -n 19 {BIN}/benchlane run -- "
    assert box.start(["bash", "-c", script + "sh -c 'nproc; nice; ulimit -n; umask'"]).wait() == 0
    assert box.cli("logs").stdout.split() == ["1", "19", "300", "0027"]


def test_a_follower_brings_a_killed_agent_back_but_does_not_undo_a_stop(box):
    gate = Gate(box).submit()
    waiting = box.start_cli("wait")
    os.kill(pids(box)[1], signal.SIGKILL)
    gate.open()
    assert waiting.wait() == 0

    box.cli("run", "-q", "--", "seq", "20000000")
    reader = box.start_cli("logs", "--follow")
    assert reader.stdout.readline() == b"1\n"
    box.cli("local", "stop")
    assert b"was stopped" in reader.communicate()[1]
    assert box.processes() == []
