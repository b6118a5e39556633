# The CSV file of PyTorch's benchmarks/dynamo with --performance. `speedup` is over eager mode.
metrics:
  abs_latency: {unit: ms, better: lower, headline: true}
  speedup: {unit: x, better: higher}
  compilation_latency: {unit: s, better: lower}
  compression_ratio: {unit: x, better: higher}
  dynamo_peak_mem: {unit: GB, better: lower}
  graph_breaks: {better: lower}
formats:
  dynamo:
    type: csv
    has: [dev, name, speedup]
    benchmark: "{name}"
    varying: [dev, tag]
    same: batch_size
    repeats: last
    fields:
      abs_latency: abs_latency
      speedup: speedup
      compilation_latency: compilation_latency
      compression_ratio: compression_ratio
      dynamo_peak_mem: dynamo_peak_mem
      graph_breaks: graph_breaks
    failed: speedup <= 0
    filter: regex
