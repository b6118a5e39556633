# LoadGen's mlperf_log_summary.txt. `latency` is the result of SingleStream and MultiStream.
metrics:
  samples_per_second: {unit: samples/s, better: higher, headline: true}
  tokens_per_second: {unit: tokens/s, better: higher, headline: true}
  latency: {unit: ms, better: lower, headline: true}
  "latency_*": {unit: ms, better: lower}
  "ttft_*": {unit: ms, better: lower}
  "tpot_*": {unit: ms, better: lower}
formats:
  mlperf-inference:
    type: block
    start: MLPerf Results Summary
    end: Test Parameters Used
    benchmark: "{Scenario}"
    fields:
      samples_per_second:
        [Samples per second, Completed samples per second]
      tokens_per_second: [Tokens per second, Completed tokens per second]
      latency:
        path:
          - 90th percentile latency (ns)
          - 90.0th percentile latency (ns)
          - 99th percentile latency (ns)
          - 99.0th percentile latency (ns)
        unit: ns
      latency_mean: {path: Mean latency (ns), unit: ns}
      latency_p50: {path: 50.00 percentile latency (ns), unit: ns}
      latency_p99: {path: 99.00 percentile latency (ns), unit: ns}
      ttft_p50: {path: 50.00 percentile first token latency (ns), unit: ns}
      ttft_p99: {path: 99.00 percentile first token latency (ns), unit: ns}
      tpot_p50: {path: 50.00 percentile time to output token (ns), unit: ns}
      tpot_p99: {path: 99.00 percentile time to output token (ns), unit: ns}
    failed:
      - Result is != VALID and * satisfied = NO
      - Result is != VALID
      - no Result is
