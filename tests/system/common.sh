# shellcheck shell=bash
# The start of each system test: the project's root as the working folder, a scratch folder, and a few checks.
# shellcheck disable=SC2034  # the variables are for the tests
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/packages.sh

gemmsmith=$PWD/build/gemmsmith
scratch=$(mktemp -d)
clean_up() { :; }
trap 'clean_up; rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$PWD/build/tests/cache
printf 'm,n,k\n1,100,64\n67,45,31\n16,16,16\n20,300,100\n' >"$scratch/shapes.csv"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect PATTERN TEXT
expect() { grep -qE -- "$1" <<<"$2" || fail "expected '$1' in: $2"; }

wait_until() {
  local give_up=$((SECONDS + 180))
  until "$@"; do
    ((SECONDS < give_up)) || fail "waited in vain for: $*"
    sleep 0.1
  done
}

# The rows of a database's export that have a time.
timed_rows() { "$gemmsmith" export --db "$1" 2>/dev/null | grep -c ',ok,' || true; }
