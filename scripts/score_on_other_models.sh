#!/usr/bin/env bash
# How fast is a selector on shapes of models that it was not tuned for, beside tuning those shapes directly?
# Usage: scripts/score_on_other_models.sh WORKLOAD BUDGET DIRECT_BUDGET FOLDER
set -euo pipefail
(($# == 4)) || { sed -n '3s/# //p' "$0" >&2; exit 2; }
workload=$1 budget=$2 direct_budget=$3 out=$4
gemmsmith=${GEMMSMITH:-$(dirname "$0")/../build/gemmsmith}
others=$(dirname "$0")/other_models.csv

"$gemmsmith" run --shapes "$workload" --budget "$budget" --out "$out/workload"
"$gemmsmith" run --shapes "$others" --budget "$direct_budget" --nearby-shapes 0 --out "$out/direct"

score() {
  echo "== $1"
  "$gemmsmith" bench --model "$2" --shapes "$others" --against best-measured --db "$out/direct/timings.db"
}
score "tuned on $workload" "$out/workload/model.json"
"$gemmsmith" fit --db "$out/workload/timings.db" --max-kernels 16 --out "$out/workload/model16.json" >/dev/null
score "tuned on $workload, with up to 16 configurations" "$out/workload/model16.json"
score "tuned directly" "$out/direct/model.json"
