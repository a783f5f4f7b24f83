#!/usr/bin/env bash
# Runs CLBlast's own tests with libgemmsmith_clblast.so preloaded, and then records, tunes and reruns a program.
source "$(dirname "$0")/common.sh"
install_missing clblast-tests
preloaded() { env LD_PRELOAD="$PWD/build/lib/libgemmsmith_clblast.so" GEMMSMITH_VERBOSE=1 "$@" 2>&1; }

# With cl_khr_fp64 hidden they skip the doubles, which CLBlast would take minutes to compile.
hidden=(LD_PRELOAD="$PWD/build/lib/libgemmsmith_clblast.so $PWD/build/libgemmsmith-mock-driver.so" MOCK_TEXT_1030=none)
routines=(xgemm xgemmbatched xgemmstridedbatched)
for routine in "${routines[@]}"; do
  { preloaded env "${hidden[@]}" "clblast_test_$routine" -q && echo 'It passed.'; } >"$scratch/$routine.txt" &
done
wait
for routine in "${routines[@]}"; do
  expect '^It passed.$' "$(cat "$scratch/$routine.txt")"
  expect 'our kernels ran [1-9][0-9]{2,} calls' "$(cat "$scratch/$routine.txt")"
done

cc -std=c99 -Wall -Wextra -Werror tests/system/clblast_user.c -lclblast -lOpenCL -o "$scratch/user"
expect 'our kernels ran 8 calls, and CLBlast got 4$' "$(GEMMSMITH_RECORD=$scratch/calls.csv preloaded "$scratch/user" || true)"
expect '^3,2,4,1,2,f32,1,0,0,$' "$("$gemmsmith" shapes "$scratch/calls.csv")"
"$gemmsmith" run --shapes "$scratch/calls.csv" --out "$scratch/results" --family native --no-baseline --max-measurements 8 \
  --timeout 100s &>/dev/null
expect 'our kernels ran 8 calls' "$(GEMMSMITH_MODEL=$scratch/results preloaded "$scratch/user" || true)"
# Debian's build of those tests has no reference for error codes, and skips the calls that have one.
"$scratch/user" statuses >"$scratch/theirs.txt" 2>/dev/null
# shellcheck disable=SC2016  # for the inner shell
preloaded sh -c '"$0" statuses >"$1"' "$scratch/user" "$scratch/ours.txt" >"$scratch/count.txt"
expect 'our kernels ran [1-9][0-9]+ calls, and CLBlast got [1-9][0-9]{2,}$' "$(cat "$scratch/count.txt")"
cmp "$scratch/theirs.txt" "$scratch/ours.txt"
# In place of preloading, a program can link it before CLBlast.
cc tests/system/clblast_user.c -Lbuild/lib -lgemmsmith_clblast -lclblast -lOpenCL -Wl,-rpath,"$PWD/build/lib" -o "$scratch/linked"
expect 'our kernels ran 8 calls' "$(GEMMSMITH_VERBOSE=1 "$scratch/linked" 2>&1)"
expect 'CLBlast takes all calls: .*nowhere' "$(GEMMSMITH_MODEL=nowhere preloaded "$scratch/user" || true)"
