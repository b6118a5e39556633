"""Stands in for Paddle's launcher: checks the devices as it does, and becomes the first worker."""

import os
import sys

arguments = sys.argv[1:]
while arguments[0].startswith("--"):
    flag, _, value = arguments.pop(0).partition("=")
    if flag in ("--gpus", "--devices"):
        visible = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        if missing := [device for device in value.split(",") if device not in visible]:
            sys.exit(f"Device not found: {missing} among {visible}")
    print(f"launcher: {flag}={value}")
print("LAUNCH INFO ips: None", flush=True)
os.execv(sys.executable, [sys.executable, *arguments])
