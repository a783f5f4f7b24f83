#!/usr/bin/env bash
# Installed as gemmsmith-slurm. It submits itself, so that every argument reaches the jobs as it was typed.
set -euo pipefail

usage() {
  cat <<'END'
Tunes as a Slurm job array, one shard a task, and then merges, fits, generates and reports in a dependent job.

Usage: gemmsmith-slurm --shards N --out DIR [OPTIONS] -- OPTIONS_OF_TUNE

  --out DIR          a folder that all nodes share; the same command continues what is in it
  --sbatch OPTION    for the shards' sbatch, such as --sbatch --gpus=1; may be repeated, as may the next two
  --last OPTION      for the dependent job's sbatch, which needs no device
  --fit OPTION       for `gemmsmith fit`, such as --fit --max-kernels=4
  --wait             return only when all is done, with the dependent job's status
  --program F        the gemmsmith that the nodes run (default: the one in PATH)

Example:
  gemmsmith-slurm --shards 4 --out results --sbatch --gpus=1 -- --shapes inference --budget 30m
END
}

refuse() {
  echo "gemmsmith-slurm: $1" >&2
  exit 2
}

tune_shard() {
  local shard=$out/shard-$SLURM_ARRAY_TASK_ID
  "$program" tune "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --db "$shard.db"
  touch "$shard.done"
}

# What a failed shard measured is worth having too, so the failure only shows in the status.
finish() {
  local shard status=0
  for ((shard = 1; shard <= shards; ++shard)); do
    [[ -e $out/shard-$shard.done ]] && continue
    echo "Shard $shard did not finish; see $out/shard-$shard.log" >&2
    status=1
  done
  for shard in "$out"/shard-*.db; do "$program" merge "$shard" --db "$out/timings.db" || status=1; done
  touch "$out/.gemmsmith-digests"  # in such a folder, the commands keep a file that someone has edited
  "$program" fit --db "$out/timings.db" --out "$out/model.json" "${for_fit[@]}"
  "$program" generate --model "$out/model.json" --out "$out/selector.hpp"
  "$program" report --db "$out/timings.db" --model "$out/model.json" --out "$out/report.html"
  exit "$status"
}

submit() {
  local logs=${out//%/%%} array last status=0
  mkdir -p "$out"
  rm -f "$out"/shard-*.done
  array=$(sbatch --parsable --job-name=gemmsmith --array="1-$shards" --output="$logs/shard-%a.log" "${for_shards[@]}" \
    "$0" --step tune_shard --program "$program" "${given[@]}")
  echo "Job ${array%;*} tunes $shards shards. The selector, the report and the logs will be in $out"
  last=$(sbatch --parsable --job-name=gemmsmith-fit --dependency="afterany:${array%;*}" --output="$logs/finish.log" \
    "${waiting[@]}" "${for_last[@]}" "$0" --step finish --program "$program" "${given[@]}") || status=$?
  if [[ -z $last ]]; then
    scancel "${array%;*}"
  elif ((${#waiting[@]} > 0)); then
    cat "$out/finish.log"
  fi
  exit "$status"
}

given=("$@") for_shards=() for_last=() for_fit=() waiting=() step=submit shards='' out='' program=gemmsmith
while (($# > 0)) && [[ $1 != -- ]]; do
  case $1 in
    -h | --help) usage && exit ;;
    --wait) waiting=(--wait) && shift && continue ;;
    --shards) shards=${2-} ;;
    --out) out=${2-} ;;
    --sbatch) for_shards+=("${2-}") ;;
    --last) for_last+=("${2-}") ;;
    --fit) for_fit+=("${2-}") ;;
    --program) program=${2-} ;;
    --step) step=${2-} ;;
    *) refuse "unknown option '$1'; those of \`gemmsmith tune\` come after --" ;;
  esac
  (($# > 1)) || refuse "$1 needs a value"
  shift 2
done
[[ $shards =~ ^[1-9][0-9]*$ && -n $out && $# -gt 1 ]] || refuse "give --shards N, --out DIR, and options after --; see --help"
command -v "$program" >/dev/null || refuse "there is no program '$program'; give --program"
program=$(realpath "$(command -v "$program")")
out=$(realpath -m -- "$out")
shift
case $step in
  submit) submit ;;
  tune_shard) tune_shard "$@" ;;
  finish) finish ;;
  *) refuse "unknown step '$step'" ;;
esac
