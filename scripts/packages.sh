# shellcheck shell=bash
# The Debian and Ubuntu packages that the project needs, and a function that installs the missing ones. Source it.
# shellcheck disable=SC2034  # the lists are for the scripts that source this file

build_packages=(
  cmake g++ ninja-build pkg-config
  libclblast-dev libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libsqlite3-dev libsqlitecpp-dev libxxhash-dev
  nlohmann-json3-dev ocl-icd-opencl-dev opencl-clhpp-headers
)
test_packages=(catch2 clang libdnnl-dev libopenblas0 locales oclgrind pocl-opencl-icd python3 python3-onnx)

# The tests give XDG_CACHE_HOME a folder of their own, which must not move the caches that all checks share.
export GEMMSMITH_DRIVERS=${GEMMSMITH_DRIVERS:-${XDG_CACHE_HOME:-$HOME/.cache}/gemmsmith-drivers}
export CCACHE_DIR=${CCACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/ccache}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so make sure that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # Scripts may run side by side, so they take turns with apt.
  # One unreachable repository fails the update, while the packages may well come from another.
  "${as_root[@]}" flock --close /var/lib/apt apt-get update -qq || true
  "${as_root[@]}" flock --close /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
