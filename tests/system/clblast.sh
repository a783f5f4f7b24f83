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
expect 'CLBlast takes a call: .*nowhere' "$(GEMMSMITH_MODEL=nowhere preloaded "$scratch/user" || true)"

# recorded TASK: what the library says without GEMMSMITH_VERBOSE, and then its record.
recorded() {
  env LD_PRELOAD="$PWD/build/lib/libgemmsmith_clblast.so" GEMMSMITH_RECORD="$scratch/$1.csv" "$scratch/user" "$1" 2>&1
  cat "$scratch/$1.csv"
}
expect 'our kernels ran 12 calls, and CLBlast got 0$' "$(preloaded "$scratch/user" out-of-order)"
expect '^1\.\.12,3,4,1,f32,0,1,0,1$' "$(recorded out-of-order)"
"$gemmsmith" precompile --shapes "$scratch/out-of-order.csv" --out "$scratch/programs.bin" &>/dev/null
expect 'our kernels ran 12 calls' "$(GEMMSMITH_PRECOMPILED=$scratch/programs.bin preloaded "$scratch/user" out-of-order)"
expect 'CLBlast takes a call: .*nowhere' "$(GEMMSMITH_PRECOMPILED=nowhere preloaded "$scratch/user" out-of-order)"
said=$(recorded passed-on)
expect '^1$' "$(grep -c 'CLBlast takes a call: its many small batches' <<<"$said")"
expect '^2,3,4,1,f32,0,0,0,20$' "$said"
expect 'our kernels ran 8 calls, and CLBlast got 2$' "$(preloaded "$scratch/user" contexts)"
expect 'our kernels ran 2 calls' "$(preloaded "$scratch/user" clearing)"

# A plug-in keeps the CLBlast that it ships, which here is a copy under the same name.
mkdir "$scratch/own"
cp "$(ldd "$scratch/user" | awk '/libclblast/ { print $3 }')" "$scratch/own"
cc -shared -fPIC tests/system/clblast_user.c -lclblast -lOpenCL -Wl,-rpath,"$scratch/own" -o "$scratch/plugin.so"
maps=$(preloaded python3 -c 'import ctypes, sys
ctypes.CDLL(sys.argv[1]).main(2, (ctypes.c_char_p * 2)(b"", b"passed-on"))
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libclblast" in line})' "$scratch/plugin.so")
expect "^$scratch/own/libclblast[^ ]*$" "$maps"
expect 'CLBlast got 2$' "$maps"
