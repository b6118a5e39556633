# --export-json FILE. Its memory figures are left out, since each includes the commands before it.
metrics:
  time: {unit: s, better: lower, headline: true}
  time_mean: {unit: s, better: lower}
  time_min: {unit: s, better: lower}
  user_time: {unit: s, better: lower}
  system_time: {unit: s, better: lower}
formats:
  hyperfine:
    type: json
    has: [results.command, results.mean]
    rows: results
    benchmark: "{command}"
    repeats: apart
    fields: {time: median, time_mean: mean, time_min: min, user_time: user, system_time: system}
    failed: [exit_codes != 0, median <= 0]
