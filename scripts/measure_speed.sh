#!/usr/bin/env bash
# Tunes and benchmarks as docs/performance.md says, and prints the figures. Give it a quiet machine.
# Usage: scripts/measure_speed.sh FOLDER STEP...
#   GPU: gpu-f32, gpu-others (after gpu-f32), gpu-narrow, gpu-cube, gpu-repeats
#   CPU: cpu-f32, cpu-others (after cpu-f32)
# DEVICE picks the device, and METHOD may hold --clock and --cache.
# Files of CLBlast's own tuners in FOLDER, clblast_xgemm*.json, take part in clblast-tuned.
set -euo pipefail
shopt -s nullglob
(($# >= 2)) || { sed -n '3,7s/# //p' "$0" >&2; exit 2; }
scripts=$(dirname "$0")
out=$1
shift
mkdir -p "$out"

program=${GEMMSMITH:-$scripts/../build/gemmsmith}
gemmsmith() { "$program" "$@"; }
read -ra method <<<"${METHOD:-}"
on_device() { gemmsmith "$@" "${method[@]}" ${DEVICE:+--device "$DEVICE"}; }

# tune NAME SHAPES DTYPES BUDGET [OPTION...]
tune() {
  on_device tune --db "$out/$1.db" --shapes "$2" --dtype "$3" --budget "$4" "${@:5}" --json >"$out/$1.tune.json"
  gemmsmith fit --db "$out/$1.db" --max-kernels 12 --out "$out/$1.model.json" >"$out/$1.fit.txt" \
    --origin "measure_speed.sh $1 on $(date -u +%F): gemmsmith tune --shapes ${2##*/} --dtype $3 --budget $4"
}

# bench NAME MODEL SHAPES DTYPES PEERS [OPTION...]
bench() {
  on_device bench --model "$out/$2.model.json" --shapes "$3" --dtype "$4" --against "$5" "${@:6}" --json \
    >"$out/$1.bench.json"
}

# f32 NAME WORKLOAD BUDGET VENDOR
f32() {
  local file sweep=(--clblast-db "$out/$1.clblast.db")
  for file in "$out"/clblast_xgemm*.json; do sweep+=(--clblast-winners "$file"); done
  tune "$1" "$2" f32 "$3"
  bench "$1" "$1" "$2" f32 "clblast,clblast-tuned,$4" "${sweep[@]}"
  bench "$1-variable-rhs" "$1" "$2" f32 "$4" --variable-rhs
}

# others NAME TUNED BUDGET VENDOR: a selector with the default limits on other models' shapes, beside tuning those directly.
others() {
  local shapes=$scripts/other_models.csv
  tune "$1" "$shapes" f32 "$3" --nearby-shapes 0
  gemmsmith fit --db "$out/$2.db" --out "$out/$2-default.model.json" >"$out/$2-default.fit.txt"
  bench "$1" "$2-default" "$shapes" f32 "best-measured,$4" --db "$out/$1.db"
}

for step in "$@"; do
  case $step in
    gpu-f32) f32 gpu-f32 inference 3m cublas ;;
    cpu-f32) f32 cpu-f32 edge 5m openblas ;;
    gpu-others) others gpu-others gpu-f32 2m cublas ;;
    cpu-others) others cpu-others cpu-f32 3m openblas ;;
    gpu-narrow)
      tune gpu-narrow inference f16,qasymm8_signed 4m
      bench gpu-narrow gpu-narrow inference f16,qasymm8_signed cublas
      bench gpu-narrow-variable-rhs gpu-narrow inference f16 cublas --variable-rhs
      ;;
    gpu-cube)
      echo 4096,4096,4096 >"$out/cube.csv"
      tune gpu-cube "$out/cube.csv" f32,f16 1m
      bench gpu-cube gpu-cube "$out/cube.csv" f32,f16 cublas
      bench gpu-cube-variable-rhs gpu-cube "$out/cube.csv" f32,f16 cublas --variable-rhs
      ;;
    gpu-repeats)
      for dtype in f32 f16; do
        for name in "gpu-repeats-$dtype-"{1,2}; do
          XDG_CACHE_HOME=$(realpath "$out")/$name.cache CUDA_CACHE_PATH=$out/$name.cache/cuda tune "$name" edge "$dtype" 60s
        done
        "$scripts/score_repeats.py" --program "$program" "$out/gpu-repeats-$dtype-"{1,2}.db
      done
      ;;
    *) echo "unknown step: $step" >&2; exit 2 ;;
  esac
done
"$scripts/summarise_speed.py" "$out"
