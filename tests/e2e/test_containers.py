"""Jobs with an `image`, on a real engine and a real registry."""

import os
import pwd
import shutil
import signal
import stat
from pathlib import Path

import pytest
from harness import ASCEND, NVIDIA, is_alive, read_pid, wait_for
from rig import Rig, write_tree

NOBODY = pwd.getpwnam("nobody").pw_uid


def runs_of(box, kind="measure", job="last"):
    return [run for run in box.status(job)["runs"] if run["kind"] == kind]


def printed(box, job="last"):
    return [box.log(run).decode() for run in runs_of(box, job=job)]


def shared_folder(box):
    folder = box.root / "shared"
    folder.mkdir()
    folder.chmod(0o777)
    return folder


def start_waiting(box, image, extra=""):
    """A run with a process that has left its session. Returns the folder that opens it."""
    shared = shared_folder(box)
    job = f"""
        image: {image}
        links: {{shared: {shared}}}
        run: |
          setsid sh -c 'echo $$ > shared/stray; exec sleep 600' &
          echo $PPID > shared/inside; echo before
          until [ -e shared/open ]; do sleep 0.02; done; echo after
        {extra}
        """
    box.submit(job)
    read_pid(shared / "stray")
    return shared


def test_two_images_are_compared_and_their_digests_recorded(server, engine):
    engine.publish("1", 100, changes=["ENV FLAVOUR=plain"])
    engine.publish("2", 150, changes=["ENV FLAVOUR=spicy", "USER 4321"])
    server.start_agent(env={"ONLY_OUTSIDE": "1"})
    job = f"""
        image: {engine.registry}/bench:$tag
        variants: {{old: {{tag: 1}}, new: {{tag: 2}}}}
        prepare: {{build: cp /release built}}
        env: {{TASTE: very $FLAVOUR}}
        run: echo "took $(($(cat built) + BENCHLANE_REPEAT)) $TASTE ${{ONLY_OUTSIDE-}}$(id -u)"
        metrics: {{took: {{after: took, better: lower}}}}
        repeat: 6
        """
    server.run(job, "--gate", code=3)
    assert {"took 100 very plain 0\n", "took 150 very spicy 0\n"} <= set(printed(server))
    stages = [(run["variant"], run["stage"]) for run in runs_of(server, "prepare")]
    assert stages == [("old", "image"), ("new", "image"), ("old", "build"), ("new", "build")]
    assert engine.digest("1") in server.log(runs_of(server, "prepare")[0]).decode()
    results = server.json("results", "last", "--metric", "took", "--facts")
    assert [row["facts"]["image.digest"] for row in results] == [engine.digest(t) for t in "12"]
    assert server.agent()["engines"] == [server.env["BENCHLANE_CONTAINERS"]]
    assert engine.containers() == []


def test_a_tag_that_moves_is_one_image_for_a_job_and_its_retry(server, engine):
    image = engine.publish("nightly", "monday")
    server.start_agent()
    shared = shared_folder(server)
    job = f"""
        image: {image}
        links: {{shared: {shared}}}
        matrix: {{case: [1, 2, 3]}}
        prepare: {{build: cp /release built}}
        run: |
          echo $(cat /release built); echo $$ > shared/began
          until [ -e shared/open ]; do sleep 0.02; done
          [ $case != 3 ] || [ -e shared/mended ]
        """
    first = server.submit(job)
    read_pid(shared / "began")
    engine.publish("nightly", "tuesday")
    (shared / "open").touch()
    server.cli("wait", first, code=1)
    assert printed(server) == ["monday monday\n"] * 3
    (shared / "mended").touch()
    server.cli("retry", first)
    server.cli("wait", "last")
    assert printed(server) == ["monday monday\n"]
    server.run(job)
    assert printed(server) == ["tuesday tuesday\n"] * 3


def test_an_image_that_was_built_here_runs_and_one_that_is_nowhere_fails_the_job(server, engine):
    engine.build("mine:1", "home-made")
    server.start_agent()
    server.run("{image: 'mine:1', run: [cat, /release]}")
    assert printed(server) == ["home-made\n"]
    assert " pull " not in f" {engine.calls.read_text()}".replace("\n", " ")
    server.run(f"{{image: '{engine.registry}/bench:typo', run: 'true'}}", code=1)
    assert f"image {engine.registry}/bench:typo: " in server.reason()
    assert "manifest unknown" in server.reason()


def test_without_its_registry_a_job_takes_the_agents_copy_and_says_so(server, engine):
    job = f"{{image: '{engine.publish('1', 'kept')}', run: [cat, /release]}}"
    server.start_agent()
    server.run(job)
    engine.server.kill()
    assert "the job uses the agent's copy of" in server.run(job).stderr
    assert printed(server) == ["kept\n"]


def test_a_job_waits_for_an_agent_with_an_engine(server, engine):
    server.start_agent("bare", "--containers", "none")
    job = server.submit(f"{{image: '{engine.publish('1', 'x')}', run: 'true'}}")
    wait_for(lambda: "agent bare has no Podman or Docker" in server.reason())
    server.start_agent()
    server.cli("wait", job)


def test_an_image_without_bash_runs_a_list_of_words_and_refuses_shell_text(server, engine):
    image = engine.build("bare:1", "bare", programs=())
    server.start_agent()
    server.run(f"{{image: '{image}', run: [cat, /release]}}")
    server.run(f"{{image: '{image}', run: cat /release}}", code=1)
    assert "its image has no bash" in server.reason()


def test_a_stage_cannot_leave_in_the_image_what_the_runs_would_lack(server, engine):
    image = engine.build("mine:1", "1")
    server.start_agent()
    server.run(f"{{image: '{image}', prepare: {{a: echo 2 > /release}}, run: 'true'}}", code=1)
    assert b"Read-only file system" in server.log(runs_of(server, "prepare")[1])
    stage = "echo 2 > /tmp/x; cp /tmp/x ~/kept"
    server.run(f"{{image: '{image}', prepare: {{a: '{stage}'}}, run: 'cat ~/kept; touch /x'}}")
    assert printed(server) == ["2\n"]


def test_each_side_has_a_home_of_its_own_that_starts_as_the_stages_left_it(server, engine):
    def add_user_packages(root):
        users = "app:x:1000:1000::/home/app:/bin/sh"
        write_tree(root, {"etc/passwd": users, "home/app/.local/lib/python3.9/site-packages/x": ""})

    image = engine.build("mine:1", "1", ["USER app"], adjust=add_user_packages)
    server.start_agent()
    job = f"""
        image: {image}
        variants: {{a: {{}}, b: {{}}}}
        links: {{nothing: /dev/null}}
        prepare: {{tool: 'mkdir ~/.local/bin; ln -s /bin/echo ~/.local/bin/cat'}}
        setup: touch ~/seen-$variant
        run: |
          cd; program=$(command -v cat); echo seen-* ${{program#$HOME}}
          grep -ho /home.*s .local/lib/*/*/*.pth
        repeat: 2
        """
    server.run(job)
    found = "/.local/bin/cat\n/home/app/.local/lib/python3.9/site-packages\n"
    assert sorted(printed(server)) == [f"seen-{side} {found}" for side in "aabb"]
    assert image in server.run(job, "--dry-run").stdout


def test_a_stage_that_writes_into_a_volume_fails(server, engine):
    image = engine.build("mine:1", "1", ["VOLUME /etc"])
    server.start_agent()
    server.run(f"{{image: '{image}', prepare: {{a: touch x}}, run: 'true'}}")
    server.run(
        f"{{image: '{image}', prepare: {{a: sleep 0.1; touch /etc/x}}, run: 'true'}}", code=1
    )
    assert 'it wrote into "/etc", a volume of its image' in server.reason()


def test_an_image_that_was_built_under_a_registrys_name_is_not_pulled_over(server, engine):
    image = engine.publish("1", "theirs")
    engine.build(image, "mine")
    server.start_agent()
    server.run(f"{{image: '{image}', run: cat /release}}")
    assert printed(server) == ["mine\n"]
    # One that somebody pulled earlier is brought up to date.
    engine.call("pull", image)
    engine.call("tag", image, "kept")
    engine.publish("1", "newer")
    engine.call("tag", "kept", image)
    server.run(f"{{image: '{image}', run: cat /release}}")
    assert printed(server) == ["newer\n"]


def test_the_costs_are_the_commands_and_not_the_engines(server, engine):
    image = engine.build("mine:1", "1")
    cpu = max(os.sched_getaffinity(0))
    agent = server.start_agent()
    os.sched_setaffinity(agent.process.pid, {cpu})
    # The engine takes a second more to start and to end, and the command reads the clock itself.
    program = Path(shutil.which(server.env["BENCHLANE_CONTAINERS"], path=server.env["PATH"]))
    slow = '[ "$1" != run ] || { sleep 1; trap "sleep 1" EXIT; }\n'
    program.write_text(program.read_text().replace("\nexec ", "\n" + slow))
    job = f"""
        image: {image}
        run: |
          start=$EPOCHREALTIME; grep Cpus_allowed_list /proc/self/status; df /dev/shm | tail -1
          dd if=/dev/zero of=/dev/null bs=200M count=3 2>/dev/null
          echo "own $((${{EPOCHREALTIME/./}} - ${{start/./}}))"
        metrics: {{own: {{after: own}}}}
        """
    server.run(job)
    assert 0 < server.values("wall_time")[0] - server.values("own")[0] / 1e6 < 1
    assert 190 < server.values("peak_rss")[0] < 230
    assert server.values("cpu_time")[0] > 0.02
    cpus, shared_memory = printed(server)[0].splitlines()[:2]
    assert cpus.split()[1] == str(cpu)
    assert int(shared_memory.split()[1]) == shutil.disk_usage("/dev/shm").total // 1024


@pytest.mark.parametrize("ending", ["cancel", "timeout", "outside dies", "inside dies"])
def test_nothing_is_left_behind(server, engine, ending):
    image = engine.build("mine:1", "1")
    server.start_agent()
    shared = start_waiting(server, image, "timeout: 2s" if ending == "timeout" else "")
    stray, inside = read_pid(shared / "stray"), read_pid(shared / "inside")
    if ending == "cancel":
        server.cli("cancel", "last")
    elif ending == "inside dies":
        os.kill(inside, signal.SIGKILL)
    elif ending == "outside dies":
        for pid in server.processes():
            if pid != inside and Path(f"/proc/{pid}/comm").read_text() == "benchlane-super\n":
                os.kill(pid, signal.SIGKILL)
                break
    wait_for(lambda: runs_of(server)[0]["attempts"][0]["state"] != "running")
    assert not is_alive(stray)
    (shared / "open").touch()
    server.start_cli("wait", "last").wait()
    states = [attempt["state"] for attempt in runs_of(server)[0]["attempts"]]
    expected = {"cancel": ["cancelled"], "timeout": ["timed_out"]}
    assert states == expected.get(ending, ["lost", "succeeded"])
    assert engine.containers() == []


def test_a_container_outlives_its_agent(server, engine):
    image = engine.build("mine:1", "1")
    agent = server.start_agent()
    shared = start_waiting(server, image)
    agent.kill()
    (shared / "open").touch()
    wait_for(lambda: not engine.containers())
    agent.start()
    server.cli("wait", "last")
    assert printed(server) == ["before\nafter\n"]


def test_a_service_and_a_duet_run_in_an_image(server, engine):
    image = engine.build("mine:1", "took 7")
    server.start_agent()
    metrics = "metrics: {took: {after: took, better: lower}}"
    job = f"""
        image: {image}
        service:
          run: echo up; exec httpd -f -p 127.0.0.1:$BENCHLANE_PORT -h /
          ready: /release
        load: {{users: [1, 2]}}
        run: wget -qO- 127.0.0.1:$BENCHLANE_PORT/release
        {metrics}
        """
    server.run(job)
    assert server.values("took") == [7, 7]
    assert server.cli("logs", "last", "--service").stdout.endswith("up\n")
    job = f"""
        image: {image}
        variants: {{a: {{n: 20000}}, b: {{n: 200000}}}}
        run: for ((i = 0; i < n; ++i)); do :; done
        repeat: 5
        compare: {{metric: wall_time}}
        """
    server.run(job, "--duet", "--gate", code=3)


def test_an_image_gives_the_runs_user_no_more_rights(server, engine):
    def add_setuid_program(root):
        shutil.copy("/usr/bin/id", root / "bin/rooted")
        (root / "bin/rooted").chmod(0o4755)

    image = engine.build("mine:1", "1", (), ("/bin/bash", "/usr/bin/id"), add_setuid_program)
    server.start_agent("box", "--user", "nobody")
    shared = shared_folder(server)
    job = f"""
        image: {image}
        links: {{shared: {shared}}}
        params: {{option: --privileged}}
        secrets: [TOKEN]
        run: |
          rooted -u; grep CapBnd /proc/self/status; echo ${{#TOKEN}} $option
          touch shared/made "$BENCHLANE_OUT/result"
        """
    server.run(job, env={"TOKEN": "hunter2hunter2"})
    assert printed(server) == [f"{NOBODY}\nCapBnd:\t{0:016}\n14 --privileged\n"]
    assert (shared / "made").stat().st_uid == NOBODY
    assert "privileged" not in engine.runs()[0] and "hunter2" not in engine.runs()[0]

    # Only its folder keeps this file from the user.
    vault = write_tree(server.root / "vault", {"open/key": "gold"})
    vault.chmod(0o700)
    (shared / "way").symlink_to(vault / "open")
    odd = write_tree(server.root / "a,source=", {"x": ""})
    for target in (vault / "open", shared / "way", odd, "/", "/usr/local", f"{shared}/../shared"):
        server.run(f"{{image: '{image}', links: {{x: '{target}'}}, run: cat x/key}}", code=1)
        assert server.reason().startswith('link "x": ')
    assert len(engine.runs()) == 1

    # The user could swap this folder for a link before the engine has looked.
    write_tree(shared / "data", {"key": "plain"})
    server.run(f"{{image: '{image}', links: {{x: {shared}/data}}, run: cat x/key}}")
    assert printed(server) == ["plain\n"]
    assert f"source={shared},destination={shared} " in engine.runs()[1]
    assert f"{shared}/data" not in engine.runs()[1]


def test_a_container_has_its_lanes_gpus_and_its_processes_are_the_runs(server, engine):
    engine.publish("1", "old")
    engine.publish("2", "new", changes=["ENV NVIDIA_VISIBLE_DEVICES=all"])
    rig = Rig(server, FAKE_NVML_COUNT="4", FAKE_NVML_MIG="1,0,0,0", library=NVIDIA)
    gpus = [device["id"] for device in rig.devices()]
    engine.offer_gpus(gpus)
    shared = shared_folder(server)
    (shared / "dev").mkdir()
    job = f"""
        image: {engine.registry}/bench:$tag
        variants: {{old: {{tag: 1}}, new: {{tag: 2}}}}
        resources: {{devices: 2}}
        links: {{shared: {shared}}}
        repeat: 1
        run: |
          echo $CUDA_VISIBLE_DEVICES $BENCHLANE_DEVICE_IDS $PET_NPROC_PER_NODE $(ls /dev/gpus)
          exec 9> shared/dev/nvidia0; echo $$ > shared/pid
          until [ -e shared/open-$$ ]; do sleep 0.02; done
        """
    server.submit(job)
    for _ in range(2):
        pid = read_pid(shared / "pid")
        (shared / "pid").unlink()
        rig.set("FAKE_NVML_PROCESSES", f"1:{pid}:500,2:{pid}:500")
        rig.wait_for_sweeps(4)
        rig.set("FAKE_NVML_PROCESSES", "")
        (shared / f"open-{pid}").touch()
    server.cli("wait", "last")
    assert printed(server) == [f"0,1 0,1 2 {gpus[1]} {gpus[2]}\n"] * 2
    found = [(len(run["attempts"]), run["disturbances"], run["notes"]) for run in runs_of(server)]
    assert found == [(1, [], [])] * 2

    server.submit(job)
    rig.set("FAKE_NVML_PROCESSES", f"3:{read_pid(shared / 'pid')}:500")
    server.cli("wait", "last", code=1)
    assert "it worked on GPU 3, which it was not given" in server.reason()


def test_a_container_has_its_lanes_chips_and_their_driver(server, engine):
    image = engine.build("mine:1", "1")
    host = write_tree(server.root / "host", {"usr/local/Ascend/driver/version.info": "25.2"})
    (host / "dev").mkdir()
    for name in ["davinci_manager", "hisi_hdc", *(f"davinci{n}" for n in range(20))]:
        os.mknod(host / "dev" / name, stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
    env = {**ASCEND, "ASCEND_RT_VISIBLE_DEVICES": "2,3"}
    server.start_agent("box", "--host-root", host, env=env)
    job = f"""
        image: {image}
        resources: {{devices: 2}}
        run: cd /dev; echo $ASCEND_RT_VISIBLE_DEVICES davinci* hisi* $(cat /usr/local/A*/*/v*)
        """
    server.run(job)
    assert printed(server) == ["0,1 davinci10 davinci11 davinci_manager hisi_hdc 25.2\n"]


def test_a_private_server_compares_two_commits_in_an_image(server, engine):
    image = engine.build("mine:1", "1")
    del server.env["BENCHLANE_ACCESS"]
    server.write("speed", "took 100")
    job = f"{{image: '{image}', run: cat speed, metrics: {{took: {{after: took, better: lower}}}}}}"
    server.write("job.yaml", job)
    server.git("init", "-q", "-b", "main")
    server.git("add", ".")
    server.git("commit", "-qm", "first")
    server.write("speed", "took 200")
    server.run(job, "--against", "main", "--gate", code=3)
    assert server.values("took") == [100, 200]
