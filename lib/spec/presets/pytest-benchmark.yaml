# --benchmark-json=FILE, or a saved run. Each time is that of one call.
metrics:
  time: {unit: s, better: lower, headline: true}
  time_mean: {unit: s, better: lower}
  time_min: {unit: s, better: lower}
  rounds: {}
formats:
  pytest-benchmark:
    type: json
    has: [machine_info, benchmarks]
    rows: benchmarks
    benchmark: "{fullname}"
    repeats: apart
    fields: {time: stats.median, time_mean: stats.mean, time_min: stats.min, rounds: stats.rounds}
    failed: stats.median <= 0
    filter: pytest
    date: "{^datetime}"
    commit: "{^commit_info.id}"
    dirty: ^commit_info.dirty
