"""Metrics are read while the log grows: shown as curves, and the same at the end."""

import contextlib
import os
import pty
import termios

import pytest
from dashboard import Browser, Dashboard
from harness import wait_for


def held_job(box, extra=""):
    return f"""
        source: none
        setup: echo "loss 99"
        run: |
          for i in 8 6 4 2; do echo "loss $i.5 rate 1,250 size 3"; done
          until [ -e {box.root}/open ]; do sleep 0.02; done
          echo "loss 1.5 rate 1,250 size 3"
        metrics:
          loss: {{after: loss, reduce: max}}
          rate: {{after: rate}}
          less: {{after: loss, minus: size}}
          size: {{after: size, scale: 1000, unit: B}}
        {extra}
        """


def test_the_terminal_draws_what_is_sure_of_each_running_case(fleet):
    job = fleet.write("job.yaml", held_job(fleet, "matrix: {i: [1, 2]}"))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 120))
    client = fleet.start_cli("run", job, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    lines = [f"run {run}:  loss █▆▃▁ 2.500  size ▄▄▄▄ 3 as printed".encode() for run in (1, 2)]
    os.set_blocking(ours, False)
    with open(ours, "rb", buffering=0) as screen:

        def both_are_drawn():
            nonlocal shown
            shown += screen.read() or b""
            return all(line in shown for line in lines)

        wait_for(both_are_drawn)
        (fleet.root / "open").touch()
        os.set_blocking(ours, True)
        with contextlib.suppress(OSError):  # How a terminal ends.
            screen.read()
    assert client.wait() == 0
    assert fleet.values("loss") == [8.5, 8.5]


def test_the_page_of_a_run_draws_its_curves_before_it_ends(fleet):
    fleet.submit(held_job(fleet))
    wait_for(lambda: "loss 2.5" in fleet.cli("logs").stdout)
    browser = Browser(fleet.root)
    try:
        page = browser.enter(Dashboard(fleet).link)
        page.open("run/1")
        page.wait_for_text("loss by step")
        assert "rate by step" not in page.text() and "less by step" not in page.text()
        assert browser.errors() == []
    finally:
        browser.close()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_log_read_in_parts_gives_what_reading_it_whole_does(fleet, restarts):
    job = f"""
        source: none
        setup: seq -f 'ips 9%.0f.5 of the setup' 9000
        run: |
          seq -f 'step ips %.0f.5 images/s' 200000; printf 'step ips 12'
          until [ -e {fleet.root}/open ]; do sleep 0.02; done
          seq -f '345.5 images/s step ips %.0f.5' 1 1; seq -f 'step ips %.0f.5 images/s' 100000
        metrics: {{ips: {{after: ips, reduce: mean}}, last: {{regex: 'ips (\\S+)', reduce: last}}}}
        """
    fleet.submit(job)
    wait_for(lambda: fleet.cli("logs").stdout.endswith("step ips 12"))
    if restarts:
        fleet.server.kill()
        fleet.server.start()
    (fleet.root / "open").touch()
    fleet.cli("wait")
    steps = ["results", "last", "--steps", "--metric", "ips", "--format", "csv"]
    first, results = fleet.cli(*steps).stdout, (fleet.values("ips"), fleet.values("last"))
    assert first.splitlines()[200001].endswith(",200000,12345.5")
    fleet.cli("results", "last", "--reparse", "job.yaml")
    assert (fleet.values("ips"), fleet.values("last")) == results
    assert (fleet.cli(*steps).stdout == first, results[1]) == (True, [100000.5])
    fleet.cli("verify")
