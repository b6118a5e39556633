# sglang.bench_serving. It records failed requests only with --output-details.
base: _serving
formats:
  sglang:
    like: _serving-file
    has: total_output_tokens_retokenized
    varying:
      [tag, dataset_name, max_concurrency, request_rate, random_input_len, random_output_len]
  sglang-table:
    like: _serving-table
    has: Backend
