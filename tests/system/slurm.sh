#!/usr/bin/env bash
# Tunes four shards on a real Slurm, and then a replayed table of which one shard fails.
[[ -n ${SLURM_CONF:-} && ${1:-} == --inside ]] || exec "$(dirname "$0")/../../scripts/local_slurm.sh" "$0" --inside
source "$(dirname "$0")/common.sh"

out="$scratch/50% of \$HOME"
tune_on_slurm() { scripts/slurm_tuning.sh --program "$gemmsmith" --shards 4 --wait "$@"; }
tune_on_slurm --out "$out" --sbatch --time=10 --fit --max-kernels=2 -- \
  --shapes "$scratch/shapes.csv" --family native --dtype qsymm8 --timeout 100s --max-measurements 3
for shard in 1 2 3 4; do (($(timed_rows "$out/shard-$shard.db") == 3)) || fail "$(cat "$out/shard-$shard.log")"; done
(($(timed_rows "$out/timings.db") == 12)) || fail "the merge lost results"
expect 'on 4 shapes' "$(cat "$out/selector.hpp")"
expect '4 tuned shapes' "$(cat "$out/report.html")"

printf 'm,n,k,x\n1,1,1,1\n2,2,2,2\n3,3,3,3\n4,4,4,inf\n' >"$scratch/table.csv"
log=$(tune_on_slurm --out "$scratch/partly" -- --replay "$scratch/table.csv") && fail "a failed shard went unnoticed"
expect 'Shard 3 did not finish' "$log"
expect 'on 3 shapes' "$(cat "$scratch/partly/selector.hpp")"
