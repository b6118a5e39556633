# Untried on hardware: the flags follow the source of SGLang 1.0.
# What is the highest concurrency that BF16 and FP8 each serve within the latency limits?
name: sglang
source: none
resources: {vendor: nvidia}
presets: [sglang]
params: {model: Qwen/Qwen3-8B}
variants:
  bf16: {flags: ""}
  fp8: {flags: --quantization fp8}
env: {no_proxy: 127.0.0.1}
service:
  run: sglang serve --model-path "$model" --host 127.0.0.1 --port "$BENCHLANE_PORT" $flags
  ready: /health
  timeout: 20m
load: {concurrency: {search: [1, 256]}}
# Older releases call the client sglang.bench_serving. It ignores EOS by default.
# --flush-cache acts after the warm-up, so the service needs no `reset`. Without
# --random-range-ratio 1 the lengths vary, and without --output-details failures go unrecorded.
run: |
  python3 -m sglang.benchmark.server_traffic --backend sglang --model "$model" \
    --host 127.0.0.1 --port "$BENCHLANE_PORT" --seed "$BENCHLANE_SEED" \
    --dataset-name random-ids --tokenize-prompt --random-range-ratio 1 \
    --random-input-len 1024 --random-output-len 256 --max-concurrency "$concurrency" \
    --warmup-requests $((2 * concurrency)) --flush-cache --num-prompts $((10 * concurrency)) \
    --disable-tqdm --output-details --output-file "$BENCHLANE_OUT/result.jsonl"
slo: {ttft_p99: 500ms, tpot_p99: 50ms}
repeat: 5
