"""The manual's walk-throughs, typed into a shell as their pages have them.

On a page, an `sh` block holds commands, a `text` block after it shows their output, and a `yaml`
block is the file that the sentence before it names.
"""

import datetime
import re
import subprocess

from forges import Forge
from harness import BIN, ROOT, wait_for
from test_tracking import Hook

BLOCK = re.compile(r"(?:`(?P<file>\S+)`:\n\n)?^```(?P<kind>\w*)\n(?P<text>.*?)^```$", re.S | re.M)

# No verdict may depend on the machine's load. So the example's clock is replaced by one that only
# a call of the model's `forward` advances, and a step is then cut to one batch. The tick differs a
# little between repeats, since values that never vary would take three times the pairs.
CLOCK = """
    import os
    import sys
    import time

    def count_calls_from_now_on():
        tick = 1e-4 * (1 + int(os.environ.get("BENCHLANE_REPEAT", 0)) / 997)
        bench = sys.modules["__main__"]
        forward, calls = bench.model.forward, []
        bench.model.forward = lambda samples: calls.append(1) or forward(samples)
        bench.batches = 1
        time.perf_counter = lambda: len(calls) * tick
        return 0.0

    if sys.argv[0] == "bench.py":
        time.perf_counter = count_calls_from_now_on
    """


class Reader:
    """Goes through one page in one shell, which starts at the top of the repository."""

    def __init__(self, box, page):
        self.box = box
        self.blocks = list(BLOCK.finditer((ROOT / "docs" / page).read_text()))
        box.git("config", "--global", "user.name", "test")
        box.git("config", "--global", "user.email", "test@example.invalid")
        env = {
            "PATH": f"{BIN}:{box.env['PATH']}",
            "PYTHONPATH": str(box.write("clock/sitecustomize.py", CLOCK).parent),
            "OPENBLAS_NUM_THREADS": "1",
            "TZ": "UTC",
        }
        pipes = {"stdin": subprocess.PIPE, "text": True, "bufsize": 1}
        self.shell = box.start(["bash"], env, cwd=ROOT, **pipes)
        self.type(f"trap 'echo $? >> {box.root}/codes' ERR")

    def type(self, commands):
        """Returns what they print, and the exit codes of those that fail."""
        output, codes, done = (self.box.root / name for name in ("output", "codes", "done"))
        codes.write_text("")
        done.unlink(missing_ok=True)
        self.shell.stdin.write(f"{{ {commands}\n}} < /dev/null > {output} 2>&1; : > {done}\n")
        wait_for(done.exists, commands)
        return output.read_text(), [int(code) for code in codes.read_text().split()]

    def step(self, naming, *patterns, code=0, soon=False, change=None):
        """Follows the page through its next commands, in which `naming` must stand.

        Each pattern must match the output, and the output that the page shows. With `soon`, the
        commands are repeated until it does. `change` is a text of theirs and its replacement.
        """
        while (block := self.blocks.pop(0))["kind"] == "yaml":
            self.type(f"cat > {block['file']} <<'END'\n{block['text']}END")
        commands = block["text"]
        assert block["kind"] == "sh" and naming in commands, commands
        if change:
            assert change[0] in commands
            commands = commands.replace(*change)

        def missing_from(text):
            return [pattern for pattern in patterns if not re.search(pattern, text, re.M)]

        if soon:
            wait_for(lambda: not missing_from(self.type(commands)[0]), commands)
        output, codes = self.type(commands)
        assert (codes, missing_from(output)) == ([code] if code else [], []), commands + output
        if self.blocks and self.blocks[0]["kind"] == "text":
            assert patterns and not missing_from(self.blocks.pop(0)["text"])

    def finish(self):
        assert not self.blocks, "the page has more steps than its test"

    def assert_nothing_is_left_running(self):
        wait_for(lambda: self.box.processes() == [self.shell.pid], "the programs to end")


def test_the_gate_closes_on_the_slow_change_and_opens_on_the_mended_one(box):
    reader = Reader(box, "gate-a-pull-request.md")
    reader.step("bench.py", r"^step 5 speed: [\d.]+ samples/s$")
    reader.step("git init")
    reader.step("git switch")
    reader.step("--gate", "is worse than main", "the gate is closed", "^exit code 3$", code=3)
    reader.step("--gate", "is the same as main", "is ruled out", "^exit code 0$")

    head = reader.type("git update-ref refs/remotes/origin/main main; git rev-parse HEAD")[0]
    with Forge("github") as forge:
        for name, value in forge.variables(box, head.strip()).items():
            reader.type(f"export {name}='{value}'" if value else f"unset {name}")
        reader.step("--comment", "is the same as origin/main")
        assert len(forge.comments) == 1
        assert forge.statuses[-1] == (head.strip(), "benchlane/classifier", "success")
    reader.finish()


def test_the_sweep_runs_on_two_agents_and_its_results_are_queried(box):
    reader = Reader(box, "sweep-a-model.md")
    reader.step("benchlane-server")
    reader.step("server.log", "listening as 127.0.0.1", soon=True)
    reader.step("benchlane-agent")
    reader.step("benchlane agents", "^one +online +cpu:0", "^two +online +cpu:0", soon=True)
    cases = [(width, batch) for width in (16, 64) for batch in (4, 256)]
    reader.step("benchlane run", *(rf"^ +{w} +{b} +speed +\d+ +samples/s" for w, b in cases))
    reader.step("benchlane status", "4 of 4 cases succeeded")
    reader.step("--across", "batch=256 against batch=4", "^answer: 2 better")
    reader.step("--format csv", "^job,name,case,width,batch,", ",16,256,,speed,", ",64,256,,speed,")
    reader.step("kill")
    reader.finish()
    reader.assert_nothing_is_left_running()


def test_the_slow_commit_of_a_night_is_named(box):
    reader = Reader(box, "track-it-nightly.md")
    reader.step("git init")
    reader.step("nightly.yaml")
    # The clock must not start a night of its own meanwhile.
    hour = (datetime.datetime.now(datetime.UTC).hour + 12) % 24
    far_off = ('"0 2 * * *"', f'"0 {hour} * * *"')
    reader.step("schedule add", r"^schedule 1 \(nightly\) runs main of", change=far_off)
    reader.step("run-now", r"^job 1 \(nightly\) succeeded")
    reader.step("run-now", r"^job 2 \(nightly\) succeeded")
    reader.step("inquiries", r"the culprit is \w+ \(\w+: Simplify predict\)", soon=True)
    reader.step("history", "2 points", r"speed +-9\d\.\d% +worse .* confirmed by a paired run")
    reader.step("report", "report.html")
    assert (box.root / "nightly-demo/report/report.xlsx").exists()
    with Hook() as hook:
        reader.type(f"WEBHOOK_URL={hook.url}")
        reader.step("webhook add", "webhook team is set")
        hook.shutdown()
    reader.step("local stop", "stopped the private server")
    reader.finish()
    reader.assert_nothing_is_left_running()
