#!/usr/bin/env bash
# Builds gemmsmith, tunes the `edge` workload for two minutes, writes results/selector.hpp and a report, and times the
# selector beside CLBlast.
# BUDGET=10m gives it longer. Arguments go to `gemmsmith run`, as in: scripts/quickstart.sh --device 1
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

scripts/build.sh -DGEMMSMITH_BUILD_TESTS=OFF
if ! build/gemmsmith devices 2>/dev/null; then
  echo "There is no OpenCL device, so the CPU becomes one through PoCL." >&2
  install_missing pocl-opencl-icd
  build/gemmsmith devices
fi

build/gemmsmith run --shapes edge --out results --budget "${BUDGET:-2m}" "$@"

# The tuning's own baseline may have too few shapes to give a gain.
shared=()
while (($# > 0)); do
  case $1 in
    --device | --dtype | --worker-command) shared+=("$1" "$2") ;;
    --device=* | --dtype=* | --worker-command=*) shared+=("$1") ;;
  esac
  shift
done
build/gemmsmith bench --model results/model.json --shapes edge "${shared[@]}" | tail -n 1
cat <<'END'

Next, open results/report.html, ask for a shape, or see each shape's time beside CLBlast's:
  build/gemmsmith query --model results/model.json --shape 128x768x768 --explain
  build/gemmsmith bench --model results/model.json --shapes edge
END
