# Its table, or -o json, jsonl or csv. A test is named as in the table.
metrics:
  tokens_per_second: {unit: tokens/s, better: higher, headline: true}
formats:
  llama-bench:
    type: json
    has: [n_prompt, avg_ts]
    benchmark:
      - pp{n_prompt}+tg{n_gen} @ d{n_depth}
      - pp{n_prompt}+tg{n_gen}
      - pp{n_prompt} @ d{n_depth}
      - pp{n_prompt}
      - tg{n_gen} @ d{n_depth}
      - tg{n_gen}
    varying:
      [model_type, n_batch, n_ubatch, n_threads, n_gpu_layers, n_cpu_moe, type_k, type_v,
       flash_attn, split_mode, main_gpu, no_kv_offload, devices, tensor_split, use_mmap, load_mode]
    repeats: apart
    fields: {tokens_per_second: avg_ts}
    failed: avg_ts <= 0
    date: "{test_time}"
    commit: "{build_commit}"
  llama-bench-csv:
    like: llama-bench
    type: csv
    start: ^build_commit,
  llama-bench-table:
    type: table
    start: '\| +model +\|.*\| +test +\| +t/s +\|'
    # The end of a row comes when its test has run, so other output may cut it.
    rows: '^\|.*\| +(pp|tg) ?\d+'
    benchmark: "{test}"
    varying: [model, n_batch, n_ubatch, threads, ngl, n_cpu_moe, type_k, type_v, fa, sm, mg, nkvo,
              dev, ts, mmap]
    repeats: apart
    fields: {tokens_per_second: t/s}
    failed: t/s <= 0
