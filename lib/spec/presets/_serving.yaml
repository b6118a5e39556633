# What the presets for LLM servers share. A metric goes by its formula, whatever a client calls it:
# `tpot` is a request's time after its first token over its further tokens, and `itl` is the gap
# between chunks. Failed requests drop out of the percentiles, so a result that has any is none.
metrics:
  output_throughput: {unit: tokens/s, better: higher, headline: true}
  ttft_p50: {headline: true}
  tpot_p50: {headline: true}
  "ttft_*": {unit: ms, better: lower}
  "tpot_*": {unit: ms, better: lower}
  "itl_*": {unit: ms, better: lower}
  "e2e_*": {unit: ms, better: lower}
  total_throughput: {unit: tokens/s, better: higher}
  request_throughput: {unit: requests/s, better: higher}
  goodput: {unit: requests/s, better: higher}
  completed_requests: {}
  failed_requests: {better: lower}
  max_concurrency: {}
  duration: {unit: s}
formats:
  _serving-file:
    type: json
    repeats: last
    fields:
      output_throughput: output_throughput
      total_throughput: [total_token_throughput, total_throughput]
      request_throughput: request_throughput
      goodput: [request_goodput, "request_goodput:"]
      ttft_mean: mean_ttft_ms
      ttft_p50: median_ttft_ms
      ttft_p*: p*_ttft_ms
      tpot_mean: mean_tpot_ms
      tpot_p50: median_tpot_ms
      tpot_p*: p*_tpot_ms
      itl_mean: mean_itl_ms
      itl_p50: median_itl_ms
      itl_p*: p*_itl_ms
      e2e_mean: [mean_e2el_ms, mean_e2e_latency_ms]
      e2e_p50: [median_e2el_ms, median_e2e_latency_ms]
      e2e_p*: [p*_e2el_ms, p*_e2e_latency_ms]
      completed_requests: completed
      failed_requests: failed
      max_concurrency: max_concurrency
      duration: duration
    failed: completed <= 0
    lossy: [failed > 0, "completed < {num_prompts}", errors]
  _serving-table:
    type: block
    start: =+ Serving Benchmark Result =+
    end: ^=+$
    varying: [Maximum request concurrency, Max request concurrency]
    fields:
      output_throughput: Output token throughput (tok/s)
      total_throughput: [Total token throughput (tok/s), Total Token throughput (tok/s)]
      request_throughput: Request throughput (req/s)
      goodput: Request goodput (req/s)
      ttft_mean: Mean TTFT (ms)
      ttft_p50: Median TTFT (ms)
      ttft_p*: P* TTFT (ms)
      tpot_mean: Mean TPOT (ms)
      tpot_p50: Median TPOT (ms)
      tpot_p*: P* TPOT (ms)
      itl_mean: Mean ITL (ms)
      itl_p50: Median ITL (ms)
      itl_p*: P* ITL (ms)
      e2e_mean: [Mean E2EL (ms), Mean E2E Latency (ms)]
      e2e_p50: [Median E2EL (ms), Median E2E Latency (ms)]
      e2e_p*: [P* E2EL (ms), P* E2E Latency (ms)]
      completed_requests: Successful requests
      failed_requests: Failed requests
      max_concurrency: [Maximum request concurrency, Max request concurrency]
      duration: Benchmark duration (s)
    failed: Successful requests <= 0
    lossy: Failed requests > 0
