#!/usr/bin/env bash
# Checks the format of all C++ and OpenCL C, and runs the linters. `--fix` rewrites the format instead.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

# One version for everyone, since each formats a little differently. Debian 12 and Ubuntu 24.04 both have it.
install_missing "${build_packages[@]}" catch2 clang-format-16 clang-tidy-16 flake8 git mypy python3-onnx shellcheck
files() { git ls-files -z --cached --others --exclude-standard "$@" ':!docs/example_selector.hpp' ':!tests/fixtures'; }

if [[ ${1:-} == --fix ]]; then
  files '*.cpp' '*.hpp' '*.cl' | xargs -0 clang-format-16 -i
  exit
fi
files '*.cpp' '*.hpp' '*.cl' | xargs -0 clang-format-16 --dry-run --Werror
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR
files '*.py' | xargs -0 flake8 --max-line-length 120
files '*.py' ':!tests/scripts' | xargs -0 mypy --strict --disable-error-code import --cache-dir build/mypy  # onnx has no types

# A build folder of its own lists each file apart, which also shows that each includes what it uses.
cmake -S . -B build/lint -G Ninja --log-level=WARNING
files '*.cpp' ':!scripts' ':!tests/system' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-16 -p build/lint --quiet
# The benchmark and the application need a generated header.
scripts/build.sh
printf 'm,n,k,few,many\n1,8,8,1,2\n99,8,8,2,1\n' >build/lint/device.csv
build/gemmsmith run --replay build/lint/device.csv --out build/lint/selector >/dev/null
clang-tidy-16 --quiet scripts/time_select.cpp -- -std=c++14 -isystem build/lint/selector
build/gemmsmith generate --model build/lint/selector/model.json --out build/lint/selector/selector.hpp --namespace app::gemm
clang-tidy-16 --quiet tests/system/application/main.cpp -- -std=c++20 -isystem build/lint/selector -I core/include -I runtime/include
echo "The format is right, and the linters found nothing."
