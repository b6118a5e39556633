# benchmarks.json. Its inter_token_latency_ms is `tpot`; its time_per_output_token_ms includes the
# first token, and is left out.
base: _serving
formats:
  guidellm:
    type: json
    has: benchmarks.metrics.requests_per_second
    rows: benchmarks
    ignore: [config.profile.sweep_size, args.profile.sweep_size]
    benchmark:
      - "{config.strategy.type_}@{config.strategy.rate}"
      - "{config.strategy.type_}@{config.strategy.streams}"
      - "{args.strategy.type_}@{args.strategy.rate}"
      - "{args.strategy.type_}@{args.strategy.streams}"
      - "{config.strategy.type_}"
      - "{args.strategy.type_}"
    repeats: apart
    fields:
      output_throughput: metrics.output_tokens_per_second.successful.mean
      total_throughput: metrics.tokens_per_second.successful.mean
      request_throughput: metrics.requests_per_second.successful.mean
      ttft_mean: metrics.time_to_first_token_ms.successful.mean
      ttft_p50: metrics.time_to_first_token_ms.successful.median
      ttft_p90: metrics.time_to_first_token_ms.successful.percentiles.p90
      ttft_p99: metrics.time_to_first_token_ms.successful.percentiles.p99
      tpot_mean: metrics.inter_token_latency_ms.successful.mean
      tpot_p50: metrics.inter_token_latency_ms.successful.median
      tpot_p90: metrics.inter_token_latency_ms.successful.percentiles.p90
      tpot_p99: metrics.inter_token_latency_ms.successful.percentiles.p99
      e2e_mean: {path: metrics.request_latency.successful.mean, unit: s}
      e2e_p50: {path: metrics.request_latency.successful.median, unit: s}
      e2e_p90: {path: metrics.request_latency.successful.percentiles.p90, unit: s}
      e2e_p99: {path: metrics.request_latency.successful.percentiles.p99, unit: s}
      completed_requests: [metrics.request_totals.successful, request_totals.successful]
      failed_requests: [metrics.request_totals.errored, request_totals.errored]
      request_rate: [config.strategy.rate, args.strategy.rate]
      duration: duration
    failed: metrics.request_latency.successful.count <= 0
    lossy: [metrics.request_totals.errored > 0, request_totals.errored > 0]
  # A sweep's rates are measured anew in each run, so its points go by their order.
  guidellm-sweep:
    like: guidellm
    ignore: no config.profile.sweep_size and no args.profile.sweep_size
    benchmark: ["{config.strategy.type_}", "{args.strategy.type_}"]
