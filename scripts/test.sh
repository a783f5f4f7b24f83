#!/usr/bin/env bash
# Installs the missing packages, builds, and runs the tests. Arguments go to CTest, as in: scripts/test.sh -R header
# The slowest, which compile many kernels or simulate other hardware, are left to: scripts/test.sh --slow
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_missing "${build_packages[@]}" "${test_packages[@]}"
warnings_are_errors=OFF
[[ -z ${CI:-} ]] || warnings_are_errors=ON
scripts/build.sh -DGEMMSMITH_BUILD_TESTS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR="$warnings_are_errors"
selection=--label-exclude
if [[ ${1:-} == --slow ]]; then
  selection=--label-regex
  shift
fi
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$selection" slow "$@"
