# The CSV files of perf_report's save_path. They do not say which way is better, so the job must.
metrics:
  value: {}
formats:
  triton:
    type: csv
    from: "**/*.csv"
    axes: auto
    benchmark: "{@file} {@axes} {@column}"
    repeats: apart
    fields:
      value: {path: "@value", unit: "{@unit}"}
    failed: ["@value <= 0", "@value = inf"]
