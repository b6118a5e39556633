"""Serves a three-layer network over HTTP: GET /ready, and POST /predict with a JSON list."""

import argparse
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

FEATURES = 64
CLASSES = 10


class Model:
    def __init__(self, width: int) -> None:
        rng = np.random.default_rng(0)
        shapes = [(FEATURES, width), (width, width), (width, CLASSES)]
        self.layers = [rng.normal(0, shape[0] ** -0.5, shape) for shape in shapes]

    def predict(self, features: list[float]) -> int:
        values = np.array(features, dtype=np.float64)
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer, 0)
        return int((values @ self.layers[-1]).argmax())


class Handler(BaseHTTPRequestHandler):
    model: Model
    protocol_version = "HTTP/1.1"
    # Otherwise each reply waits some 40 ms for an acknowledgement, and that is what is measured.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.reply(200 if self.path == "/ready" else 404, {})

    def do_POST(self) -> None:
        try:
            features = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(200, {"label": self.model.predict(features)})
        except (TypeError, ValueError) as error:
            self.reply(400, {"error": str(error)})

    def reply(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--width", type=int, default=512)
    args = parser.parse_args()
    Handler.model = Model(args.width)
    Server(("127.0.0.1", args.port), Handler).serve_forever()


if __name__ == "__main__":
    main()
