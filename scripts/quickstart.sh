#!/usr/bin/env bash
# Builds gemmsmith, tunes the `edge` workload for two minutes, and writes results/selector.hpp and a report.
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
cat <<'END'

Next, open results/report.html, ask for a shape, or time the selector beside CLBlast:
  build/gemmsmith query --model results/model.json --shape 128x768x768 --explain
  build/gemmsmith bench --model results/model.json --shapes edge
END
