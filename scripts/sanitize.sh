#!/usr/bin/env bash
# Runs tests under AddressSanitizer and UBSan: those of the code that reads users' files or runs in their programs, and
# each fuzz target on its seeds. It then runs the library's threads under ThreadSanitizer.
# With --tools, it runs the tests of the search, the fit, the generators and the epilogue instead.
# Left out are the slow tests, those that spend their time in the driver, and those tagged [bulk], which put more data
# through code that others reach. Oclgrind checks the kernels.
set -euo pipefail
cd "$(dirname "$0")/.."

export XDG_CACHE_HOME=$PWD/build/tests/cache LSAN_OPTIONS=suppressions=$PWD/tests/driver_leaks.txt:print_suppressions=0
# The sanitizer may misjudge the thread-local storage of a driver that is loaded late, and then crashes in its leak check.
export ASAN_OPTIONS=intercept_tls_get_addr=0
scripts/build_sanitized.sh build/sanitized address,undefined all
mkdir -p "$XDG_CACHE_HOME"
ln -sfn "$XDG_CACHE_HOME" build/sanitized/tests/cache  # PoCL's builds, which are slow under the sanitizers

# A process for each file, since a sanitized one is slow to start. The example is linked without the sanitizers.
test_folders() {
  find "$@" -name '*_test.cpp' -printf '%f\n' | grep -vE '^(check|devices|epilogue|families|faults|cli|example|gpu|oclgrind)_' | sort |
    sed 's/\(.*\).cpp/[#\1]~[.]~[slow]~[bulk]/' |
    xargs -d '\n' -n 1 -P "$(nproc)" build/sanitized/gemmsmith-tests --filenames-as-tags --reporter compact
}
exposed=(core database kernels runtime support worker workloads)
if [[ ${1:-} == --tools ]]; then
  mapfile -t others < <(find tests -mindepth 1 -maxdepth 1 -type d | grep -vxF "$(printf 'tests/%s\n' "${exposed[@]}")")
  test_folders "${others[@]}"
  build/sanitized/gemmsmith-tests --filenames-as-tags --reporter compact '[#epilogue_test]~[.]~[slow]~[bulk]'
  exit
fi
test_folders "${exposed[@]/#/tests/}"
scripts/fuzz.sh 0

# This build also tests loading the driver at run time. The worker calls more of it, and each call must be listed.
nm --undefined-only --just-symbols build/sanitized/gemmsmith-worker | grep -oP '^cl[A-Z]\w+' | while read -r name; do
  grep -q "^#define $name " runtime/opencl_loader.hpp || { echo "runtime/opencl_loader.hpp lacks $name" >&2; exit 1; }
done
scripts/build_sanitized.sh build/threads thread gemmsmith-thread-tests -O0 -DGEMMSMITH_LOAD_OPENCL=ON
if readelf --dynamic build/threads/gemmsmith-thread-tests | grep OpenCL; then exit 1; fi
build/threads/gemmsmith-thread-tests
