#!/usr/bin/env bash
# Checks the GitHub Actions example with actionlint, and gives the Kubernetes manifests to a real API
# server on loopback. It needs actionlint, kubectl, kube-apiserver, kube-controller-manager and etcd on
# PATH; conda-forge has them as actionlint, kubernetes-client, kubernetes-server and etcd.
set -euo pipefail
cd "$(dirname "$0")/../.."

actionlint examples/github-actions/benchmark.yml
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_kubernetes.py "$@"
