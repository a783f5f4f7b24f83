"""Multiplies by the bytes that `gguf` makes of random weights, and compares with its own reading of those bytes."""

import itertools
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np

build, scratch = map(Path, sys.argv[1:])
m, n, k = 5, 37, 512
random = np.random.default_rng(1)
TYPES = gguf.GGMLQuantizationType


def blocks_of(kind):
    """Some scales are subnormal halves. `gguf` cannot write super-blocks, so those are random, with such scales."""
    sizes = np.logspace(-5, 1, n)[:, None]
    if kind not in (TYPES.Q4_K, TYPES.Q6_K):
        weights = (random.normal(size=(n, k)) * sizes).astype(np.float32)
        weights[3, 32:64] = 0
        return gguf.quantize(weights, kind)
    blocks = random.integers(256, size=(n, k // 256, gguf.GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
    scales = blocks[..., :4] if kind == TYPES.Q4_K else blocks[..., -2:]
    scales[:] = (random.normal(size=scales[..., ::2].shape) * sizes[..., None] / 4000).astype(np.float16).view(np.uint8)
    return blocks.reshape(n, -1)


KERNELS = ["block_quantized m0=2 n0=4 h0=2 wg_x=4", "cache_blocked m0=6 n0=16", "scalar"]
for kernel, (name, element) in itertools.product(KERNELS, [("f16", np.float16), ("f32", np.float32)]):
    for blocks in TYPES.Q4_0, TYPES.Q5_0, TYPES.Q8_0, TYPES.Q4_K, TYPES.Q6_K:
        dtype = f"{name}_{blocks.name.lower()}"
        tensor = blocks_of(blocks)
        a = (10 * random.normal(size=(m, k))).astype(element)

        folder = scratch / dtype
        subprocess.run([build / "gemmsmith", "source", "--kernel", kernel,
                        "--shape", f"{m}x{n}x{k}", "--dtype", dtype, "--out", folder],
                       check=True, stdout=subprocess.DEVNULL)
        a.tofile(folder / "A.bin")
        tensor.tofile(folder / "B.bin")
        c = subprocess.run([build / "gemmsmith-run-launch", folder], check=True, stdout=subprocess.PIPE).stdout

        stored = gguf.dequantize(tensor, blocks).astype(np.float64).T
        expected = a.astype(np.float64) @ stored
        allowed = np.finfo(element).eps * np.abs(expected) + 1e-6 * (np.abs(a.astype(np.float64)) @ np.abs(stored))
        allowed += np.finfo(element).smallest_subnormal  # some scales round to zero
        worst = np.max(np.abs(np.frombuffer(c, element).reshape(m, n) - expected) / allowed)
        assert worst <= 1, f"{kernel} in {dtype}: an error is {worst:.1f} times what rounding allows"
        print(f"{kernel.split()[0]} in {dtype} agrees with gguf")
