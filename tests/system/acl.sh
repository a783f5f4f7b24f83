#!/usr/bin/env bash
# Holds what gemmsmith writes for Arm Compute Library against the library itself. Intel's runtime has the images and
# the half arithmetic for that.
source "$(dirname "$0")/common.sh"

if [[ -z ${ACL_SOURCES:-} ]]; then
  expect 'with_driver.sh acl' "$("$gemmsmith" tune --family acl_native --shapes edge --db "$scratch/none.db" 2>&1)"
  scripts/with_driver.sh acl scripts/with_driver.sh intel "$0"
  exit
fi

checked=$("$gemmsmith" check --family acl_native,acl_reshaped_only_rhs,acl_reshaped,acl_matmul --dtype f16_acc16)
(($(grep -c 'f16_acc16 *ok' <<<"$checked") == 4)) || fail "$checked"
expect 'status +ok' "$("$gemmsmith" time --kernel 'acl_reshaped_only_rhs m0=2 n0=4 k0=4 h0=0 transpose_rhs=1' --dtype qasymm8 \
  --shape 7x21x19x2 --trans-a --trans-b --variable-rhs)"

# What the library would clamp is no measurement, even where a manifest lacks the rule.
mkdir "$scratch/acl_native"
grep -v '"m0 == 1 || m >= m0"' kernels/families/acl_native/manifest.json | sed 's/"m0 >= 1 && m0 <= 8",/"m0 >= 1"/' \
  >"$scratch/acl_native/manifest.json"
expect 'built acl_native m0=3 n0=4 k0=4 in its place' \
  "$("$gemmsmith" time --kernel 'acl_native m0=4 n0=4 k0=4' --shape 3x8x8 --family-dir "$scratch" 2>&1)"

tuned=$(GEMMSMITH_ACL_TARGET=g76 "$gemmsmith" run --shapes "$scratch/shapes.csv" --out "$scratch/tuned" --for mlgo --exhaustive \
  --family acl_reshaped_only_rhs --set m0=1 --set n0=4 --set k0=4 --set h0=1 --set interleave_rhs=0 --set transpose_rhs=1)
expect 'stock Arm Compute Library 24.11 as a g76' "$tuned"

"$gemmsmith" generate --model "$scratch/tuned" --format mlgo --out "$scratch/own.mlgo"
expect 'has no trees for g710' "$(GEMMSMITH_ACL_MLGO=$scratch/own.mlgo "$gemmsmith" time --kernel acl_stock --shape 8x8x8 2>&1)"

tests/system/acl_test.py "$gemmsmith" "$scratch"
