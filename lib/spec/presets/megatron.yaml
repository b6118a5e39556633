# Megatron-LM and Megatron-DeepSpeed. The first report includes the warm-up.
metrics:
  iteration_time: {after: "elapsed time per iteration (ms):", skip: 1, unit: ms, better: lower}
  samples_per_second: {after: "samples per second:", skip: 1, unit: samples/s, better: higher, optional: true}
  tflops: {regex: '\| (?:TFLOPs|throughput per GPU \(TFLOP/s/GPU\)):\s*(\S+)', skip: 1, unit: TFLOP/s, better: higher, optional: true}
  loss: {after: "lm loss:", reduce: last, optional: true}
