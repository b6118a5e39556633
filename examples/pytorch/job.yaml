# Two torchvision models at two batch sizes: on a GPU if the fleet has one, else on the CPU.
# The defaults suit a CPU. For a GPU try: --set size=224 --set steps=60 --set batch=64,256
name: torchvision-train
params: {steps: 8, size: 64, trace: ""}
matrix:
  model: [resnet18, mobilenet_v3_small]
  batch: [8, 32]
# The first python3 on PATH is often not the one that the system's packages serve.
setup: |
  python=python3
  python3 -c 'import importlib.util as u; assert u.find_spec("torchvision")' 2>/dev/null ||
    python=/usr/bin/python3
run: $python train.py --model "$model" --batch "$batch" --size "$size" --steps "$steps" --trace "$trace"
repeat: 3
# One more run of each case, under the profiler. See it with: benchlane profile last
profile: {params: {trace: $BENCHLANE_OUT/trace.json}}
timeout: 20m
metrics:
  # The first steps allocate memory and choose kernels.
  ips: {after: "ips:", skip: 3, reduce: median, unit: images/s, better: higher}
  loss: {after: "loss:", reduce: last}
