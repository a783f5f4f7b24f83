#!/usr/bin/env bash
# Runs the tests that need other programs: tests/system/NAME.sh for each NAME given, or all of them.
# They need root on Debian and install servers, so use a container or a virtual machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/checks.sh
(($# > 0)) || set -- "${usual_system_tests[@]}" "${other_system_tests[@]}"

scripts/build.sh >/dev/null
for name in "$@"; do
  started=$SECONDS
  "tests/system/$name.sh"
  echo "$name passed in $((SECONDS - started)) s"
done
