#!/usr/bin/env bash
# Builds a clone of the last commit, deletes it, and uses first its `cmake --install` and then its .deb.
source "$(dirname "$0")/common.sh"
install_missing dpkg-dev file git
! dpkg-query -W gemmsmith &>/dev/null || fail "this test would replace the gemmsmith that is installed"

git clone --quiet "file://$PWD" "$scratch/clone"
cp -r tests/system/application "$scratch"
cd "$scratch"
clone/scripts/build.sh -DGEMMSMITH_BUILD_TESTS=OFF >/dev/null
cmake --install clone/build --prefix first >/dev/null
cpack --config clone/build/CPackConfig.cmake -B packages >/dev/null
rm -rf clone
mv first 'the prefix'

# use_installed PREFIX
use_installed() {
  rm -rf results built
  "$1/bin/gemmsmith" run --shapes shapes.csv --out results --family native --max-measurements 8 --timeout 100s >/dev/null
  expect '4 tuned shapes' "$(cat results/report.html)"
  cmake -S application -B built -G Ninja -DCMAKE_PREFIX_PATH="$1" -DMODEL="$PWD/results/model.json" >/dev/null
  cmake --build built >/dev/null
  expect '^0 wrong, tuned$' "$(built/application)"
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
