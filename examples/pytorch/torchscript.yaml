# Is TorchScript faster than eager PyTorch, and does it compute the same losses?
name: torchscript
params: {model: resnet18, batch: 8, size: 64, steps: 12}
variants:
  eager: {flags: ""}
  torchscript: {flags: --script}
# The first python3 on PATH is often not the one that the system's packages serve.
setup: |
  python=python3
  python3 -c 'import importlib.util as u; assert u.find_spec("torchvision")' 2>/dev/null ||
    python=/usr/bin/python3
run: |
  $python train.py --model "$model" --batch "$batch" --size "$size" --steps "$steps" \
    --deterministic $flags
repeat: {min: 5, max: 15}
timeout: 20m
metrics:
  # TorchScript profiles and optimises during its first steps.
  ips: {after: "ips:", skip: 5, reduce: median, unit: images/s, better: higher}
  loss: {after: "loss:", reduce: last}
compare: {metric: ips, tolerance: 5%}
parity: {metric: loss, rtol: 1e-3, atol: 1e-5}
