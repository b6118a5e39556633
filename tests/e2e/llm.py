"""A stand-in for an LLM server, and a client that writes what `vllm bench serve` does.

    llm.py serve [--slots N] [--step MS] ...      llm.py bench CONCURRENCY

Requests queue for the server's slots. So that tests need no real time, they arrive together, and
each answer says when it would have come. A seed that the cache has seen makes them quick.
"""

import argparse
import json
import os
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = int(os.environ["BENCHLANE_PORT"])
TOKENS = 10


class Engine:
    def __init__(self, options):
        self.options = options
        self.lock = threading.Lock()
        self.queues, self.cached = {}, set()
        self.hits = self.queries = 0

    def generate(self, seed, clients):
        with self.lock:
            place = self.queues[seed] = self.queues.get(seed, -1) + 1
            hit = (seed, place) in self.cached
            self.cached.add((seed, place))
            self.queries += 4
            self.hits += 4 if hit else 1
            if place == clients - 1:
                del self.queues[seed]
        if clients == self.options.crash_at:
            print("CUDA out of memory", flush=True)
            os._exit(7)
        if clients == self.options.hang_at:
            print("stuck in a kernel", flush=True)
            time.sleep(3600)
        if place >= self.options.queue:
            return None
        step = self.options.step * (1 + seed % 100 / 1e5) / (2 if hit else 1)
        wait = place // self.options.slots * TOKENS * step
        return {"first": wait + step, "last": wait + TOKENS * step}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        engine = self.server.engine
        if self.path == "/metrics":
            return self.reply(307, "", Location=f"http://localhost:{PORT}/metrics/")
        if self.path == "/metrics/":
            return self.reply(
                200,
                "# HELP vllm:prefix_cache_hits_total Hits.\n"
                f'vllm:prefix_cache_hits_total{{engine="0"}} {engine.hits}.0\n'
                f'vllm:prefix_cache_queries_total{{engine="0"}} {engine.queries}.0\n',
            )
        self.reply(200 if os.path.exists(engine.options.ready_file) else 503, "")

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.engine.generate(**asked)
        self.reply(200 if answer else 429, json.dumps(answer))

    def reply(self, status, text, **headers):
        self.send_response(status)
        for name, value in {"Transfer-Encoding": "chunked", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        chunks = [text[:50], text[50:]]
        self.wfile.write("".join(f"{len(c):x}\r\n{c}\r\n" for c in chunks if c).encode())
        self.wfile.write(b"0\r\n\r\n")

    def log_request(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


def serve():
    parser = argparse.ArgumentParser()
    for name, default in dict(slots=4, step=10, queue=10**6, crash_at=0, hang_at=0).items():
        parser.add_argument("--" + name.replace("_", "-"), type=int, default=default)
    parser.add_argument("--ready-file", default="/")
    server = Server(("127.0.0.1", PORT), Handler)
    server.engine = Engine(parser.parse_args(sys.argv[2:]))
    print(f"engine {os.getpid()} is up", flush=True)
    server.serve_forever()


def bench(clients):
    seed = int(os.environ["BENCHLANE_SEED"])

    def ask(_):
        connection = HTTPConnection("127.0.0.1", PORT)
        connection.request("POST", "/generate", json.dumps({"seed": seed, "clients": clients}))
        return json.load(connection.getresponse())

    print(f"seed {seed}", flush=True)
    with ThreadPoolExecutor(min(clients, 16)) as pool:
        done = [answer for answer in pool.map(ask, range(clients)) if answer]
    seconds = max(answer["last"] for answer in done) / 1000
    first = [answer["first"] for answer in done]
    token = [(answer["last"] - answer["first"]) / (TOKENS - 1) for answer in done]
    result = {
        "model_id": "stand-in",
        "max_concurrency": clients,
        "num_prompts": clients,
        "completed": len(done),
        "failed": clients - len(done),
        "request_throughput": len(done) / seconds,
        "output_throughput": TOKENS * len(done) / seconds,
        "median_ttft_ms": statistics.median(first),
        "p99_ttft_ms": max(first),
        "median_tpot_ms": statistics.median(token),
        "p99_tpot_ms": max(token),
    }
    with open(os.environ["BENCHLANE_OUT"] + "/result.json", "w") as file:
        json.dump(result, file)


if __name__ == "__main__":
    serve() if sys.argv[1] == "serve" else bench(int(sys.argv[2]))
