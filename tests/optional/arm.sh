#!/usr/bin/env bash
# Cross-builds and packages the programs for aarch64 in a bare Debian 12, all in build-aarch64, and
# runs the unit tests and a job under qemu-user. It needs root, and Linux 6.7 or later.
# Usage: tests/optional/arm.sh [STEP...]    of install, build and test; all by default
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD/build-aarch64/debian

# Runs a script in that Debian, in this folder. Further arguments go before it.
inside() {
  # shellcheck disable=SC2016
  "${@:2}" unshare --mount --fork --pid bash -euc '
    mkdir -p "$1$PWD" && mount --bind . "$1$PWD"
    mount --rbind /dev "$1/dev" && mount -t proc proc "$1/proc"
    exec chroot "$1" env -i -C "$PWD" PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
      bash -euo pipefail -c "$2"' - "$root" "$1"
}

(($#)) || set -- install build test
for step in "$@"; do
  case $step in
    install)
      deploy/install-packages.sh package-test
      [[ -e $root/etc/debian_version && ! -e $root/debootstrap ]] ||
        debootstrap --variant=minbase bookworm "$root" >/dev/null
      inside "deploy/install-packages.sh cross package"
      ;;
    build)
      inside "cmake --preset aarch64 >/dev/null
        cmake --build build-aarch64 --parallel $(nproc)
        cpack --config build-aarch64/CPackConfig.cmake"
      ;;
    test)
      # In a user namespace the rule for Arm programs is this script's alone, and not the machine's.
      unshare --user sleep infinity &
      holder=$!
      trap 'kill "$holder"' EXIT
      while [[ /proc/$holder/ns/user -ef /proc/$$/ns/user ]]; do sleep 0.1; done
      for map in uid_map gid_map; do echo "0 0 65536" >"/proc/$holder/$map"; done
      # qemu's vfork shares no memory, so posix_spawn cannot say that a program is missing.
      left_out=RunProcess.TellsAMissingProgramFromOneThatHangs
      left_out+=:DiscoverTest.SaysInALineForEachVendorWhyItHasNoDevices
      inside "mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        grep '^:' /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
        tests/optional/arm_job.sh
        export GTEST_FILTER=-$left_out
        ctest --test-dir build-aarch64 --parallel $(nproc) --output-on-failure" \
        nsenter --user --target "$holder"
      ;;
    *) echo "usage: tests/optional/arm.sh [install|build|test]..." >&2 && exit 2 ;;
  esac
done
