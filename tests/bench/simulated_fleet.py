"""Agents that speak the real protocol, each on a TLS connection of its own, and run nothing."""

import asyncio
import contextlib
import ctypes.util
import hashlib
import importlib
import json
import random
import resource
import secrets
import subprocess
import sys
import time

import grpc
from measure import TESTS

EMPTY_LOG = {"size": 0, "hash": hashlib.sha256().hexdigest(), "content": b""}
HEARTBEAT_SECONDS = 15
# As a real agent has them.
CHANNEL = {
    "ssl_target_name_override": "benchlane",
    "use_local_subchannel_pool": 1,
    "initial_reconnect_backoff_ms": 100,
    "max_reconnect_backoff_ms": 3000,
    "http2.bdp_probe": 0,
    # But for the time that a handshake may take, since here all of them share one core.
    "min_reconnect_backoff_ms": 120_000,
}


def stop_tracking_locks():
    """Debian's Abseil checks the order of all locks, at a cost that grows with the channels."""
    library = ctypes.CDLL(ctypes.util.find_library("absl_synchronization"))
    library["_ZN4absl7debian329SetMutexDeadlockDetectionModeENS0_15OnDeadlockCycleE"](0)


class SimulatedFleet:
    """Runs last `run_seconds` on average, and none ends before `begin`."""

    # gRPC keeps to the first event loop that it meets.
    run = asyncio.Runner().run

    def __init__(self, box, agents, run_seconds):
        protos = sorted((TESTS.parent / "proto/benchlane/v1").glob("*.proto"))
        argv = ["protoc", "-I", TESTS.parent / "proto", f"--python_out={box.root}", *protos]
        subprocess.run(argv, check=True)
        sys.path.append(str(box.root))
        self.agent_api = importlib.import_module("benchlane.v1.agent_service_pb2")
        self.access = json.loads(box.agent_access.read_text())
        self.agents, self.run_seconds = agents, run_seconds
        self.placements = self.connections = 0
        # The seconds that each run's end took.
        self.finishes = []
        self.begun = asyncio.Event()
        self.tasks, self.runs, self.channels = [], set(), []

    async def __aenter__(self):
        stop_tracking_locks()
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        for number in range(self.agents):
            await self.join(f"agent{number}")
        return self

    async def __aexit__(self, *_):
        failed = [task for task in self.tasks if task.done()]
        for task in [*self.tasks, *self.runs]:
            task.cancel()
        for channel in self.channels:
            channel._channel.close()  # The public call looks through every task of the process.
        for task in failed:
            task.result()

    def begin(self):
        self.begun.set()

    async def placed(self, count):
        while self.placements < count:
            await asyncio.sleep(0.05)

    def connect(self):
        channel = grpc.aio.secure_channel(
            self.access["address"],
            grpc.ssl_channel_credentials(self.access["certificate"].encode()),
            [(f"grpc.{name}", value) for name, value in CHANNEL.items()],
        )
        self.channels.append(channel)
        return channel

    async def join(self, name):
        channel, secret = self.connect(), secrets.token_hex(32)
        request = self.agent_api.EnrolRequest(
            protocol=1, agent_id=secrets.token_hex(16), secret=secret, name=name
        )
        reply = await call(channel, "AgentService/Enrol", self.access["token"], request)
        slot = {"id": name, "vendor": "cpu", "model": "simulated", "health": "ok"}
        report = self.agent_api.SyncRequest(
            protocol=1,
            database_id=self.agent_api.EnrolResponse.FromString(reply).database_id,
            boot_id=name,
            machine={"host": {"hostname": name}, "inventory": {"devices": [slot]}},
        )
        self.tasks.append(asyncio.create_task(self.stay(channel, secret, report)))

    async def stay(self, channel, secret, report):
        """Keeps a stream up, and its run going on, through any restart of the server."""
        sync = channel.stream_stream("/benchlane.v1.AgentService/Sync")
        while True:
            stream = sync(metadata=bearer(secret), wait_for_ready=True)
            news = asyncio.Event()
            writer = asyncio.create_task(send_reports(stream, report, news))
            try:
                await self.serve(stream, news, channel, secret, report)
            except grpc.aio.AioRpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE, error
            finally:
                writer.cancel()
            await asyncio.sleep(0.1)

    async def serve(self, stream, news, channel, secret, report):
        message = await stream.read()
        self.connections += 1
        while message is not grpc.aio.EOF:
            for task in self.agent_api.SyncResponse.FromString(message).tasks:
                if any(held.token == task.token for held in report.tasks):
                    continue
                self.placements += 1
                del report.tasks[:]
                report.tasks.add(token=task.token)
                news.set()
                run = asyncio.create_task(self.end_run(channel, secret, task.token))
                self.runs.add(run)
                run.add_done_callback(self.runs.remove)
            message = await stream.read()

    async def end_run(self, channel, secret, token):
        await self.begun.wait()
        await asyncio.sleep(random.uniform(0, 2 * self.run_seconds))
        outcome = {"ending": "ENDING_EXITED", "exit_code": 0, "wall_ns": 10**9}
        finish = self.agent_api.FinishRequest(token=token, outcome=outcome, outputs=[EMPTY_LOG])
        while True:
            start = time.perf_counter()
            try:
                await call(channel, "AgentService/Finish", secret, finish)
                return self.finishes.append(time.perf_counter() - start)
            except grpc.aio.AioRpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    return


class Submitter:
    """In a process of its own, whose timings do not wait for the simulation's event loop."""

    @classmethod
    async def start(cls, box):
        self = cls()
        argv = [sys.executable, TESTS / "bench/submitter.py", box.root]
        self.process = box.start(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        await asyncio.to_thread(self.process.stdout.readline)
        return self

    async def stop(self):
        """The seconds that each submit took."""
        printed, _ = await asyncio.to_thread(self.process.communicate)
        return [float(line) for line in printed.split()]


async def send_reports(stream, report, news):
    with contextlib.suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        while True:
            news.clear()
            await stream.write(report.SerializeToString())
            heartbeat = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, news.set)
            await news.wait()
            heartbeat.cancel()


def bearer(secret):
    return [("authorization", f"Bearer {secret}")]


async def call(channel, method, secret, request):
    send = channel.unary_unary(f"/benchlane.v1.{method}")
    return await send(request.SerializeToString(), metadata=bearer(secret), wait_for_ready=True)
