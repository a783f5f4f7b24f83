#!/usr/bin/env bash
# Builds for sanitize.sh and fuzz.sh. Usage: scripts/build_sanitized.sh FOLDER SANITIZERS TARGET [COMPILER_FLAGS [CMAKE_OPTION...]]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_missing "${build_packages[@]}" "${test_packages[@]}" clang-16 libclang-rt-16-dev llvm-16
# Checks that are calls compile much sooner than inlined ones.
flags="-O1 -gline-tables-only ${4:-}"
[[ $2 != *address* ]] || flags+=" -fsanitize-address-outline-instrumentation"
cmake -S . -B "$1" -G Ninja --log-level=WARNING -DGEMMSMITH_SANITIZE="$2" -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_C_COMPILER=clang-16 -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_CXX_FLAGS_RELEASE="$flags" "${@:5}"
cmake --build "$1" --parallel "$(nproc)" --target "$3"
