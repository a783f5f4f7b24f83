#!/usr/bin/env bash
# Runs the tests of the host's code under AddressSanitizer and UBSan, and each fuzz target on its seeds.
# Left out are the tests that run kernels: those spend their time in the driver, and Oclgrind checks the kernels.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build_sanitized.sh build/sanitized all
tests() { XDG_CACHE_HOME=$PWD/build/sanitized/cache build/sanitized/gemmsmith-tests -# "$@"; }
tests '[#endurance_test],[#drift_test],[#store_test]' &
tests '~[#endurance_test]~[#drift_test]~[#store_test]~[#families_test]~[#runtime_test]~[#faults_test]~[#cli_test]~[.]'
wait $!
scripts/fuzz.sh 0
