#!/usr/bin/env bash
# Builds the given targets in build/sanitized, for sanitize.sh and fuzz.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_missing "${build_packages[@]}" "${test_packages[@]}" clang-16 libclang-rt-16-dev llvm-16
cmake -S . -B build/sanitized -G Ninja --log-level=WARNING -DGEMMSMITH_SANITIZE=ON -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 -DCMAKE_C_COMPILER=clang-16 -DCMAKE_CXX_COMPILER=clang++-16 \
  -DCMAKE_CXX_FLAGS_RELEASE='-O1 -gline-tables-only'
cmake --build build/sanitized --parallel "$(nproc)" --target "$@"
