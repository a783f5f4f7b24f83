#!/usr/bin/env bash
# Builds the Python package from a git URL of the last commit, installs it, and uses it outside the checkout: on
# arrays, for all of MiniLM against onnxruntime, and for SmolLM2 against numpy. It needs micromamba, for llama.cpp.
source "$(dirname "$0")/common.sh"
install_missing git python3-venv

python3 -m venv "$scratch/venv"
# shellcheck disable=SC1091  # it has just been made
source "$scratch/venv/bin/activate"
# The optimiser would double the time of this build.
pip wheel --quiet --no-cache-dir --no-deps --wheel-dir "$scratch" --config-settings cmake.build-type=None "git+file://$PWD"
pip install --quiet --only-binary :all: "$scratch"/gemmsmith-*.whl onnx onnxruntime \
  --requirement examples/minilm/requirements.txt --requirement examples/smollm2/requirements.txt
micromamba create --yes --quiet --prefix "$scratch/llama" --channel conda-forge 'llama.cpp=*=cpu*' >/dev/null
GEMMSMITH=gemmsmith python tests/scripts/onnx_shapes_test.py  # with the newest onnx, and with onnxruntime
cp -r examples tests/system/{{python,minilm,smollm2}_test,smollm2_to_gguf}.py "$scratch"
export MOCK_DRIVER=$PWD/build/libgemmsmith-mock-driver.so
cd "$scratch"
# pyopencl brings a loader of its own, which is told here where the system's drivers are.
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/

gemmsmith run --shapes examples/minilm/shapes.csv --out results --max-measurements 200 --no-baseline --timeout 100s \
  >run.txt 2>&1 || fail "$(cat run.txt)"
expect 'at most 1 packed form' "$(cat run.txt)"
gemmsmith precompile --model results --shapes examples/minilm/shapes.csv --out programs.bin 2>/dev/null
expect 'm = 64 ends in 131$' "$(python examples/linear.py results)"
python python_test.py
# With an empty cache, the driver cannot hide a build.
POCL_CACHE_DIR=$scratch/empty PYTHONPATH=examples/minilm python minilm_test.py results programs.bin
expect ' 0 builds' "$(python examples/minilm/embed.py --model results --precompiled programs.bin 'A cat.' 'A kitten.')"

python smollm2_to_gguf.py f16.gguf
llama/bin/llama-quantize f16.gguf q4_k_m.gguf Q4_K_M >quantize.txt 2>&1 || fail "$(cat quantize.txt)"
PYTHONPATH=examples/smollm2 python smollm2_test.py q4_k_m.gguf
expect 'Paris' "$(python examples/smollm2/chat.py q4_k_m.gguf 'What is the capital of France?')"
