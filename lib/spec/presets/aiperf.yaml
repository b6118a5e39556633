# AIPerf and GenAI-Perf. Their inter_token_latency is `tpot`, and inter_chunk_latency is `itl`.
base: _serving
formats:
  aiperf:
    type: json
    has: [input_config, request_latency.unit]
    varying:
      - input_config.concurrency
      - input_config.loadgen.concurrency
      - input_config.perf_analyzer.stimulus.concurrency
      - input_config.request_rate
      - input_config.loadgen.request_rate
    fields:
      output_throughput: {path: output_token_throughput.avg, unit: "{output_token_throughput.unit}"}
      total_throughput: {path: total_token_throughput.avg, unit: "{total_token_throughput.unit}"}
      request_throughput: {path: request_throughput.avg, unit: "{request_throughput.unit}"}
      goodput: {path: goodput.avg, unit: "{goodput.unit}"}
      ttft_mean: {path: time_to_first_token.avg, unit: "{time_to_first_token.unit}"}
      ttft_p5*: {path: time_to_first_token.p5*, unit: "{time_to_first_token.unit}"}
      ttft_p9*: {path: time_to_first_token.p9*, unit: "{time_to_first_token.unit}"}
      tpot_mean: {path: inter_token_latency.avg, unit: "{inter_token_latency.unit}"}
      tpot_p5*: {path: inter_token_latency.p5*, unit: "{inter_token_latency.unit}"}
      tpot_p9*: {path: inter_token_latency.p9*, unit: "{inter_token_latency.unit}"}
      itl_mean: {path: inter_chunk_latency.avg, unit: "{inter_chunk_latency.unit}"}
      itl_p5*: {path: inter_chunk_latency.p5*, unit: "{inter_chunk_latency.unit}"}
      itl_p9*: {path: inter_chunk_latency.p9*, unit: "{inter_chunk_latency.unit}"}
      e2e_mean: {path: request_latency.avg, unit: "{request_latency.unit}"}
      e2e_p5*: {path: request_latency.p5*, unit: "{request_latency.unit}"}
      e2e_p9*: {path: request_latency.p9*, unit: "{request_latency.unit}"}
      completed_requests: request_count.avg
      failed_requests: error_request_count.avg
      duration: {path: benchmark_duration.avg, unit: "{benchmark_duration.unit}"}
    failed: was_cancelled
    lossy: [error_request_count.avg > 0, error_summary.count > 0]
    date: "{start_time}"
  # profile_export.jsonl, with a request in each line.
  aiperf-requests:
    type: json
    has: [metadata.request_start_ns, metrics]
    ignore: metadata.benchmark_phase = warmup
    fields:
      e2e_mean: {path: metrics.request_latency.value, unit: "{metrics.request_latency.unit}"}
      ttft_mean:
        {path: metrics.time_to_first_token.value, unit: "{metrics.time_to_first_token.unit}"}
      tpot_mean:
        {path: metrics.inter_token_latency.value, unit: "{metrics.inter_token_latency.unit}"}
    lossy: error.message
