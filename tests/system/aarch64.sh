#!/usr/bin/env bash
# Cross-builds the worker and the runtime library, and has the worker answer under qemu. It has no OpenCL driver there.
source "$(dirname "$0")/common.sh"
if ! dpkg --print-foreign-architectures | grep -qx arm64; then dpkg --add-architecture arm64; fi
install_missing g++-aarch64-linux-gnu ocl-icd-opencl-dev:arm64 qemu-user

cmake --preset aarch64 --log-level=WARNING -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
cmake --build --preset aarch64 --parallel "$(nproc)" --target gemmsmith-worker gemmsmith-example

export OCL_ICD_VENDORS=$scratch/none
worker="qemu-aarch64 build/aarch64/gemmsmith-worker"
expect '"protocol":2,"backends":\["acl","cublas","onednn","openblas"\],.*"devices":\[\]' "$(echo '{"op": "devices"}' | $worker)"
expect 'no OpenCL device was found' "$("$gemmsmith" devices --worker-command "$worker" 2>&1)"
expect 'usage: example' "$(qemu-aarch64 build/aarch64/gemmsmith-example too many 2>&1)"
