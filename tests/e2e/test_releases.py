"""Programs of different releases. The other release is played by a script."""

import json
import queue
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from api import call
from harness import PATIENCE, wait_for

# A varint field with a number that no message has.
NEW_FIELD = b"\xb8\x3e\x01"


@pytest.fixture
def other_release(server):
    """Starts a stand-in server with these methods, and points the access files at it."""
    started = []

    def start(service, methods):
        stand_in = grpc.server(ThreadPoolExecutor(4))
        handler = grpc.method_handlers_generic_handler(f"benchlane.v1.{service}", methods)
        stand_in.add_generic_rpc_handlers([handler])
        pair = [(server.data / name).read_bytes() for name in ("server.key", "server.crt")]
        port = stand_in.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
        stand_in.start()
        started.append(stand_in)
        for file in (server.admin_access, server.agent_access):
            access = json.loads(file.read_text())
            file.write_text(json.dumps({**access, "address": f"127.0.0.1:{port}"}))

    yield start
    for stand_in in started:
        stand_in.stop(None).wait()


def answering(message):
    return grpc.unary_unary_rpc_method_handler(lambda *_: message.SerializeToString() + NEW_FIELD)


def test_the_server_refuses_a_request_of_which_it_would_ignore_a_part(fleet, protos):
    users = protos.user_service_pb2
    fleet.run("{source: none, run: echo hello}")
    submit = users.SubmitRequest(request_id="r")
    submit.definition.files.add(text=b"{source: none, run: echo}").MergeFromString(NEW_FIELD)
    for method, request, stream, part in (
        ("Submit", submit.SerializeToString(), False, "field 999 of File"),
        ("ListResults", NEW_FIELD, False, "field 999 of ListResultsRequest"),
        ("ListJobs", users.ListJobsRequest(state=77).SerializeToString(), False, "value 77 of"),
        ("ReadOutput", b"\x08\x01" + NEW_FIELD, True, "ReadOutputRequest"),
        ("WatchJob", b"\x08\x01" + NEW_FIELD, True, "WatchJobRequest"),
    ):
        code, text = call(fleet.admin_access, f"UserService/{method}", request, stream)
        assert code == "FAILED_PRECONDITION" and part in text and "upgrade the server" in text
    assert len(fleet.json("jobs")) == 1

    hello = users.HelloRequest(protocol=1, version="99.0.0").SerializeToString()
    code, reply = call(fleet.admin_access, "UserService/Hello", hello + NEW_FIELD)
    assert (code, users.HelloResponse.FromString(reply).protocol) == ("OK", 1)
    hello = users.HelloRequest(protocol=99).SerializeToString()
    assert "upgrade the server" in call(fleet.admin_access, "UserService/Hello", hello)[1]


def test_an_agent_may_be_older_than_the_server_but_not_newer(server, protos):
    own = server.cli("--version").stdout.split()[1]

    def enrol(version, protocol=1):
        request = protos.agent_service_pb2.EnrolRequest(
            protocol=protocol, version=version, agent_id="cd" * 16, secret="ab" * 32, name="box"
        )
        return call(server.agent_access, "AgentService/Enrol", request.SerializeToString())

    assert f"(99.0.0) is newer than the server ({own}); upgrade the server" in enrol("99.0.0")[1]
    assert "upgrade the server" in enrol(own, protocol=99)[1]
    assert "upgrade the agent" in enrol(own, protocol=0)[1]
    for version in ("0.0.1", "", own.rpartition(".")[0] + ".99"):
        code, reply = enrol(version)
        assert (code, protos.agent_service_pb2.EnrolResponse.FromString(reply).version) == (
            "OK",
            own,
        )


def test_a_client_says_that_an_older_server_needs_the_upgrade(server, other_release, protos):
    def refuse(request, context):
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, 'job.yaml:1: unknown key "silence"')

    users = protos.user_service_pb2
    methods = {
        "Hello": answering(users.HelloResponse(version="0.0.1")),
        "ListJobs": answering(users.ListJobsResponse()),
        "Submit": grpc.unary_unary_rpc_method_handler(refuse),
    }
    other_release("UserService", methods)
    assert server.json("jobs") == []
    said = server.cli("agents", code=4).stderr
    assert "the server (0.0.1) lacks a call" in said and "upgrade the server" in said
    said = server.run("{source: none, run: echo, silence: 1m}", code=2).stderr
    assert 'unknown key "silence"' in said and "upgrade the server" in said


def test_a_client_that_does_not_know_a_key_says_if_it_is_the_older(server, other_release, protos):
    job = "{source: none, run: echo, novelty: 1}"
    assert "upgrade" not in server.run(job, code=2).stderr
    hello = protos.user_service_pb2.HelloResponse(version="99.0.0")
    other_release("UserService", {"Hello": answering(hello)})
    said = server.run(job, code=2).stderr
    assert 'unknown key "novelty"' in said and "upgrade the client" in said


def test_an_agent_does_not_run_a_task_of_which_it_would_ignore_a_part(
    server, other_release, protos
):
    agents, finished = protos.agent_service_pb2, queue.Queue()
    wanted = agents.SyncResponse(heartbeat_ms=1000)
    for token, extra in (("aa" * 16, NEW_FIELD), ("bb" * 16, b"")):
        spec = wanted.tasks.add(token=token).spec
        spec.lane, spec.workspace, spec.max_log_bytes = token, token, 1000
        spec.devices.add(id=token, vendor="cpu").MergeFromString(NEW_FIELD)
        spec.command.script = f"touch {server.root}/ran-{token[0]}".encode()
        spec.command.timeout_ms = 60_000
        spec.command.MergeFromString(extra)

    def sync(requests, context):
        yield wanted.SerializeToString() + NEW_FIELD
        list(requests)

    methods = {
        "Enrol": answering(agents.EnrolResponse(database_id="d", version="99.0.0")),
        "Sync": grpc.stream_stream_rpc_method_handler(sync),
        "Finish": grpc.unary_unary_rpc_method_handler(lambda sent, _: finished.put(sent) or b""),
    }
    other_release("AgentService", methods)
    agent = server.start_agent(wait=False)
    ends = [agents.FinishRequest.FromString(finished.get(timeout=PATIENCE)) for _ in range(2)]
    refused, ran = (end.outcome for end in sorted(ends, key=lambda end: end.token))
    assert (refused.ending, ran.ending) == (refused.ENDING_FAULT, ran.ENDING_EXITED)
    assert "field 999 of Command; upgrade the agent" in refused.reason
    wait_for((server.root / "ran-b").exists)
    assert not (server.root / "ran-a").exists()
    agent.kill()
