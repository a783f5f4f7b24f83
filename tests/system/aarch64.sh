#!/usr/bin/env bash
# Cross-builds the worker and the runtime library, and has the worker answer under qemu. It has no OpenCL driver there.
# Then a header with cost formulas has to agree with `query` on a million shapes, there and under -ffast-math.
source "$(dirname "$0")/common.sh"
if ! dpkg --print-foreign-architectures | grep -qx arm64; then dpkg --add-architecture arm64; fi
install_missing g++-aarch64-linux-gnu ocl-icd-opencl-dev:arm64 qemu-user

cmake --preset aarch64 --log-level=WARNING -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
cmake --build --preset aarch64 --parallel "$(nproc)" --target gemmsmith-worker gemmsmith-example

export OCL_ICD_VENDORS=$scratch/none
worker="qemu-aarch64 build/aarch64/gemmsmith-worker"
expect '"protocol":2,"backends":\["acl","acl_matmul","cublas","onednn","openblas"\],.*"devices":\[\]' "$(echo '{"op": "devices"}' | $worker)"
expect 'no OpenCL device was found' "$("$gemmsmith" devices --worker-command "$worker" 2>&1)"
expect 'usage: example' "$(qemu-aarch64 build/aarch64/gemmsmith-example too many 2>&1)"

model=heuristics/selector/included/gpu-narrow.model.json
"$gemmsmith" generate --model $model --out "$scratch/selector.hpp"
expect 'return fastest' "$(cat "$scratch/selector.hpp")"
aarch64-linux-gnu-g++ -O3 -ffast-math -static -I "$scratch" tests/system/select.cpp -o "$scratch/on-arm"
g++ -O3 -ffast-math -march=native -I "$scratch" tests/system/select.cpp -o "$scratch/on-host"
for seed in {1..10}; do
  awk -v seed="$seed" -v OFS=, 'function size(bits) { return sprintf("%d", 2 ^ (rand() * (rand() < 0.1 ? 31 : bits))) }
    BEGIN { srand(seed); while (i++ < 1e5) print size(14), size(14), size(14), size(rand() < 0.2 ? 6 : 0), rand() < 0.2, rand() < 0.2, rand() < 0.6 }' >"$scratch/rows"
  cat <(echo m,n,k,b,trans_a,trans_b,rhs_constant) "$scratch/rows" >"$scratch/drawn.csv"
  "$gemmsmith" query --model $model --dtype f16 --shapes "$scratch/drawn.csv" | sed -n 's/.* device  *//p' >"$scratch/expected"
  expect '^100000$' "$(wc -l <"$scratch/expected")"
  "$scratch/on-host" <"$scratch/rows" | cmp - "$scratch/expected"
  qemu-aarch64 "$scratch/on-arm" <"$scratch/rows" | cmp - "$scratch/expected"
done
