# Untried on hardware: the flags follow the source of vLLM 0.36.
# Does FP8 serve more tokens than BF16 within the same latency limits?
name: vllm
source: none
resources: {vendor: nvidia}
presets: [vllm]
params: {model: Qwen/Qwen3-8B}
variants:
  bf16: {flags: ""}
  fp8: {flags: --quantization fp8_per_tensor}
env: {VLLM_SERVER_DEV_MODE: 1, no_proxy: 127.0.0.1}   # only dev mode has /reset_prefix_cache
service:
  run: vllm serve "$model" --host 127.0.0.1 --port "$BENCHLANE_PORT" --max-model-len 4096 $flags
  ready: /health
  reset: curl -fsS -X POST "http://127.0.0.1:$BENCHLANE_PORT/reset_prefix_cache"
  timeout: 20m
load: {concurrency: [1, 4, 16, 64]}
run: |
  vllm bench serve --model "$model" --port "$BENCHLANE_PORT" --seed "$BENCHLANE_SEED" \
    --dataset-name random --random-input-len 1024 --random-output-len 256 \
    --ignore-eos --temperature 0 --max-concurrency "$concurrency" \
    --num-warmups $((2 * concurrency)) --num-prompts $((10 * concurrency)) \
    --percentile-metrics ttft,tpot,itl,e2el --metric-percentiles 90,99 \
    --disable-tqdm --save-result --result-dir "$BENCHLANE_OUT"
slo: {ttft_p99: 500ms, tpot_p99: 50ms}
repeat: 5
