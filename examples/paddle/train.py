"""Trains a small classifier on made-up data, and logs as the Paddle repositories do."""

import argparse
import contextlib
import json
import time
from collections.abc import Iterator
from typing import Any

import paddle

FEATURES, CLASSES = 64, 10


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", required=True)
    parser.add_argument("--device", choices=["gpu", "npu", "cpu"], required=True)
    parser.add_argument("--max_steps", type=int, required=True)
    parser.add_argument("--batch_size", type=int, required=True)
    parser.add_argument("--use_amp", choices=["True", "False"], default="False")
    parser.add_argument("--to_static", action="store_true")
    parser.add_argument("--profiler_options", default="")
    return parser.parse_args()


def steps(count: int, profiler_options: str) -> Iterator[int]:
    """Counts the steps, with the profiler around those of its batch_range."""
    if not profiler_options:
        yield from range(count)
        return
    options = dict(item.split("=") for item in profiler_options.replace(" ", "").split(";"))
    first, last = json.loads(options["batch_range"])
    with paddle.profiler.Profiler(
        scheduler=(first, last),
        on_trace_ready=paddle.profiler.export_chrome_tracing("profiler_log"),
        timer_only=options.get("timer_only") != "False",
    ) as profiler:
        for step in range(min(count, last + 1)):
            yield step
            profiler.step()


def make_model(width: int, to_static: bool) -> Any:
    model = paddle.nn.Sequential(
        paddle.nn.Linear(FEATURES, width), paddle.nn.ReLU(), paddle.nn.Linear(width, CLASSES)
    )
    if to_static:
        model = paddle.jit.to_static(model, full_graph=True, backend=None)
    if paddle.distributed.get_world_size() == 1:
        return model
    paddle.distributed.init_parallel_env()
    return paddle.DataParallel(model)


def main() -> None:
    args = read_arguments()
    with open(args.config) as file:
        config = json.load(file)
    paddle.set_device(args.device)
    if config["seed"] is not None:
        paddle.seed(config["seed"])
    model = make_model(config["width"], args.to_static)
    optimizer = paddle.optimizer.SGD(config["learning_rate"], parameters=model.parameters())
    amp = args.use_amp == "True"
    scaler = paddle.amp.GradScaler(enable=amp)
    teacher = paddle.randn([FEATURES, CLASSES])
    workers = paddle.distributed.get_world_size()
    print(f"training on {args.device}, workers: {workers}, to_static: {args.to_static}")

    every, since = config["log_every"], time.perf_counter()
    for step in steps(args.max_steps, args.profiler_options):
        inputs = paddle.randn([args.batch_size, FEATURES])
        labels = (inputs @ teacher).argmax(axis=1)
        with paddle.amp.auto_cast() if amp else contextlib.nullcontext():
            loss = paddle.nn.functional.cross_entropy(model(inputs), labels)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
        if (step + 1) % every == 0:
            value = float(loss)  # Waits for the device, so it comes before the clock.
            ips = every * args.batch_size / (time.perf_counter() - since)
            print(f"step_idx: {step}, avg loss: {value:.6f}, ips: {ips:.3f} samples/s")
            since = time.perf_counter()


if __name__ == "__main__":
    main()
