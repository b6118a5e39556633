#!/usr/bin/env bash
# Part of arm.sh: one whole job on the client, the server and the agent of the aarch64 tarball.
set -euo pipefail
packages=$PWD/build-aarch64/packages
for deb in "$packages"/*.deb; do [[ $(dpkg-deb --field "$deb" Architecture) == arm64 ]]; done

work=$(mktemp -d)
cd "$work"
tar --extract --strip-components 1 --file "$packages"/*-aarch64.tar.gz
export PATH=$work/bin:$PATH BENCHLANE_HOME=$work/home
trap 'benchlane local stop; rm -rf "$work"' EXIT
file --dereference bin/* lib/benchlane/*.so* | grep -v aarch64 && exit 1
mkdir job
cat >job/job.yaml <<'JOB'
prepare: {build: echo 7 >"$BENCHLANE_BUILD/factor"}
variants: {old: {n: 100}, new: {n: 200}}
run: echo "took $((n * $(cat "$BENCHLANE_BUILD/factor") + BENCHLANE_REPEAT)) ms"
metrics: {took: {after: took, unit: ms, better: lower}}
repeat: 6
JOB
code=0
benchlane run job/job.yaml --gate || code=$?
((code == 3))
benchlane results last --metric took --format csv | grep -F ,1402.5,
benchlane agents --format json | grep aarch64
