"""What people see by default."""

import contextlib
import os
import pty
import re
import termios

import pytest
from forges import branch


def on_a_screen(box, *words):
    """The lines of standard output, on a terminal of 30."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 120))
    child = box.start_cli(*words, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    child.wait()
    return shown.decode().splitlines()


def test_a_large_job_fits_the_screen_and_ends_with_the_answer(fleet):
    job = f"""
        matrix: {{size: {list(range(40))}}}
        repeat: 6
        run: echo cost $((size==39?more:1))000
        metrics: {{cost: {{after: cost, better: lower, unit: B}}}}
        """
    fleet.write("job.yaml", job + "variants: {old: {more: 1}, new: {more: 2}}")
    shown = on_a_screen(fleet, "run", "-q", "job.yaml", "--gate")
    assert len(shown) <= 30 and re.search(r"^ *39 .* worse", "\n".join(shown), re.M)
    assert re.fullmatch("answer: 1 worse, 39 same.*; the gate is closed", shown[-1])
    assert fleet.cli("wait").stdout.count(" same ") == 39

    fleet.write("job.yaml", job + "params: {more: 1}")
    shown = on_a_screen(fleet, "run", "-q", "job.yaml", "--repeat", 1)
    assert len(shown) <= 30 and "`benchlane results 2` has the other 142 rows" in shown


def test_only_the_first_runs_logs_are_shown_but_a_failure_always(fleet):
    job = "{repeat: 20, run: 'echo line $BENCHLANE_REPEAT; test $BENCHLANE_REPEAT != %d'}"
    said = fleet.run(job % 99).stderr
    assert re.findall(r"line (\d+)", said) == ["0", "1"] and "`benchlane logs 1` has" in said
    assert "| line 7" in fleet.run(job % 7, code=1).stdout


def test_quiet_says_nothing_where_all_is_well(box):
    branch(box, 1001)
    for flags in ([], ["--against", "main", "--gate"]):
        done = box.cli("run", "-q", "job.yaml", *flags)
        assert done.stderr == "" and "speed" in done.stdout


def test_help_has_every_command_under_a_task(box):
    text = box.cli("--help").stdout
    assert "Subcommands" not in text
    assert re.search(r"\nRun benchmarks:\n  init .*\n  run ", text)
    assert re.search(r"\nServers and agents:\n  login .*\n  logout ", text)


def test_history_says_why_a_comparison_of_commits_left_it_empty(fleet):
    _, head = branch(fleet, 1001)
    fleet.cli("run", "job.yaml", "--against", "main")
    assert "`benchlane compare 1` has the latest" in fleet.cli("history", "net").stderr
    row = fleet.json("results", "--runs")[-1]
    assert (row["commit"], row["finished_at"]) == (head, fleet.json("results")[-1]["finished_at"])


def test_an_axis_is_no_difference_across_itself(fleet):
    fleet.run("{matrix: {size: [1, 2]}, run: 'true'}")
    assert "param size" not in fleet.cli("compare", "--across", "size").stdout
    fleet.run("{params: {size: 3}, run: 'true'}")
    fleet.run("{params: {size: 4}, run: 'true'}")
    assert "param size" in fleet.cli("compare", 2, 3).stdout


def test_jobs_names_an_import_and_a_path_plainly(fleet):
    fleet.write("n.csv", "date,ips\n2024-01-01,5\n")
    fleet.cli("import", "n.csv", "--name", "old")
    fleet.cli("run", "--", "/bin/true")
    listed = fleet.cli("jobs").stdout
    assert "work /bin/true" in listed and "imported" in listed and "0/0" not in listed


@pytest.mark.parametrize(
    ("job", "line"),
    [
        ("run:_true", 1),
        ("name:_a\nrun: x", 1),
        ("run: x\nrepeat:_3", 2),
        ("run: x\nrepeat: _3", 2),
        ("run: x\nrepeat_: 3", 2),
        ("run: x\nenv:\n__A: b", 3),
        ("run: x\nparams: {a:_1}", 2),
    ],
)
@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_no_break_space_is_named(box, job, line, space):
    said = box.run(job.replace("_", space), "--dry-run", code=2).stderr
    assert f"job.yaml:{line}: a no-break space" in said


def test_a_no_break_space_in_a_text_stays(box):
    box.run("name: a\xa0b\nrun: |\n  cat <<E\n  key:\xa0value\n  E\n", "--dry-run")
