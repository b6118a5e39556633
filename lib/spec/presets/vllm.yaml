# `vllm bench serve`, `throughput` and `latency`.
base: _serving
metrics:
  # Of a whole batch, from `vllm bench latency`.
  "batch_latency_*": {unit: s, better: lower}
  prefix_cache_hit_rate:
    {counter: "vllm:prefix_cache_hits_total", per: "vllm:prefix_cache_queries_total", unit: "%"}
formats:
  vllm:
    like: _serving-file
    has: [model_id, request_throughput]
    varying: [model_id, label, max_concurrency, request_rate, num_prompts]
    date: "{date}"
  vllm-throughput:
    type: json
    has: [elapsed_time, requests_per_second, tokens_per_second]
    fields:
      total_throughput: tokens_per_second
      request_throughput: requests_per_second
      duration: elapsed_time
    failed: tokens_per_second <= 0
  vllm-latency:
    type: json
    has: [avg_latency, latencies]
    fields: {batch_latency_mean: avg_latency, batch_latency_p*: percentiles.*}
    failed: avg_latency <= 0
  vllm-table:
    like: _serving-table
    ignore: Backend
