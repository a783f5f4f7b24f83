"""Multiplies by the bytes that `gguf` makes of random weights, and compares with its own reading of those bytes."""

import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np

build, scratch = map(Path, sys.argv[1:])
m, n, k = 5, 37, 160
random = np.random.default_rng(1)

for name, element in [("f16", np.float16), ("f32", np.float32)]:
    for blocks in [gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0]:
        dtype = f"{name}_{blocks.name.lower()}"
        # Some scales are subnormal halves, and one block is all zeros.
        weights = (random.normal(size=(n, k)) * np.logspace(-5, 1, n)[:, None]).astype(np.float32)
        weights[3, 32:64] = 0
        tensor = gguf.quantize(weights, blocks)
        a = (100 * random.normal(size=(m, k))).astype(element)

        folder = scratch / dtype
        subprocess.run([build / "gemmsmith", "source", "--kernel", "block_quantized m0=2 n0=4 h0=2 wg_x=4",
                        "--shape", f"{m}x{n}x{k}", "--dtype", dtype, "--out", folder],
                       check=True, stdout=subprocess.DEVNULL)
        a.tofile(folder / "A.bin")
        tensor.tofile(folder / "B.bin")
        c = subprocess.run([build / "gemmsmith-run-launch", folder], check=True, stdout=subprocess.PIPE).stdout

        stored = gguf.dequantize(tensor, blocks).astype(np.float64).T
        expected = a.astype(np.float64) @ stored
        allowed = np.finfo(element).eps * np.abs(expected) + 1e-6 * (np.abs(a.astype(np.float64)) @ np.abs(stored))
        worst = np.max(np.abs(np.frombuffer(c, element).reshape(m, n) - expected) / allowed)
        assert worst <= 1, f"{dtype}: an error is {worst:.1f} times what rounding allows"
        print(f"{dtype} agrees with gguf")
