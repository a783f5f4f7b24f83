#!/usr/bin/env bash
# Runs the checks that .ci/run leaves out. Usage: scripts/check_release.sh [PART...], by default all of them:
#   slow       the slowest tests, which compile many kernels or simulate other hardware
#   sanitize   the search, the fit and the generators under AddressSanitizer and UBSan
#   alone      each file of the product compiles by itself, and not only in a unity build
#   system     the remaining system tests, which need root on Debian, so use a container
#   included   the included selectors were tuned on the present kernels
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/checks.sh
(($# > 0)) || set -- slow sanitize alone system included

for part in "$@"; do
  case $part in
    slow) step scripts/test.sh --slow ;;
    sanitize) step scripts/sanitize.sh --tools ;;
    alone)
      install_missing "${build_packages[@]}" catch2 clang-16
      step scripts/tidy.py --alone
      ;;
    system) step scripts/test_system.sh "${other_system_tests[@]}" ;;
    included)
      scripts/build.sh -DGEMMSMITH_BUILD_TESTS=ON >/dev/null
      step build/gemmsmith-tests --reporter compact '[release]'
      ;;
    *)
      sed -n '2,7s/^# //p' "$0" >&2
      exit 2
      ;;
  esac
done
