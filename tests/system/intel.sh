#!/usr/bin/env bash
# Runs the kernels on a driver that has what PoCL lacks: half arithmetic, and the Khronos dot product, which it
# hides from OpenCL C 1.2.
source "$(dirname "$0")/common.sh"

checked=$(scripts/with_driver.sh intel "$gemmsmith" check --dtype f16_acc16)
for family in native reshaped_only_rhs reshaped tiled gemv; do
  expect "$family +f16_acc16 +ok" "$checked"
done

expect 'All tests passed \([1-9]' "$(scripts/with_driver.sh intel build/gemmsmith-tests '*match the reference in f16_acc16')"

# This family builds only where the kernels have a dot product.
mkdir "$scratch/native"
cp kernels/families/native/manifest.json "$scratch/native"
printf '#ifndef DOT_4\n#error no dot product\n#endif\n' | cat - kernels/families/native/native.cl >"$scratch/native/native.cl"
scripts/with_driver.sh intel "$gemmsmith" check --family-dir "$scratch" --family native --dtype qasymm8 >/dev/null
