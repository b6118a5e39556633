# What does counting FLOPS with DCGM cost each TorchBench model?
#
#   benchlane run job.yaml --set torchbench=/path/on/the/agent
#   benchlane compare last --layout overhead > overhead.csv                       # by the logged time
#   benchlane compare last --layout overhead --metric wall_time > overhead.csv    # by the process's
#
# The agent needs a TorchBench checkout with its models installed, and a running DCGM.
name: torchbench-overhead
params:
  torchbench: /opt/torchbench
  test: train
  # TorchBench before 2022-11-17 takes "--flops dcgm" here. Later ones ignore that, then refuse it.
  dcgm_flags: --metrics flops --metrics-gpu-backend dcgm
workdir: $torchbench
resources: {vendor: nvidia}
matrix:
  model: [alexnet, resnet18, resnet50, BERT_pytorch, hf_GPT2]
variants:
  plain: {counting: ""}
  dcgm: {counting: "yes"}
run: python3 run.py "$model" -d cuda -t "$test" ${counting:+$dcgm_flags}
repeat: 5
timeout: 30m
metrics:
  # The label that TorchBench gives a batch's wall time has changed over the years.
  time: {regex: 'CPU (?:Total Wall Time|Wall Time per batch): +(\S+) milliseconds', unit: ms, better: lower}
