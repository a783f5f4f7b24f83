#!/usr/bin/env bash
# Fuzzes our parsers. Usage: scripts/fuzz.sh [SECONDS [TARGET...]], by default 300 for each of them.
# With 0, it only runs the inputs that it has, which always gives the same result.
# Inputs collect in build/fuzz/corpus, and an input that fails is saved beside that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(expression manifest shapes table model messages architecture)

# Tracing the coverage makes code several times slower, so the tests' build has none.
build=build/fuzz coverage=-fsanitize=fuzzer-no-link
((seconds > 0)) || build=build/sanitized coverage=''
scripts/build_sanitized.sh "$build" address,undefined gemmsmith-fuzz "$coverage"
corpus=build/fuzz/corpus
mkdir -p "$corpus"/{expression,manifest,shapes,table,model,messages,architecture}
cp -r tests/fuzz/seeds/* "$corpus"
cp workloads/builtin/*.csv "$corpus/shapes"
for manifest in kernels/families/*/manifest.json; do
  cp "$manifest" "$corpus/manifest/$(basename "$(dirname "$manifest")")"
done

fuzz() {
  local log=build/fuzz/$1.log limit=-max_total_time=$seconds
  ((seconds > 0)) || limit=-runs=0
  if "$build/gemmsmith-fuzz" "--$1" "$corpus/$1" "$limit" -max_len=8192 -timeout=20 -print_funcs=0 \
    -artifact_prefix="build/fuzz/$1-" >"$log" 2>&1; then
    echo "$1: $(tail -n 1 "$log")"
  else
    tail -n 60 "$log"
    return 1
  fi
}
export -f fuzz
export build corpus seconds
# shellcheck disable=SC2016  # for the inner shell
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
