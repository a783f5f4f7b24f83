#!/usr/bin/env bash
# Tunes and benchmarks as docs/performance.md says, and prints the figures. Give it a quiet machine.
# Usage: benchmarks/measure_speed.sh FOLDER STEP...
#   Tune the included selector of that name: gpu-f32, gpu-narrow, gpu-blocks, cpu-f32, cpu-narrow, cpu-blocks, cpu-avx2
#   Time the included selectors: gpu-models, cpu-models, gpu-breadth, cpu-breadth, gpu-weights, cpu-weights, gpu-layers,
#     gpu-check, cpu-check, cpu-clblast
#   Others: gpu-repeats; on the first device, minilm and calls (which need the Python package), and preload
#   Under `with_driver.sh acl`: acl-mlgo, acl-kernels, acl-matmul
# DEVICE picks the device, BUDGET replaces a tuning's, MODEL replaces the included selectors, and METHOD may hold --clock and --cache.
# Files of CLBlast's own tuners in FOLDER, clblast_xgemm*.json, take part in clblast-tuned.
set -euo pipefail
shopt -s nullglob
(($# >= 2)) || { sed -n '3,10s/# //p' "$0" >&2; exit 2; }
benchmarks=$(dirname "$0")
out=$1
shift
mkdir -p "$out"

program=${GEMMSMITH:-$benchmarks/../build/gemmsmith}
gemmsmith() { "$program" "$@"; }
read -ra method <<<"${METHOD:-}"
on_device() { gemmsmith "$@" "${method[@]}" ${DEVICE:+--device "$DEVICE"}; }

# tune NAME SHAPES DTYPES BUDGET [OPTION...]
tune() { tune_with "$1" "$3" "$4" --shapes "$2" "${@:5}"; }

# cover NAME DTYPES BUDGET [OPTION...]: the same for the domain `any`.
cover() { tune_with "$1" "$2" "${BUDGET:-$3}" --domain any --no-baseline "${@:4}"; }

tune_with() {
  local options=("${@:4}") limit=()
  [[ $* != *'--packings 1'* ]] || limit=(--packings 1)
  on_device tune --db "$out/$1.db" --dtype "$2" --budget "$3" "${options[@]}" --json >"$out/$1.${2//,/-}.tune.json"
  echo "gemmsmith tune ${options[*]##*/} --dtype $2 --budget $3" >>"$out/$1.commands"
  gemmsmith fit --db "$out/$1.db" --out "$out/$1.model.json" "${limit[@]}" >"$out/$1.fit.txt" \
    --origin "measure_speed.sh $1 on $(date -u +%F): $(paste -sd ';' "$out/$1.commands")"
}

# bench NAME MODEL SHAPES DTYPES PEERS [OPTION...], where the model may be `included`.
bench() {
  local model=$out/$2.model.json
  [[ $2 != included ]] || model=${MODEL:-}
  on_device bench ${model:+--model "$model"} --shapes "$3" --dtype "$4" --against "$5" "${@:6}" --json >"$out/$1.bench.json"
}

bytes=qasymm8,qasymm8_signed,qsymm8,qsymm8_per_channel,u8s8_per_channel
unpacked=tma,mma_direct,gemv,native
f16_blocks=f16_q4_0,f16_q5_0,f16_q8_0,f16_q4_k,f16_q6_k
f32_blocks=${f16_blocks//f16/f32}

# `any` has few weights as large as those of language models.
gpu_blocks() {
  local options=(--family 'mma_blocks,wgmma_blocks,tma_blocks' --packings 1 --no-baseline)
  tune_with gpu-blocks "$f16_blocks" "${BUDGET:-250s}" --domain 'm=1..1024 n=2048..16384:64 k=2048..16384:256' "${options[@]}"
  tune_with gpu-blocks "$f16_blocks" "${BUDGET:-190s}" --domain any "${options[@]}"
  cover gpu-blocks "$f32_blocks" 75s --packings 1
}

# The 8-bit types are left out, since their kernel would still find this processor's VNNI.
cpu_avx2() {
  cover cpu-avx2 f32 3m --packings 1
  cover cpu-avx2 f32,f16,bf16 2m --family cache_blocked --packings 1
  cover cpu-avx2 "$f16_blocks,$f32_blocks" 5m --family cache_blocked,block_quantized --packings 1
}

# models NAME WORKLOAD DTYPES PEERS
models() {
  bench "$1" included "$2" "$3" "$4"
  bench "$1-variable-rhs" included "$2" "$3" "$4" --variable-rhs
}

cpu_clblast() {
  local file sweep=(--clblast-db "$out/clblast.db")
  for file in "$out"/clblast_xgemm*.json; do sweep+=(--clblast-winners "$file"); done
  bench cpu-clblast included edge f32 clblast,clblast-tuned "${sweep[@]}"
}

# What an epilogue costs with the selector for the bare product.
layers() {
  bench gpu-layers included encoder f16 none
  bench gpu-layers-gelu included encoder f16 none --bias --activation gelu --residual
}

# weights NAME DTYPES ROWS...: six weights of 14 to 71 million elements, by each of the ROWS.
weights() {
  local rows
  for rows in "${@:3}"; do
    printf "$rows,%s\n" 3584,3840 5120,3072 6912,4096 8960,5120 3072,12288 13824,5120 >"$out/weights.csv"
    bench "$1-$rows-rows" included "$out/weights.csv" "$2" "$([[ $2 == f16,* ]] && echo cublas || echo none)"
  done
}

# benchmark NAME: the path of a program that the usual build leaves out.
benchmark() {
  [[ -x ${program%/*}/$1 ]] || cmake --build "${program%/*}" --target "$1" >&2
  echo "${program%/*}/$1"
}

# breadth PEER COMPUTE_UNITS COUNT: on the first COUNT drawn shapes that have a constant B.
breadth() {
  "$(benchmark gemmsmith-draw-shapes)" $((3 * $3)) 7 "$2" | awk -F, "NR == 1 || (\$5 == 1 && ++kept <= $3)" >"$out/breadth.csv"
  "$benchmarks/measure_breadth.py" "$out" "$out/breadth.csv" "$1" --program "$program" ${DEVICE:+--device "$DEVICE"}
}

# The host's time for a call through each interface.
calls() {
  local dtype
  for dtype in f32 f16 qasymm8_signed f32_q4_0; do
    echo "$dtype"
    "$(benchmark gemmsmith-time-calls)" "$dtype" 384 384 256
    [[ $dtype != f?? ]] || "$benchmarks/time_calls.py" "$dtype" 384 384 256
  done
}

# What one packing costs over MiniLM's lengths, and the example's start.
minilm() {
  local shapes=$benchmarks/../examples/minilm/shapes.csv cache
  tune minilm "$shapes" f32 "${BUDGET:-2m}" --no-baseline
  on_device tune --db "$out/minilm-free.db" --shapes "$shapes" --budget "${BUDGET:-2m}" --no-baseline --packings 99 >/dev/null
  gemmsmith fit --db "$out/minilm-free.db" --packings 99 --out "$out/minilm-free.model.json" >/dev/null
  grep -v 'attention [sv]' "$shapes" >"$out/minilm-weights.csv"
  bench minilm minilm "$out/minilm-weights.csv" f32 "model:$out/minilm-free.model.json"
  gemmsmith precompile --model "$out/minilm.model.json" --shapes "$shapes" --out "$out/minilm.bin"
  # The first start finds the driver's own caches empty.
  cache=$(mktemp -d "$(realpath "$out")/cache-XXXX")
  for _ in 1 2 3; do
    XDG_CACHE_HOME=$cache CUDA_CACHE_PATH=$cache "$benchmarks/time_startup.py" "$out/minilm.model.json" "$out/minilm.bin"
  done
}

# check_cost INCLUDED WORKLOAD DTYPE: an included selector as it is, and as if it had been tuned with another driver.
check_cost() {
  local model=$benchmarks/../heuristics/selector/included/$1.model.json timer name
  timer=$(benchmark gemmsmith-time-check)
  cp "$model" "$out/tuned.json"
  sed 's/"driver": "/&another /' "$model" >"$out/untried.json"
  for name in tuned untried; do
    gemmsmith shapes "$2" | awk -F, 'NR > 1 { print $1, $2, $3, $4 }' |
      "$timer" "$out/$name.json" "$3" "$out/check-cache" | tee "$out/check-$3-$name.csv"
  done
}

# A program that knows only CLBlast: as it is, preloaded while it is recorded, and preloaded after a tuning of that record.
preload() {
  local timer library=${PRELOAD:-$benchmarks/../build/lib/libgemmsmith_clblast.so}
  timer=$(benchmark gemmsmith-time-clblast)
  gemmsmith shapes edge >"$out/edge.csv"
  rm -f "$out/recorded.csv"
  LD_PRELOAD=$library GEMMSMITH_RECORD=$out/recorded.csv "$timer" <"$out/edge.csv" >"$out/untuned.preload.csv"
  # The program repeats its small shapes most, and the figure counts all alike.
  cut -d, -f 1-8 "$out/recorded.csv" >"$out/preload.csv"
  tune preload "$out/preload.csv" f32 "${BUDGET:-3m}" --no-baseline
  "$timer" <"$out/edge.csv" >"$out/stock.csv"
  LD_PRELOAD=$library GEMMSMITH_MODEL=$out/preload.model.json GEMMSMITH_VERBOSE=1 "$timer" <"$out/edge.csv" \
    >"$out/tuned.preload.csv"
}

# Arm Compute Library with a tuned .mlgo file, beside its defaults for a Mali-G710.
acl_mlgo() {
  local shapes
  on_device tune --db "$out/acl.db" --shapes inference --family acl_reshaped_only_rhs,acl_reshaped --budget "${BUDGET:-5m}" \
    --json >"$out/acl.tune.json"
  gemmsmith fit --db "$out/acl.db" --for mlgo --out "$out/acl.model.json" >"$out/acl.fit.txt"
  gemmsmith generate --model "$out/acl.model.json" --format mlgo --mlgo-target g710 --out "$out/acl.mlgo"
  for shapes in inference "$benchmarks/other_models.csv"; do
    GEMMSMITH_ACL_TARGET=g710 on_device bench --model "$out/acl.mlgo" --shapes "$shapes" --against acl --json \
      >"$out/acl-$(basename "$shapes" .csv).bench.json"
  done
}

# attention 'LENGTH HEAD_SIZE HEADS'...: its two products for each, as Arm NN gives them to CLMatMul.
attention() {
  echo m,n,k,b,trans_b,rhs_constant
  printf '%s\n' "$@" | awk -v OFS=, '{ print $1, $1, $2, $3, 1, 0; print $1, $2, $1, $3, 0, 0 }'
}

# CLMatMul with tuned block sizes, beside its table for a Mali-G710.
acl_matmul() {
  local shapes
  attention '32 64 12' '77 64 8' '128 32 12' '197 64 12' '256 128 16' '512 64 16' '49 32 96' '1024 80 8' >"$out/attention.csv"
  attention '50 64 12' '100 96 8' '160 64 6' '257 64 16' '384 32 12' '750 64 8' >"$out/other-attention.csv"
  tune acl-matmul "$out/attention.csv" f32 "${BUDGET:-2m}" --family acl_matmul --nearby-shapes 0
  for shapes in attention other-attention; do
    GEMMSMITH_ACL_TARGET=g710 bench "acl-matmul-$shapes" acl-matmul "$out/$shapes.csv" f32 acl_matmul
  done
}

# Our three kernel types and the library's, on the same grid of block sizes.
acl_kernels() {
  local values grid=()
  for values in m0=2,4,8 n0=4 k0=4,8 v0=2 h0=8 interleave_lhs=1 interleave_rhs=1 export_to_image=0 unroll=1 static_k=0 \
    wg_x=16 wg_y=4; do grid+=(--set "$values"); done
  printf '%s\n' 16,1024,1024 128,768,768 196,256,2304 784,192,32 >"$out/acl-kernels.csv"
  on_device tune --db "$out/acl-kernels.db" --shapes "$out/acl-kernels.csv" --exhaustive "${grid[@]}" --no-baseline \
    --family native,reshaped_only_rhs,reshaped,acl_native,acl_reshaped_only_rhs,acl_reshaped --max-measurements 300 \
    --budget "${BUDGET:-10m}"
  gemmsmith query --db "$out/acl-kernels.db" --shapes "$out/acl-kernels.csv" --top 99 --json >"$out/acl-kernels.query.json"
}

for step in "$@"; do
  case $step in
    gpu-f32) cover gpu-f32 f32 320s --packings 1 ;;
    gpu-narrow)
      cover gpu-narrow f16 400s --family "$unpacked" --packings 1
      cover gpu-narrow bf16 135s --family "$unpacked" --packings 1
      cover gpu-narrow "$bytes" 200s --family tma,gemv,tiled --packings 1
      ;;
    gpu-blocks) gpu_blocks ;;
    cpu-f32) cover cpu-f32 f32 5m --family cache_blocked --packings 1 ;;
    cpu-narrow) cover cpu-narrow "f16,bf16,$bytes" 7m --family cache_blocked --packings 1 ;;
    cpu-blocks) cover cpu-blocks "$f16_blocks,$f32_blocks" 9m --family cache_blocked,block_quantized --packings 1 ;;
    cpu-avx2) POCL_KERNELLIB_NAME=avx2 POCL_LLVM_CPU_NAME=haswell cpu_avx2 ;;
    gpu-models) models gpu-models inference f32,f16,bf16 cublas ;;
    cpu-models) models cpu-models edge f32 onednn,openblas ;;
    gpu-breadth) breadth cublas 132 20 ;;
    cpu-breadth) breadth onednn 2 30 ;;
    gpu-weights)
      weights gpu-weights "f16,$f16_blocks" 1
      weights gpu-weights f16,f16_q4_0 128 512 16
      "$benchmarks/time_pytorch_int4.py" "$out/weights.csv" >"$out/gpu-weights-16-rows.pytorch.json"
      ;;
    cpu-weights) weights cpu-weights "$f32_blocks" 1 ;;
    calls) calls ;;
    gpu-layers) layers ;;
    gpu-check)
      check_cost gpu-f32 inference f32
      check_cost gpu-narrow inference f16
      check_cost gpu-narrow inference qasymm8_signed
      check_cost gpu-blocks llm-decode f16_q4_0
      ;;
    cpu-check) check_cost cpu-f32 edge f32 ;;
    minilm) minilm ;;
    preload) preload ;;
    acl-mlgo) acl_mlgo ;;
    acl-matmul) acl_matmul ;;
    acl-kernels) acl_kernels ;;
    cpu-clblast) cpu_clblast ;;
    gpu-repeats)
      for name in gpu-repeats-{1,2}; do
        XDG_CACHE_HOME=$(realpath "$out")/$name.cache CUDA_CACHE_PATH=$out/$name.cache/cuda tune "$name" edge f16 40s
      done
      "$benchmarks/score_repeats.py" --program "$program" "$out"/gpu-repeats-{1,2}.db
      ;;
    *) echo "unknown step: $step" >&2; exit 2 ;;
  esac
done
"$benchmarks/summarise_speed.py" "$out"
