"""Trains a torchvision model on one batch of random images, and prints each step's speed."""

import argparse
import contextlib
import os
import time
from typing import Any

import torch
import torchvision


def choose_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    # A CPU's speed must not be recorded under the name of the accelerator that the run was given.
    for variable in ("CUDA_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES"):
        if os.environ.get(variable):
            raise SystemExit(f"this PyTorch cannot use the device in {variable}; try --vendor cpu")
    return torch.device("cpu")


def make_profiler(trace: str, steps: int) -> Any:
    if not trace:
        return contextlib.nullcontext()
    return torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=max(steps - 3, 0), warmup=1, active=2, repeat=1),
        on_trace_ready=lambda profiler: profiler.export_chrome_trace(trace),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="resnet18")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--size", type=int, default=64, help="the images' width and height")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--script", action="store_true", help="compile with TorchScript")
    parser.add_argument("--deterministic", action="store_true", help="use repeatable GPU kernels")
    parser.add_argument(
        "--trace", default="", help="profile the last two steps, and write this file"
    )
    args = parser.parse_args()

    device = choose_device()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"
    print(f"PyTorch {torch.__version__} on {name}")
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = args.deterministic
    model = getattr(torchvision.models, args.model)(num_classes=10).to(device)
    if args.script:
        model = torch.jit.script(model)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    images = torch.randn(args.batch, 3, args.size, args.size, device=device)
    labels = torch.randint(10, (args.batch,), device=device)

    with make_profiler(args.trace, args.steps) as profiler:
        for step in range(args.steps):
            start = time.perf_counter()
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimiser.step()
            value = loss.item()  # Waits for the GPU, so the time below is the whole step's.
            speed = args.batch / (time.perf_counter() - start)
            print(f"step {step} loss: {value:.6f} ips: {speed:.2f}")
            if profiler:
                profiler.step()


if __name__ == "__main__":
    main()
