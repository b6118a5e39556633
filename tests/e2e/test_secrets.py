"""Credentials in a source and in a job, and `secrets`."""

import json
import shutil
import signal
import threading

import pytest
from api import call
from harness import Gate, wait_for
from leaks import KEY, SECRET, TOKEN, files_holding

SHELL = {"MY_SECRET": SECRET}
MASK = "*" * len(SECRET)


def kept_secrets(box):
    return files_holding(SECRET, box.data)


def test_untracked_credentials_and_environments_stay_behind_and_one_line_says_so(fleet):
    held = {
        ".ssh/id_rsa": KEY,
        ".aws/credentials": "MADEUP",
        ".env": "MADEUP",
        ".cache/huggingface/token": "MADEUP",
        "deploy": KEY,
        "my notes.txt": f"log in with {TOKEN}",
    }
    for name, text in {**held, "py/pyvenv.cfg": "MADEUP", "train.py": ""}.items():
        fleet.write(name, text)
    listed = fleet.json("run", "--dry-run", "--files", "--", "true")
    assert [file["path"] for file in listed if file["travels"]] == ["train.py"]
    assert {file["path"] for file in listed if file["reason"] == "credential"} == set(held)

    said = fleet.cli("run", "-q", "--", "find", "-type", "f").stderr
    (line,) = (line for line in said.splitlines() if "left out" in line)
    assert all(name in line for name in [*held, "py (virtual environment)"])
    assert fleet.cli("logs").stdout == "./train.py\n"
    assert files_holding("MADEUP", fleet.data, fleet.box_agent.state) == []

    fleet.write(".benchlaneignore", "!deploy")
    fleet.cli("run", "--", "grep", "-q", "MADEUP", "deploy")


def test_a_tracked_key_reaches_both_sides_of_a_comparison(fleet):
    fleet.write("test.pem", KEY)
    fleet.git("init", "-q", "-b", "main")
    fleet.git("add", ".")
    fleet.git("commit", "-qm", "one")
    fleet.write("bench/.env", "MADEUPdotenv")
    check = "test -e test.pem -a -d bench -a ! -e bench/.env"
    fleet.cli("run", "--against", "main", "--keep", "bench", "--repeat", 1, "--", *check.split())


def test_a_home_folder_or_one_above_it_is_no_source(server):
    (server.work / "me").mkdir()
    (server.root / "link").symlink_to(server.work)
    for home, cwd, why in [
        (server.work, server.work, "is your home folder"),
        (server.root / "link", server.work, "is your home folder"),
        (server.work / "me", server.work, "holds your home folder"),
        (server.work, "/", "is the whole machine"),
    ]:
        for command in (["submit"], ["run", "--dry-run"]):
            done = server.cli(*command, "--", "true", env={"HOME": str(home)}, cwd=cwd, code=2)
            assert why in done.stderr
    assert server.json("jobs") == [] and not list(server.data.glob("blobs/*/*"))


def test_files_that_come_and_go_fail_no_submit(server):
    server.write("large", "x" * 3_000_000)
    stop = threading.Event()

    def churn():
        for i in range(1 << 30):
            swap = server.write(f"tmp{i}/.swp", str(i))
            server.write("draft", str(i)).replace(server.work / "checkpoint")
            with (server.work / "log").open("a") as log:
                log.write(f"{i}\n")
            done = stop.wait(0.002)
            shutil.rmtree(swap.parent)
            if done:
                return

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        jobs = [server.submit("run: test -s large -a -s log") for _ in range(15)]
    finally:
        stop.set()
        thread.join()
    server.start_agent()
    for job in jobs:
        server.cli("wait", job)


def test_a_credential_in_a_job_is_refused_before_anything_is_sent(server, protos):
    opaque = "0123456789abcdef" * 2
    server.write("env.yaml", f"run: x\nenv:\n  WANDB_API_KEY: {opaque}")
    server.write("comment.yaml", f"run: x\n# was {TOKEN}")
    server.write("plain.yaml", "{source: none, params: {api_key: ''}, run: x}")
    for words, where in [
        (["submit", "--", "t.py", "--hf-token", TOKEN], "the command line"),
        (["run", "--dry-run", "--", "t.py", f"--api-key={opaque}"], "the command line"),
        (["submit", "env.yaml"], "env.yaml:3"),
        (["submit", "plain.yaml", "--with", "comment.yaml"], "comment.yaml:2"),
        (["submit", "plain.yaml", "--set", f"api_key={opaque}"], "--set"),
        (["submit", "plain.yaml", "--name", TOKEN], "flags"),
        (["schedule", "add", "env.yaml", "--cron", "@daily"], "env.yaml:3"),
    ]:
        said = server.cli(*words, code=2).stderr
        assert where in said and "--secret NAME" in said
        assert opaque not in said and TOKEN not in said
    request = protos.user_service_pb2.SubmitRequest(request_id="r")
    request.definition.files.add(text=f"{{source: none, run: x {TOKEN}}}".encode())
    code, text = call(server.admin_access, "UserService/Submit", request.SerializeToString())
    assert code == "INVALID_ARGUMENT" and "Hugging Face token" in text
    assert server.json("jobs") == [] and files_holding(TOKEN, server.data) == []

    for name in ("env.yaml", "comment.yaml"):
        (server.work / name).unlink()
    server.submit("{env: {TOKENIZERS_PARALLELISM: false}, run: t.py --max-tokens 512}")
    assert "stored for all" in server.cli("note", "last", TOKEN, code=2).stderr


def test_a_secret_reaches_every_command_and_nothing_that_is_stored(fleet):
    job = """
        name: gated
        secrets: [MY_SECRET]
        env: {HEADER: "Bearer $MY_SECRET"}
        prepare: {fetch: echo "$MY_SECRET" | rev > seen}
        run: |
          test "$(rev seen)" = "$MY_SECRET"; echo "$HEADER"
          printf %s "${MY_SECRET:0:9}"; sleep 0.3; echo "${MY_SECRET:9}"
          { head -c 1048570 /dev/zero; echo "$MY_SECRET"; } > $BENCHLANE_OUT/large
          env > $BENCHLANE_OUT/small; echo "score: 7"
        metrics: {score: {after: "score:"}}
        """
    shown = fleet.run(job, env=SHELL)
    assert fleet.log(fleet.status()["runs"][1]).decode() == f"Bearer {MASK}\n{MASK}\nscore: 7\n"
    assert SECRET[:9] not in shown.stdout + shown.stderr
    assert fleet.values("score") == [7] and fleet.status()["secrets"] == ["MY_SECRET"]
    assert '"large" held a secret' in fleet.status()["runs"][1]["notes"][0]
    out = fleet.root / "out"
    fleet.cli("download", "--out", out)
    fleet.cli("report", "gated", "--out", out / "report")
    fleet.cli("backup", out / "backup")
    assert (out / "run-2/artifacts/large").read_bytes().endswith(f"\0{MASK}\n".encode())
    assert files_holding(SECRET, out, fleet.data) == []
    wait_for(lambda: not files_holding(SECRET, fleet.box_agent.state))

    # A build is shared only by jobs that would have made the same.
    for value, kinds in [(SECRET, 1), (SECRET + "2", 2)]:
        fleet.run(job, env={"MY_SECRET": value})
        assert len(fleet.status()["runs"]) == kinds


def test_a_secret_outlasts_a_restart_but_is_in_no_backup(server):
    words = ["--secret", "MY_SECRET", "--", "sh", "-c", 'echo "$MY_SECRET" | rev']
    server.cli("submit", *words, env=SHELL)
    server.cli("submit", *words, env=SHELL)
    server.cli("backup", server.root / "backup")
    assert len(kept_secrets(server)) == 2 and files_holding(SECRET, server.root / "backup") == []
    server.cli("cancel", 2)
    assert len(kept_secrets(server)) == 1
    server.server.kill()
    server.server.start()
    server.start_agent()
    server.cli("wait", 1)
    assert server.cli("logs", 1).stdout == SECRET[::-1] + "\n"
    assert kept_secrets(server) == []

    server.server.kill()
    shutil.rmtree(server.data)
    (server.root / "backup").rename(server.data)
    server.server.start()
    server.start_agent("other")
    server.cli("wait", 1, code=1)
    assert "no longer has the secret MY_SECRET" in server.reason(1)
    assert "secret MY_SECRET, which is not set" in server.cli("retry", 1, code=2).stderr
    server.cli("retry", 1, "--wait", env=SHELL)
    assert server.cli("logs").stdout == SECRET[::-1] + "\n"


def test_secrets_that_a_crash_left_behind_are_erased_at_the_next_start(fleet):
    gate = Gate(fleet, "secrets: MY_SECRET").submit(env=SHELL)
    (file,) = kept_secrets(fleet)
    content = file.read_bytes()
    gate.assert_whole_and_once()
    fleet.server.kill()
    file.write_bytes(content)
    fleet.server.start()
    wait_for(lambda: not file.exists())


@pytest.mark.parametrize(
    ("job", "value", "message"),
    [
        ("secrets: [MY_SECRET]", None, "MY_SECRET, which is not set"),
        ("secrets: [MY_SECRET]", "", "MY_SECRET, which is not set"),
        ("secrets: [MY_SECRET]", "1234", "garble the log"),
        ("secrets: [MY_SECRET]", "x" * 20_000, "over the limit"),
        (f"secrets: [MY_SECRET]\nname: {SECRET}", SECRET, "job.yaml:3: this holds the value of"),
        (f"secrets: [{SECRET}]", SECRET, "takes the names"),
        ("secrets: [$MY_SECRET]", SECRET, "takes the names"),
        ("secrets: [MY_SECRET]\nenv: {MY_SECRET: a}", SECRET, 'remove it from "env"'),
        ("secrets: [CUDA_VISIBLE_DEVICES]", SECRET, "cannot be a secret"),
    ],
    ids=range(9),
)
def test_a_secret_that_cannot_be_used_is_refused_by_name(box, job, value, message):
    said = box.run("run: x\n" + job, env={"MY_SECRET": value}, code=2).stderr
    assert message in said and SECRET not in said


def test_the_flag_adds_to_the_files_secrets_on_a_private_server(box):
    env = {**SHELL, "OTHER": "another-value"}
    box.run('{secrets: [OTHER], run: echo "$OTHER $MY_SECRET"}', "--secret", "MY_SECRET", env=env)
    assert box.cli("logs").stdout == f"************* {MASK}\n"
    assert files_holding(SECRET, box.root / "home/local/server") == []


def test_an_id_that_an_older_database_gives_out_again_gets_nobody_elses_secret(fleet):
    def swap_in(database, keep_as):
        fleet.server.kill(signal.SIGTERM)
        (fleet.data / "benchlane.db").rename(fleet.root / keep_as)
        shutil.copy(fleet.root / database, fleet.data / "benchlane.db")
        fleet.server.start()
        wait_for(lambda: fleet.start_cli("jobs").wait() == 0, "the server")

    def add(name, value):
        fleet.write("job.yaml", f"{{name: {name}, source: none, secrets: [KEY], run: 'true'}}")
        fleet.cli("schedule", "add", "job.yaml", "--cron", "0 0 29 2 *", env={"KEY": value})

    fleet.cli("backup", fleet.root / "backup")
    add("first", "of the first schedule")
    add("second", SECRET)
    swap_in("backup/benchlane.db", keep_as="newer.db")
    add("other", "of another person")
    fleet.cli("prune", "--older-than", "0")
    assert len(kept_secrets(fleet)) == 1
    fleet.cli("prune", "--older-than", "0", "--unknown")
    assert kept_secrets(fleet) == []
    fleet.cli("schedule", "run-now", "other", "--wait")
    swap_in("newer.db", keep_as="older.db")
    assert "its secret KEY is gone" in fleet.cli("schedule", "run-now", "first", code=2).stderr


def test_a_schedule_and_a_bisect_keep_their_own_secrets(fleet):
    fleet.git("init", "-q", "-b", "main")
    for cost in (100, 200):
        fleet.write("cost", f"cost: {cost}.00\n")
        fleet.git("add", ".")
        fleet.git("commit", "-qm", str(cost))
    fleet.write(
        "job.yaml",
        f"""
        name: nightly
        source: {{git: {fleet.work}}}
        secrets: [MY_SECRET]
        run: test ${{#MY_SECRET}} = {len(SECRET)}; cat cost
        metrics: {{cost: {{after: "cost:", better: lower}}}}
        """,
    )
    found = fleet.json("bisect", "job.yaml", "--good", "main~", "--bad", "main", env=SHELL)
    assert fleet.git("rev-parse", "main") in json.dumps(found["culprit"])
    wait_for(lambda: kept_secrets(fleet) == [])

    fleet.cli("schedule", "add", "job.yaml", "--cron", "0 0 29 2 *", env=SHELL)
    fleet.server.kill()
    fleet.server.start()
    fleet.wait_for_agent("box", "online")
    for _ in range(2):
        fleet.cli("schedule", "run-now", "nightly", "--wait")
    (file,) = kept_secrets(fleet)
    content = file.read_bytes()
    file.unlink()
    assert "MY_SECRET is gone" in fleet.cli("schedule", "run-now", "nightly", code=2).stderr
    file.write_bytes(content)
    fleet.cli("schedule", "remove", "nightly")
    assert kept_secrets(fleet) == []
