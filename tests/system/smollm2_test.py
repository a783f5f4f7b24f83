"""Holds the SmolLM2 example against numpy, on the weights as `gguf` decodes them. Usage: smollm2_test.py FILE"""

import ctypes
import sys

import gguf
import numpy as np
import pyopencl as cl

import gemmsmith
from decoder import Decoder

file = gguf.GGUFReader(sys.argv[1])
assert {"Q4_K", "Q5_0", "Q6_K", "Q8_0"} <= {tensor.tensor_type.name for tensor in file.tensors}
tensors = {tensor.name.removesuffix(".weight"): tensor for tensor in file.tensors}


def weights(name):
    return gguf.dequantize(tensors[name].data, tensors[name].tensor_type).astype(np.float64)


def normed(x, name):
    return x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + 1e-5) * weights(name)


def reference(tokens):
    """The logits after each token."""
    count = len(tokens)
    turns = np.exp(1j * np.outer(np.arange(count), 100000.0 ** (-np.arange(32) / 32)))[:, None]
    x = weights("token_embd")[tokens]
    for block in (f"blk.{index}." for index in range(30)):
        h = normed(x, block + "attn_norm")
        q, k, v = ((h @ weights(block + "attn_" + part).T).reshape(count, -1, 64) for part in "qkv")
        q, k = ((each.view(np.complex128) * turns).view(np.float64) for each in (q, k))
        scores = np.einsum("ihd,jhd->hij", q, k.repeat(3, axis=1)) / 8
        shares = np.tril(np.exp(scores - scores.max(axis=2, keepdims=True)))
        mixed = np.einsum("hij,jhd->ihd", shares / shares.sum(axis=2, keepdims=True), v.repeat(3, axis=1))
        x = x + mixed.reshape(count, -1) @ weights(block + "attn_output").T
        h = normed(x, block + "ffn_norm")
        gate, up = (h @ weights(block + part).T for part in ("ffn_gate", "ffn_up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weights(block + "ffn_down").T
    return normed(x, "output_norm") @ weights("token_embd").T


def allocated_bytes():
    """By malloc, from which PoCL takes its buffers: the blocks that are mapped, and those in use on the heap."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = type("Info", (ctypes.Structure,), {"_fields_": [("sizes", ctypes.c_size_t * 10)]})
    sizes = mallinfo().sizes
    return sizes[4] + sizes[7]


queue = cl.CommandQueue(cl.create_some_context(interactive=False))
context = gemmsmith.Context(queue)
decoder = Decoder(context, file, 64)
builds = context.builds
assert len(decoder.linears) == 211 and all(layer.packings == 1 for layer in decoder.linears)
if queue.device.type & cl.device_type.CPU:  # where the device's memory is the process's own, and all is now compiled
    before, another = allocated_bytes(), Decoder(context, file, 64)
    share = (allocated_bytes() - before) / sum(tensor.n_bytes for tensor in file.tensors)
    print(f"SmolLM2: a decoder takes {share:.2f} times the memory of its weights")
    assert share < 1.2

tokens = np.random.default_rng(1).integers(100, 5000, 50).tolist()
expected = reference(tokens)
worst = 0
for length in 1, 2, 37:
    found = [decoder.start(tokens[:length]), *map(decoder.add, tokens[length:])]
    worst = max(worst, np.abs(found - expected[length - 1:]).max())
print(f"SmolLM2: logits of up to {np.abs(expected).max():.0f} are within {worst:.1e} of numpy's")
assert worst < 2e-3
assert context.builds == builds
