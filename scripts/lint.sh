#!/usr/bin/env bash
# Checks the layers and the format of all C++ and OpenCL C, and runs the linters. `--fix` rewrites the format instead.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh
source scripts/drivers/stacks.sh

# One version for everyone, since each formats a little differently. Debian 12 and Ubuntu 24.04 both have it.
install_missing "${build_packages[@]}" catch2 clang-16 clang-format-16 clang-tidy-16 flake8 git mypy python3-onnx shellcheck
files() {
  git ls-files -z --cached --others --exclude-standard "$@" ':!docs/example_selector.hpp' ':!tests/fixtures'
}

if [[ ${1:-} == --fix ]]; then
  files '*.[ch]' '*.[ch]pp' '*.cl' | xargs -0 clang-format-16 -i
  exit
fi
scripts/check_layers.py
files '*.[ch]' '*.[ch]pp' '*.cl' | xargs -0 clang-format-16 --dry-run --Werror
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR
files '*.py' | xargs -0 flake8 --max-line-length 120
files '*.py' ':!tests/*_test.py' | xargs -0 mypy --strict --disable-error-code import --cache-dir build/mypy  # onnx has no types
scripts/tidy.py

# Only a build with GEMMSMITH_LOAD_OPENCL includes this one.
clang-tidy-16 --quiet runtime/opencl_loader.hpp -- -std=c++20 -I . -DCL_TARGET_OPENCL_VERSION=120

# C has its constants in capitals.
files '*.c' | xargs -0 -I {} clang-tidy-16 --quiet --header-filter='gemmsmith\.h$' \
  --checks=-readability-identifier-naming {} -- -std=c99 -I runtime/include

# These need Arm Compute Library's headers.
set_up_once acl-sources unpack_debian_source arm-compute-library
clang-tidy-16 --quiet worker/acl/*.cpp tests/system/acl_*.cpp -- -std=c++20 -I . -I core/include \
  -isystem "$stacks/acl-sources" -isystem "$stacks/acl-sources/include" -DCL_TARGET_OPENCL_VERSION=300

# The rest are applications, each with a main of its own. Most need a generated header.
[[ -x build/gemmsmith ]] || scripts/build.sh
build/gemmsmith generate --model tests/fixtures/0.2/model.json --out build/lint/selector.hpp --namespace app::gemm
mkdir -p build/lint/default
build/gemmsmith generate --model tests/fixtures/0.2/model.json --out build/lint/default/selector.hpp
clang-tidy-16 --quiet benchmarks/time_select.cpp tests/system/select.cpp -- -std=c++14 -isystem build/lint/default
clang-tidy-16 --quiet tests/manual/header_user.cpp -- -std=c++14 -isystem build/lint
clang-tidy-16 --quiet tests/manual/library_user.cpp tests/system/application/main.cpp examples/app/main.cpp \
  -- -std=c++20 -isystem build/lint -I core/include -I runtime/include
echo "The format is right, and the linters found nothing."
