#!/usr/bin/env bash
# Compiles the GPU starting configurations with Mesa's compiler for a mobile GPU, and prints its statistics as CSV.
# Usage: scripts/kernel_stats.sh mali-g610|adreno-740 [--family NAME,...] [--dtype T,...] [--kernel TEXT]...
#                                [--family-dir DIR]... [--epilogue ACTIVATION] [--beside-arm]
# Nothing runs, so these are no timings. The first use downloads to ~/.cache/gemmsmith-drivers, or to $GEMMSMITH_DRIVERS.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
source "$scripts/drivers/stacks.sh"

case ${1:-} in
  mali-g610) driver=panfrost settings=(PAN_GPU_ID=a867 BIFROST_MESA_DEBUG=shaderdb) ;;
  adreno-740) driver=freedreno settings=(FD_GPU_ID=740 'IR3_SHADER_DEBUG=cs,disasm') ;;
  *)
    sed -n '2,5s/^# //p' "$0" >&2
    exit 2
    ;;
esac
shift

# Debian builds Panfrost for Arm only. Emulation also keeps Mesa's built-in paths inside its folder.
set_up_once mesa-arm64 unpack_debian arm64 'mesa-opencl-icd mesa-drm-shim python3'
set_up_once qemu unpack_debian amd64 qemu-user
[[ " $* " != *" --beside-arm "* ]] || set_up_once acl-sources unpack_debian_source arm-compute-library
[[ -f $scripts/../build/build.ninja ]] || "$scripts/build.sh" >&2
cmake --build "$scripts/../build" --target gemmsmith-planned-builds >&2

root=$stacks/mesa-arm64
exec python3 -B "$scripts/drivers/kernel_stats.py" --planner "$scripts/../build/gemmsmith-planned-builds" \
  --arm-sources "$stacks/acl-sources" "$@" -- \
  env -u OCL_ICD_FILENAMES RUSTICL_ENABLE=$driver MESA_SHADER_CACHE_DISABLE=true "${settings[@]}" \
  "$stacks/qemu/usr/bin/qemu-aarch64" -cpu cortex-a76 -L "$root" -E "LD_PRELOAD=lib${driver}_noop_drm_shim.so" \
  -E "OCL_ICD_VENDORS=libRusticlOpenCL.so.1" "$root/usr/bin/python3" -I -B "$scripts/drivers/build_kernels.py"
