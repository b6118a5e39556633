# trtexec's summary. `latency` is the two copies and the compute, and `gpu_time` the compute alone.
metrics:
  throughput: {unit: queries/s, better: higher, headline: true}
  latency_p50: {headline: true}
  "latency_*": {unit: ms, better: lower}
  "gpu_time_*": {unit: ms, better: lower}
  enqueue_time_p50: {unit: ms, better: lower}
  measured_time: {unit: s}
formats:
  trtexec:
    type: block
    start: === Performance summary ===
    end: ^Total GPU Compute Time
    context: &model '&&&& RUNNING .*--(?:onnx|loadEngine)=(?:\S*/)?(?P<model>\S+)'
    varying: model
    fields:
      throughput: Throughput
      latency_p50: Latency.median
      latency_mean: Latency.mean
      latency_p*: Latency.percentile(*%)
      gpu_time_p50: GPU Compute Time.median
      gpu_time_mean: GPU Compute Time.mean
      gpu_time_p*: GPU Compute Time.percentile(*%)
      enqueue_time_p50: Enqueue Time.median
      measured_time: Total Host Walltime
    failed: [Throughput <= 0, Latency.median <= 0]
  # TensorRT 7, whose throughput is 0 for an engine with explicit batches.
  trtexec-7:
    type: block
    start: Host Latency$
    end: ^total compute time
    context: *model
    varying: model
    fields:
      latency_p50: Host Latency.median
      latency_mean: Host Latency.mean
      gpu_time_p50: GPU Compute.median
      gpu_time_mean: GPU Compute.mean
      enqueue_time_p50: Enqueue Time.median
      measured_time: walltime
    failed: Host Latency.median <= 0
