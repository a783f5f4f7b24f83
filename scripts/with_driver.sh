#!/usr/bin/env bash
# Runs a command with another OpenCL driver as the only one, or with a further library. Usage: scripts/with_driver.sh NAME COMMAND...
#   intel      Intel's runtime for the CPU, from PyPI
#   llvmpipe   Mesa's rusticl on the CPU, from Debian 13
#   acl        Arm Compute Library, from Debian 13, on whichever drivers there are
# The first use downloads it to ~/.cache/gemmsmith-drivers, or to $GEMMSMITH_DRIVERS.
set -euo pipefail
source "$(dirname "$0")/drivers/stacks.sh"
root=$(dirname "$0")/..

unpack_intel() {
  python3 -m pip install --quiet --no-cache-dir --no-deps --ignore-installed --only-binary :all: --root-user-action ignore \
    --prefix "$1" intel-opencl-rt intel-cmplr-lib-rt intel-cmplr-lic-rt tbb
}

# build_acl_plugin FOLDER
build_acl_plugin() {
  cmake -S "$root/worker/acl" -B "$1/build" -G Ninja --log-level=WARNING -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$1" \
    -DCMAKE_COMPILE_WARNING_AS_ERROR="${CI:-false}" -DACL_SOURCES="$ACL_SOURCES" -DACL_ARCHIVE="$ACL_ARCHIVE"
  cmake --build "$1/build"
  rm -r "$1/build"
}

# The loader that comes with CUDA needs the last slash.
only_driver() {
  mkdir -p "$1/vendors"
  [[ $(cat "$1/vendors/only.icd" 2>/dev/null) == "$2" ]] || echo "$2" >"$1/vendors/only.icd"
  export OCL_ICD_VENDORS=$1/vendors/
  unset OCL_ICD_FILENAMES
}

(($# >= 2)) || set -- usage
name=$1
shift
case $name in
  intel)
    set_up_once intel unpack_intel
    only_driver "$stacks/intel" "$(find "$stacks/intel" -name libintelocl.so -print -quit)"
    exec "$@"
    ;;
  llvmpipe)
    set_up_once mesa-amd64 unpack_debian amd64 mesa-opencl-icd
    only_driver "$stacks/mesa-amd64" libRusticlOpenCL.so.1
    # Mesa needs a newer C library, and has its own paths built in. So its libraries lie over the system's, in a mount
    # namespace that only the command sees.
    namespaces=(--mount)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    unshare "${namespaces[@]}" true || fail "llvmpipe needs a mount namespace, which this system does not allow"
    # shellcheck disable=SC2016  # for the inner shell
    RUSTICL_ENABLE=llvmpipe exec unshare "${namespaces[@]}" sh -ec \
      'mount -t overlay overlay -o "lowerdir=$0/usr/lib:/usr/lib" /usr/lib; exec "$@"' "$stacks/mesa-amd64" "$@"
    ;;
  acl)
    set_up_once acl-sources unpack_debian_source arm-compute-library
    set_up_once acl unpack_debian amd64 libarm-compute-dev
    export ACL_SOURCES=$stacks/acl-sources ACL_ARCHIVE=$stacks/acl/usr/lib/x86_64-linux-gnu/libarm_compute-static.a
    plugin=acl-plugin-$(cat "$root"/worker/acl/* "$root"/core/include/gemmsmith/* | sha256sum | cut -c 1-16)
    set_up_once "$plugin" build_acl_plugin
    LD_LIBRARY_PATH=$stacks/$plugin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$@"
    ;;
  *)
    sed -n '2,6s/^# //p' "$0" >&2
    exit 2
    ;;
esac
