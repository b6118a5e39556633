"""How many round trips it takes to read a job of 60 runs, by a relay that delays each."""

import contextlib
import queue
import threading
import time

from measure import BENCHLANE, Figure, fleet, medians, timed
from proxy import Proxy

ROUND_TRIP = 0.1
JOB = """
source: none
matrix: {size: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
variants: {old: {}, new: {}}
repeat: 3
run: 'echo "loss: 1"; for i in 1 2 3 4 5; do echo $i > $BENCHLANE_OUT/$i; done'
metrics: {loss: {after: "loss:"}}
parity: {metric: loss}
"""
COMMANDS = ["logs", "parity", "wait", "download", "results --steps"]


class FarProxy(Proxy):
    def relay(self, source, sink):
        on_the_way = queue.SimpleQueue()
        threading.Thread(target=self.deliver, args=(on_the_way, sink), daemon=True).start()
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                on_the_way.put((time.monotonic() + ROUND_TRIP / 2, data))
        on_the_way.put(None)

    def deliver(self, on_the_way, sink):
        with contextlib.suppress(OSError):
            for due, data in iter(on_the_way.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)


def round_trips(box, far, command):
    argv = [BENCHLANE, *command.split(), "last"]
    near, distant = medians(
        3, lambda: timed(argv, box.env, box.work)[0], lambda: timed(argv, far, box.work)[0]
    )
    return round((distant - near) / ROUND_TRIP) + 1  # The relay does not delay TCP's handshake.


def measure():
    with fleet() as box:
        box.start_server()
        box.start_agent()
        box.run(JOB)
        with contextlib.closing(FarProxy(box.port)) as proxy:
            access = proxy.access(box.admin_access, box.root / "far.access")
            far = box.environment({"BENCHLANE_ACCESS": str(access)})
            trips = {command: round_trips(box, far, command) for command in COMMANDS}
    yield Figure(
        "Round trips for a job of 60 runs and 300 artifacts",
        ", ".join(f"`{command}` {count}" for command, count in trips.items()),
        target="15",
        met=max(trips.values()) <= 15,
    )
