#!/usr/bin/env bash
# Unpacks Debian's packages into a folder, unless it is there. None of their services starts.
# Usage: tests/unpack.sh FOLDER PACKAGE...
set -euo pipefail
[[ ! -d $1 ]] || exit 0
mkdir -p "$1.draft"
(
  cd "$1.draft"
  apt-get download -qq -o APT::Sandbox::User=root "${@:2}"
  for deb in *.deb; do dpkg-deb --extract "$deb" . && rm "$deb"; done
)
mv "$1.draft" "$1"
