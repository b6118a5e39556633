"""Applies the manifests to a control plane whose nodes are only records; see manifests.sh."""

import json
import secrets
import socket
import subprocess

import pytest
from harness import ROOT, Daemon, Sandbox, wait_for

MANIFESTS = ROOT / "deploy/kubernetes"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def kubectl(tmp_path):
    box = Sandbox(tmp_path)
    store, peer, port, token = (
        f"http://127.0.0.1:{free_port()}",
        free_port(),
        free_port(),
        secrets.token_hex(),
    )
    box.env["KUBECONFIG"] = str(box.work / "config")

    def run(*words, check=True, **options):
        done = subprocess.run(
            ["kubectl", *words], env=box.env, capture_output=True, text=True, **options
        )
        assert not check or (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout

    box.write("tokens", f"{token},admin,1,system:masters\n")
    subprocess.check_call(["openssl", "genrsa", "-out", box.work / "key"])
    try:
        Daemon(
            box,
            "etcd",
            [
                "etcd",
                f"--listen-client-urls={store}",
                f"--advertise-client-urls={store}",
                f"--listen-peer-urls=http://127.0.0.1:{peer}",
            ],
            {},
        )
        Daemon(
            box,
            "api",
            [
                "kube-apiserver",
                f"--etcd-servers={store}",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                f"--secure-port={port}",
                "--cert-dir=.",
                "--token-auth-file=tokens",
                "--service-account-key-file=key",
                "--service-account-signing-key-file=key",
                "--service-account-issuer=test",
            ],
            {},
        )
        wait_for((box.work / "apiserver.crt").exists)
        run(
            "config",
            "set-cluster",
            "test",
            f"--server=https://127.0.0.1:{port}",
            f"--certificate-authority={box.work}/apiserver.crt",
        )
        run("config", "set-credentials", "admin", f"--token={token}")
        run(
            "config",
            "set-context",
            "test",
            "--cluster=test",
            "--user=admin",
            "--namespace=benchlane",
        )
        run("config", "use-context", "test")
        wait_for(lambda: run("get", "--raw=/readyz", check=False) == "ok", "the API server")
        Daemon(
            box,
            "controllers",
            [
                "kube-controller-manager",
                f"--kubeconfig={box.work}/config",
                "--secure-port=0",
                "--leader-elect=false",
                "--controllers=daemonset,statefulset,serviceaccount",
            ],
            {},
        )
        yield run
    finally:
        box.close()


def test_the_controllers_make_a_server_and_the_right_agent_for_each_labelled_node(kubectl):
    kubectl("apply", "--validate=strict", "-f", MANIFESTS / "server.yaml")
    kubectl("create", "secret", "generic", "benchlane-agent", "--from-literal=agent.access=x")
    for vendor in ("nvidia", "ascend"):
        kubectl("apply", "--validate=strict", "-k", MANIFESTS / vendor)
    for name in ("nvidia", "ascend", "other"):
        kubectl(
            "create",
            "-f",
            "-",
            input=json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}),
        )
        kubectl("taint", "node", name, "node.kubernetes.io/not-ready-")
    kubectl("taint", "node", "nvidia", "nvidia.com/gpu=present:NoSchedule")
    for vendor in ("nvidia", "ascend"):
        kubectl("label", "node", vendor, f"benchlane/agent={vendor}")

    def pods():
        return [pod["spec"] for pod in json.loads(kubectl("get", "pods", "-o", "json"))["items"]]

    wait_for(lambda: len(pods()) == 3, "the pods")
    ascend, nvidia, server = pods()
    for pod, node, resource in (
        (nvidia, "nvidia", "nvidia.com/gpu"),
        (ascend, "ascend", "huawei.com/Ascend910"),
    ):
        assert f'"values": ["{node}"]' in json.dumps(pod["affinity"])
        assert pod["containers"][0]["resources"]["limits"] == {resource: "8"}
    assert "data-benchlane-server-0" in json.dumps(server["volumes"])

    # The API server warns of each pod that would break a standard: the agents, and not the server.
    kubectl("delete", "daemonset", "--all")
    kubectl("delete", "pods", "--selector=app.kubernetes.io/name=benchlane-agent", "--wait=false")
    wait_for(lambda: len(pods()) == 1, "the agents to go")
    kubectl(
        "label",
        "namespace",
        "benchlane",
        "--overwrite",
        "pod-security.kubernetes.io/enforce=restricted",
    )
