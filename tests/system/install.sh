#!/usr/bin/env bash
# Uses the build's `cmake --install`, moved to another folder, and then its .deb.
source "$(dirname "$0")/common.sh"
install_missing dpkg-dev file
! dpkg-query -W gemmsmith &>/dev/null || fail "this test would replace the gemmsmith that is installed"

cmake --install build --prefix "$scratch/first" >/dev/null
cpack --config build/CPackConfig.cmake -B "$scratch/packages" >/dev/null
! grep -rlF "$PWD/" "$scratch/first" || fail "these installed files refer to the checkout"
cp -r tests/system/application "$scratch"
cd "$scratch"
mv first 'the prefix'

# use_installed PREFIX
use_installed() {
  rm -rf results built
  "$1/bin/gemmsmith" run --shapes shapes.csv --out results --family native --no-baseline --max-measurements 8 --timeout 100s >/dev/null
  expect '4 tuned shapes' "$(cat results/report.html)"
  cmake -S application -B built -G Ninja -DCMAKE_PREFIX_PATH="$1" -DMODEL="$PWD/results/model.json" >/dev/null
  cmake --build built >/dev/null
  expect '^0 wrong, tuned$' "$(built/application)"
  local flags
  eval "flags=($(PKG_CONFIG_PATH=$(dirname "$(find "$1"/lib -name gemmsmith.pc)") pkg-config --cflags --libs gemmsmith))"
  cc -std=c99 -pedantic -Wall -Wextra -Werror "$1/share/doc/gemmsmith/examples/c/main.c" "${flags[@]}" -o in_c
  expect 'm = 64 ends in 131$' "$(LD_LIBRARY_PATH=$1/lib ./in_c results)"
  touch results/model.json
  expect 'selector.hpp' "$(cmake --build built)"
  expect 'Example' "$("$1/bin/gemmsmith-slurm" --help)"
  expect 'Example' "$(PATH=/usr/bin "$1/bin/gemmsmith-onnx-shapes" --help)"
  expect 'complete' "$(cat "$1/share/bash-completion/completions/gemmsmith")"
}

use_installed "$PWD/the prefix"
rm -r 'the prefix'
clean_up() { dpkg --purge gemmsmith >/dev/null; }
dpkg --install packages/gemmsmith_*.deb >/dev/null
use_installed /usr
