# Untried on hardware: the flags follow vllm-ascend's guides and the source of vLLM 0.27.
# What does graph mode, the default, gain over eager mode on an Ascend NPU?
name: vllm-ascend
source: none
resources: {vendor: ascend}
presets: [vllm]
params: {model: Qwen/Qwen3-8B}
variants:
  eager: {flags: --enforce-eager}
  graph: {flags: ""}
env: {no_proxy: 127.0.0.1}
setup: |
  source /usr/local/Ascend/ascend-toolkit/set_env.sh
  source /usr/local/Ascend/nnal/atb/set_env.sh
service:
  # The cache is off, since this release's client warms up with a prompt that it then measures.
  run: |
    vllm serve "$model" --host 127.0.0.1 --port "$BENCHLANE_PORT" --max-model-len 4096 \
      --no-enable-prefix-caching $flags
  ready: /health
  timeout: 45m
load: {concurrency: [1, 4, 16, 64]}
run: |
  vllm bench serve --model "$model" --port "$BENCHLANE_PORT" --seed "$BENCHLANE_SEED" \
    --dataset-name random --random-input-len 1024 --random-output-len 256 \
    --ignore-eos --temperature 0 --max-concurrency "$concurrency" \
    --num-warmups $((2 * concurrency)) --num-prompts $((10 * concurrency)) \
    --percentile-metrics ttft,tpot,itl,e2el --metric-percentiles 90,99 \
    --disable-tqdm --save-result --result-dir "$BENCHLANE_OUT"
slo: {ttft_p99: 2s, tpot_p99: 100ms}
saturation: 5%
repeat: 5
