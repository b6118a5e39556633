"""The SLO and the frontier of real clients' files, which a job plays back as its points."""

import json
import os
from pathlib import Path

import pytest
from dashboard import Dashboard

CORPUS = os.environ.get("BENCHLANE_CORPUS", "")
RESULTS = Path(CORPUS, "results")
pytestmark = pytest.mark.skipif(not CORPUS, reason="BENCHLANE_CORPUS is not set")


@pytest.mark.parametrize(("limit", "load", "throughput"), [("200ms", 10, 669), ("1s", 50, 1521)])
def test_the_highest_load_within_an_slo(fleet, limit, load, throughput):
    fleet.run(f"""
        presets: aiperf
        load: {{concurrency: [1, 2, 5, 10, 50, 100, 250]}}
        run: cp {RESULTS}/genai-perf/llama3-c$concurrency.json $BENCHLANE_OUT
        slo: {{ttft_p99: {limit}}}
        """)
    assert fleet.values("slo_load") == [load]
    assert round(fleet.values("slo_throughput")[0]) == throughput


def test_the_frontier_of_three_layouts(fleet):
    fleet.run(f"""
        presets: vllm
        matrix: {{layout: [1p3d, 2p2d, 3p1d]}}
        load: {{concurrency: [32, 64, 128]}}
        run: cp {RESULTS}/vllm-serve/${{layout}}_conc$concurrency.json $BENCHLANE_OUT
        slo: {{ttft_p99: 1000ms}}
        """)
    chart = json.loads(Dashboard(fleet).sign_in().get("/api/sweep", job="last").body)["charts"][-1]
    frontier = [(round(point["x"], 1), round(point["y"])) for point in chart["frontier"]]
    assert frontier == [(90.6, 8775), (110.1, 6518), (124.5, 3834)]
    best = max(fleet.json("results", "--metric", "slo_throughput"), key=lambda row: row["value"])
    assert (best["params"]["layout"], round(best["value"])) == ("1p3d", 6518)
