#!/usr/bin/env bash
# Installs the Debian 12 packages of the named groups, unless they are there already.
# Usage: install-packages.sh GROUP...
set -euo pipefail

tools="cmake ninja-build ccache mold git protobuf-compiler protobuf-compiler-grpc libcli11-dev
  nlohmann-json3-dev tzdata libjs-chart.js"
libraries=(pkgconf libprotobuf-dev libgrpc++-dev libabsl-dev libc-ares-dev libre2-dev libssl-dev
  libsqlite3-dev libyaml-cpp-dev libboost-math-dev libzstd-dev zlib1g-dev libcurl4-openssl-dev
  libxlsxwriter-dev libcsv-dev libutf8proc-dev libgtest-dev libgmock-dev prometheus-cpp-dev
  libboost-dev)
declare -A groups=(
  [build]="g++ $tools ${libraries[*]}"
  # Some of these take the place of the build's own, so it is for a container or a chroot.
  [cross]="crossbuild-essential-arm64 qemu-user-static $tools ${libraries[*]/%/:arm64}"
  [demo]="python3 python3-numpy"
  [test]="python3-pytest python3-grpcio python3-protobuf python3-torch python3-torchvision
    python3-openpyxl python3-pandas python3-pip python3-venv libfaketime chromium chromium-driver
    python3-selenium zstd libbenchmark-dev python3-pytest-benchmark podman runc
    busybox-static git-lfs python3-nbclient python3-ipykernel python3-markdown-it"
  [wheel]="python3-venv"
  [package]="dpkg-dev file"
  [install-test]="systemd man-db zsh fish python3-yaml curl"
  [package-test]="debootstrap systemd-container buildah clang"
  [lint]="clang-format clang-tidy shellcheck python3-venv"
  [rootless]="uidmap"
  [slurm]="slurm-wlm munge"
  [bench]="hyperfine e2fsprogs xfsprogs"
  [fuzz]="clang libclang-rt-14-dev"
)

if ! command -v apt-get >/dev/null; then
  echo "This script needs apt. Install your system's equivalents of these, then build with CMake:" >&2
  for group in "$@"; do echo "  ${groups[$group]}" >&2; done
  exit 1
fi

missing=()
for group in "$@"; do
  for package in ${groups[$group]}; do
    status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed ]] || missing+=("$package")
  done
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing: ${missing[*]}" >&2
[[ ${missing[*]} != *:arm64* ]] || "${as_root[@]}" dpkg --add-architecture arm64
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
