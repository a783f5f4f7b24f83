#!/usr/bin/env bash
# Holds the shapes of Hugging Face configs against the products that transformers runs. It needs micromamba, for PyTorch.
source "$(dirname "$0")/common.sh"

micromamba create --yes --quiet --prefix "$scratch/python" --channel conda-forge python=3.12 pytorch-cpu pip >/dev/null
export PATH=$scratch/python/bin:$PATH
pip install --quiet --root-user-action ignore transformers
python3 scripts/check_model_shapes.py
