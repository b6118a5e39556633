#!/usr/bin/env bash
# Writes the licence notices of the Debian packages that own the given files.
# Usage: notices.sh OUTPUT FILE...
set -euo pipefail
output=$1
shift

# A line is "PACKAGE[:ARCH]: PATH". A package may know a file of /usr/lib as one of /lib.
packages=$(realpath "$@" | sed 's|^/usr/lib/|*/lib/|' | xargs -d '\n' dpkg-query --search | cut -d: -f1 | sort -u)
notices=$(for package in $packages; do
  # shellcheck disable=SC2016
  dpkg-query --show --showformat='\n==== ${source:Package} ${source:Version} ====\n\n' "$package"
  cat "/usr/share/doc/$package/copyright"
done)

{
  echo "benchlane states no licence of its own. These files hold or come with code from the Debian"
  echo "packages below; \`apt-get source NAME=VERSION\` or snapshot.debian.org gives each one's source."
  echo "$notices"
  for licence in /usr/share/common-licenses/*; do
    if grep --quiet --fixed-strings "$licence" <<<"$notices"; then
      printf '\n==== %s ====\n\n' "$licence"
      cat "$licence"
    fi
  done
} >"$output"
