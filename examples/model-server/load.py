"""Loads serve.py from several clients, each of which waits for a reply before its next request."""

import argparse
import json
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

BODY = json.dumps([math.sin(index) for index in range(64)])
WARMUP = 10


def ask(connection: HTTPConnection) -> tuple[float, float]:
    """When the request began and ended. An error must not pass for a quick answer."""
    began = time.perf_counter()
    connection.request("POST", "/predict", BODY)
    response = connection.getresponse()
    if "label" not in json.loads(response.read()):
        raise RuntimeError(f"the server answered {response.status}")
    return began, time.perf_counter()


def client(port: int, requests: int, start: threading.Barrier) -> list[tuple[float, float]]:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        for _ in range(WARMUP):
            ask(connection)
    finally:
        start.wait()
    return [ask(connection) for _ in range(requests)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--clients", type=int, default=1)
    parser.add_argument("--requests", type=int, default=2000, help="of all clients together")
    args = parser.parse_args()

    start = threading.Barrier(args.clients)
    each = math.ceil(args.requests / args.clients)
    with ThreadPoolExecutor(args.clients) as pool:
        clients = [pool.submit(client, args.port, each, start) for _ in range(args.clients)]
    spans = [span for done in clients for span in done.result()]
    elapsed = max(end for _, end in spans) - min(began for began, _ in spans)
    latencies = sorted(1000 * (end - began) for began, end in spans)
    print(f"requests: {len(spans)}")
    print(f"throughput: {len(spans) / elapsed:.2f}")
    for percent in (50, 99):
        print(f"p{percent}: {latencies[math.ceil(len(latencies) * percent / 100) - 1]:.4f}")


if __name__ == "__main__":
    main()
