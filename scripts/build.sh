#!/usr/bin/env bash
# Installs the missing packages and builds build/gemmsmith. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

[[ $* == *GEMMSMITH_BUILD_TESTS=OFF* ]] || build_packages+=(catch2)
install_missing "${build_packages[@]}"
# Compiling each module as one file more than halves the time, since the libraries' headers are read once.
[[ -f build/CMakeCache.txt ]] || set -- -G Ninja -DCMAKE_UNITY_BUILD=ON "$@"
cmake -S . -B build --log-level=WARNING "$@"
cmake --build build --parallel "$(nproc)"
