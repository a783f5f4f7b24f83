#!/usr/bin/env bash
# Runs the tests of the host's code and of the runtime library under AddressSanitizer and UBSan, each fuzz target on its
# seeds, and the library's threads under ThreadSanitizer. Left out are the slow tests, those that spend their time in
# the driver, and those tagged [bulk], which put more data through code that others reach. Oclgrind checks the kernels.
set -euo pipefail
cd "$(dirname "$0")/.."

export XDG_CACHE_HOME=$PWD/build/tests/cache LSAN_OPTIONS=suppressions=$PWD/tests/driver_leaks.txt:print_suppressions=0
scripts/build_sanitized.sh build/sanitized address,undefined all
# A process for each file, since a sanitized one is slow to start. The example is linked without the sanitizers.
find tests -name '*_test.cpp' -printf '%f\n' | grep -vE '^(check|devices|families|faults|cli|example)_' | sort | sed 's/\(.*\).cpp/[#\1]~[.]~[slow]~[bulk]/' |
  xargs -d '\n' -n 1 -P "$(nproc)" build/sanitized/gemmsmith-tests --filenames-as-tags --reporter compact
scripts/fuzz.sh 0

# This build also tests loading the driver at run time. The worker calls more of it, and each call must be listed.
nm --undefined-only --just-symbols build/sanitized/gemmsmith-worker | grep -oP '^cl[A-Z]\w+' | while read -r name; do
  grep -q "^#define $name " runtime/opencl_loader.hpp || { echo "runtime/opencl_loader.hpp lacks $name" >&2; exit 1; }
done
scripts/build_sanitized.sh build/threads thread gemmsmith-thread-tests -O0 -DGEMMSMITH_LOAD_OPENCL=ON
if readelf --dynamic build/threads/gemmsmith-thread-tests | grep OpenCL; then exit 1; fi
build/threads/gemmsmith-thread-tests
