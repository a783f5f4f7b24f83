#!/usr/bin/env bash
# Fails if Mesa's compiler for a mobile GPU takes a tile out of the registers, or if a kernel moves over twice as much
# data as Arm's own.
source "$(dirname "$0")/common.sh"

# in_registers LEAST_ROWS GPU [OPTION...]
in_registers() {
  scripts/kernel_stats.sh "${@:2}" >"$scratch/stats.csv"
  (($(wc -l <"$scratch/stats.csv") > $1)) || fail "$2: fewer than $1 kernels were built"
  local in_memory
  in_memory=$(awk -F, 'NR > 1 && $4 + $5 > 0' "$scratch/stats.csv")
  [[ -z $in_memory ]] || fail "$2 keeps these in private memory:"$'\n'"$in_memory"
}

images=(--kernel 'reshaped_only_rhs m0=4 n0=4 k0=4 h0=4 transpose_rhs=1 export_to_image=1'
  --kernel 'reshaped m0=4 n0=4 k0=4 v0=4 h0=4 export_to_image=1')
for gpu in mali-g610 adreno-740; do
  in_registers 33 "$gpu"
  in_registers 4 "$gpu" "${images[@]}"
  in_registers 19 "$gpu" --dtype u8s8_per_channel,f16_q4_0,f32_q8_0 --epilogue gelu
  in_registers 12 "$gpu" --dtype f16_q5_0,f32_q4_k,f16_q6_k --epilogue silu
  in_registers 1 "$gpu" --dtype bf16 --epilogue silu --kernel 'native m0=4 n0=4 k0=4'
  # Users' families, which between them have all of the includes.
  in_registers 3 "$gpu" --family-dir examples/sliced --family sliced --dtype f32,f16,bf16
  in_registers 1 "$gpu" --family-dir examples/sliced --kernel 'sliced m0=2' --dtype qasymm8
  in_registers 2 "$gpu" --family-dir tests/fixtures/0.2/families/packed --kernel 'packed m0=4' --dtype f32,qasymm8
done

kernels=()
for family in native 'reshaped_only_rhs h0=4 transpose_rhs=1' 'reshaped v0=4 h0=4 transpose_rhs=1'; do
  kernels+=(--kernel "$family m0=4 n0=4 k0=4" --kernel "$family m0=2 n0=4 k0=8")
done
in_registers 12 mali-g610 --dtype f32 --beside-arm "${kernels[@]}"
# Each of Arm's rows follows ours.
heavy=$(awk -F, '/^acl_/ && ours > 2 * $7 { print $3 } { ours = $7 }' "$scratch/stats.csv")
[[ -z $heavy ]] || fail "these have over twice the loads and stores of Arm's kernel:"$'\n'"$heavy"
