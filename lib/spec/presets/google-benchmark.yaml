# --benchmark_out=FILE, or --benchmark_format=json in the log. Repetitions are steps.
metrics:
  real_time: {unit: ns, better: lower, reduce: median, headline: true}
  cpu_time: {unit: ns, better: lower, reduce: median}
  bytes_per_second: {unit: B/s, better: higher, reduce: median}
  items_per_second: {unit: items/s, better: higher, reduce: median}
formats:
  google-benchmark:
    type: json
    has: [context, benchmarks]
    rows: benchmarks
    benchmark: ["{run_name}", "{name}"]
    # Two benchmarks may be registered under one name.
    same: [family_index, per_family_instance_index]
    fields:
      real_time: {unit: "{time_unit}"}
      cpu_time: {unit: "{time_unit}"}
      bytes_per_second: bytes_per_second
      items_per_second: items_per_second
    ignore:
      - run_type = aggregate and aggregate_name != median
      - run_type = aggregate and no aggregate_name
      - no run_type and name ~ _(mean|median|stddev|BigO|RMS)$
    # A file may have only the aggregates.
    fallback: run_type = aggregate
    skipped: skipped
    failed: [error_occurred, real_time <= 0]
    reason: ["{error_message}", "{skip_message}"]
    filter: regex
    date: "{^context.date}"
