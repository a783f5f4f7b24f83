"""Holds the MiniLM example against onnxruntime. Usage: minilm_test.py MODEL PRECOMPILED"""

import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pyopencl as cl
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import gemmsmith
from embed import model_file, tokenizer_for
from encoder import Encoder

session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def reference(tokens):
    ids = np.array([tokens])
    states = session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})[0]
    mean = states[0].mean(axis=0)
    return mean / np.linalg.norm(mean)


def driver_builds():
    """PoCL keeps each kernel that it has compiled as a shared library."""
    return set(Path(os.environ["POCL_CACHE_DIR"]).rglob("*.so"))


queue = cl.CommandQueue(cl.create_some_context(interactive=False))
context = gemmsmith.Context(queue, sys.argv[1], precompiled=sys.argv[2], cache_folder="")
encoder = Encoder(context, load_file(model_file("model.safetensors", None)))
at_start = driver_builds()
assert at_start
assert len(encoder.linears) == 36 and all(layer.packings == 1 for layer in encoder.linears)
assert encoder.scratch_bytes < 10e6, encoder.scratch_bytes

tokenizer = tokenizer_for(256, None)
text = "Tuning a matrix product means timing many kernels, and keeping those that win on the device at hand. " * 20
tokens = tokenizer.encode(text).ids
assert len(tokens) == 256
sentences = [tokens[:length] for length in np.random.default_rng(1).permutation(256) + 1]
sentences += [tokenizer.encode(sentence).ids for sentence in ("", "Où est la gare ?")]
worst = max(np.abs(encoder.embed(each) - reference(each)).max() for each in sentences)
print(f"MiniLM: within {worst:.1e} of onnxruntime, with {encoder.scratch_bytes / 1e6:.1f} MB of scratch memory")
assert worst < 1e-4
assert context.builds == 0 and driver_builds() == at_start
