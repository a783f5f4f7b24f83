#!/usr/bin/env bash
# Builds a project that fetches the last commit, where CMake finds none of the packages that only the tuner needs.
source "$(dirname "$0")/common.sh"
install_missing git

hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,Catch2,SQLite3,SQLiteCpp,PkgConfig}"=ON" --no-warn-unused-cli)
# The tuner's own build names them all at once.
expect 'apt install libcli11-dev libsqlite3-dev libsqlitecpp-dev' "$(cmake -S . -B "$scratch/tuner" "${hidden[@]}" 2>&1 || true)"

"$gemmsmith" run --shapes "$scratch/shapes.csv" --out "$scratch/results" --family native --no-baseline --max-measurements 8 \
  --timeout 100s &>/dev/null
cp -r tests/system/fetch_content "$scratch"
cmake -S "$scratch/fetch_content" -B "$scratch/built" -G Ninja -DCMAKE_UNITY_BUILD=ON "${hidden[@]}" \
  -DURL="file://$PWD" -DCOMMIT="$(git rev-parse HEAD)" >/dev/null
cd "$scratch"
cmake --build built --target in_c in_cpp >/dev/null
expect 'm = 64 ends in 131$' "$(built/in_c results)"
expect 'first 9900, last 389900' "$(built/in_cpp results)"
