"""A service under load: real llama.cpp, measured by real GuideLLM. serving.sh runs this."""

import json
import os
import statistics
from pathlib import Path

import pytest
from conftest import box  # noqa: F401

FOLDER = Path(os.environ["SERVING_DIR"])
REQUESTS, TOKENS, REPEAT = 8, 48, 3
VARIANTS, LOADS = ("serial", "batched"), ("1", "4")

# At a load of 4, a request to one slot waits for three whole answers before its first token. The
# limit lies a factor of four from that wait, and as far from the longest with four slots.
JOB = f"""\
    resources: {{vendor: cpu}}
    presets: [guidellm]
    params: {{model: "{FOLDER}/model"}}
    variants: {{serial: {{slots: 1}}, batched: {{slots: 4}}}}
    env:
      PATH: "{FOLDER}/env/bin:$PATH"
      no_proxy: 127.0.0.1
      HF_HUB_OFFLINE: 1
      GUIDELLM__MAX_WORKER_PROCESSES: 1
    service:
      run: |
        llama-server --model "$model/model.gguf" --host 127.0.0.1 --port "$BENCHLANE_PORT" \\
          --parallel "$slots" --threads 1 --ctx-size 2048 --temp 0 --metrics --cache-ram 0
      ready: /health
      timeout: 1m
    load: {{concurrency: [1, 4]}}
    run: |
      target=http://127.0.0.1:$BENCHLANE_PORT
      guidellm run --backend "kind=openai_http,target=$target,request_format=/v1/completions" \\
        --tokenizer "kind=huggingface_auto,model=$model" \\
        --profile "kind=concurrent,streams=$concurrency" \\
        --constraint kind=max_requests,count={REQUESTS} \\
        --data kind=synthetic_text,prompt_tokens=16,output_tokens={TOKENS} \\
        --seed "kind=static,value=$BENCHLANE_SEED" \\
        --output "kind=json,path=$BENCHLANE_OUT/benchmarks.json" --disable-progress
    slo: {{ttft_p99: 500ms}}
    metrics:
      predicted: {{counter: "llamacpp:tokens_predicted_total"}}
    repeat: {REPEAT}
    on_interference: record
    timeout: 3m
    """


def test_four_slots_hold_a_load_that_one_slot_queues(box):  # noqa: F811
    print(box.run(JOB).stdout)
    rows = box.json("results", "last", "--runs")

    def values(metric, variant, load=None):
        found = [
            row["value"]
            for row in rows
            if (row["metric"], row["variant"]) == (metric, variant)
            and row["params"].get("concurrency") == load
        ]
        assert len(found) == REPEAT, (metric, variant, load)
        return found

    def median(*key):
        return statistics.median(values(*key))

    for variant in VARIANTS:
        assert all(seconds > 0 for seconds in values("time_to_ready", variant))
        for load in LOADS:
            assert set(values("completed_requests", variant, load)) == {REQUESTS}
            assert set(values("failed_requests", variant, load)) == {0}
            # The server's counter runs on from the point before.
            assert set(values("predicted", variant, load)) == {REQUESTS * TOKENS}

    assert median("ttft_p50", "serial", "4") > 5 * median("ttft_p50", "serial", "1")
    assert median("ttft_p50", "serial", "4") > 5 * median("ttft_p50", "batched", "4")
    assert median("tpot_p50", "batched", "4") > median("tpot_p50", "serial", "4")

    for variant, load in (("serial", "1"), ("batched", "4")):
        assert median("slo_load", variant) == int(load)
    assert sorted(values("slo_throughput", "serial")) == pytest.approx(
        sorted(values("output_throughput", "serial", "1"))
    )

    # Each point's own file came back, and the results are the figures in those files.
    box.cli("download", "last", "--out", box.root / "runs")
    files = box.root.glob("runs/**/benchmarks.json")
    reported = [json.loads(file.read_text())["benchmarks"][0]["metrics"] for file in files]
    assert sorted(
        metrics["output_tokens_per_second"]["successful"]["mean"] for metrics in reported
    ) == pytest.approx(sorted(row["value"] for row in rows if row["metric"] == "output_throughput"))
