# AISBench's --mode perf: the two tables in its log, or their CSV and JSON files.
base: _serving
formats:
  _aisbench-latencies:
    varying: Stage
    fields:
      ttft_mean: "[Performance Parameters=TTFT].Average"
      ttft_p50: "[Performance Parameters=TTFT].Median"
      ttft_p9*: "[Performance Parameters=TTFT].P9*"
      tpot_mean: "[Performance Parameters=TPOT].Average"
      tpot_p50: "[Performance Parameters=TPOT].Median"
      tpot_p9*: "[Performance Parameters=TPOT].P9*"
      itl_mean: "[Performance Parameters=ITL].Average"
      itl_p50: "[Performance Parameters=ITL].Median"
      itl_p9*: "[Performance Parameters=ITL].P9*"
      e2e_mean: "[Performance Parameters=E2EL].Average"
      e2e_p50: "[Performance Parameters=E2EL].Median"
      e2e_p9*: "[Performance Parameters=E2EL].P9*"
  aisbench:
    type: table
    start: '[│|] Common Metric '
    end: ╘
    varying: Stage
    fields:
      output_throughput: "[Common Metric=Output Token Throughput].Value"
      total_throughput: "[Common Metric=Total Token Throughput].Value"
      request_throughput: "[Common Metric=Request Throughput].Value"
      completed_requests: "[Common Metric=Success Requests].Value"
      failed_requests: "[Common Metric=Failed Requests].Value"
      max_concurrency: "[Common Metric=Max Concurrency].Value"
      duration: "[Common Metric=Benchmark Duration].Value"
    lossy: "[Common Metric=Failed Requests].Value > 0"
  aisbench-latencies:
    like: _aisbench-latencies
    type: table
    start: '[│|] Performance Parameters '
    end: ╘
  aisbench-json:
    type: json
    has: [Benchmark Duration, Request Throughput]
    fields:
      output_throughput: [Output Token Throughput.total, Output Token Throughput.stable]
      total_throughput: [Total Token Throughput.total, Total Token Throughput.stable]
      request_throughput: [Request Throughput.total, Request Throughput.stable]
      completed_requests: [Success Requests.total, Success Requests.stable]
      failed_requests: [Failed Requests.total, Failed Requests.stable]
      max_concurrency: [Max Concurrency.total, Max Concurrency.stable]
      duration: [Benchmark Duration.total, Benchmark Duration.stable]
    lossy: Failed Requests.* > 0
  aisbench-csv:
    like: _aisbench-latencies
    type: csv
    has: Performance Parameters
