# --json FILE. `time` is of isolated launches on the GPU, or on the CPU for a benchmark without one.
metrics:
  time: {unit: s, better: lower, headline: true}
  launch_time: {unit: s, better: lower}
  batch_time: {unit: s, better: lower}
  noise: {}
  bytes_per_second: {unit: B/s, better: higher}
  items_per_second: {unit: items/s, better: higher}
formats:
  nvbench:
    type: json
    has: [meta.version.nvbench, benchmarks]
    rows: benchmarks.states
    benchmark: ["{^name} {name}", "{^name}"]
    repeats: apart
    fields:
      time:
        - summaries[tag=nv/cold/time/gpu/mean].data[name=value].value
        - summaries[tag=nv/cpu_only/time/cpu/mean].data[name=value].value
      launch_time: summaries[tag=nv/cold/time/cpu/mean].data[name=value].value
      batch_time: summaries[tag=nv/batch/time/gpu/mean].data[name=value].value
      noise: summaries[tag=nv/cold/time/gpu/stdev/relative].data[name=value].value
      bytes_per_second: summaries[tag=nv/cold/bw/global/bytes_per_second].data[name=value].value
      items_per_second: summaries[tag=nv/cold/bw/item_rate].data[name=value].value
    # NVBench calls a state that threw skipped.
    skipped: is_skipped and skip_reason !~ ^Unexpected error
    failed: is_skipped
    reason: "{skip_reason}"
    filter: nvbench
