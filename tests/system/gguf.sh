#!/usr/bin/env bash
# Holds the kernels for weights in blocks against the quantizer of GGUF's own Python package.
source "$(dirname "$0")/common.sh"

python3 -m pip install --quiet --no-cache-dir --only-binary :all: --root-user-action ignore --target "$scratch/packages" gguf
PYTHONPATH=$scratch/packages python3 tests/system/gguf_test.py "$PWD/build" "$scratch"
