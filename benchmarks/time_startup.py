#!/usr/bin/env python3
"""Times the start of the MiniLM example, from an open queue to its first result. It needs the Python package.

The weights are random, and already in the host's memory. Usage: time_startup.py MODEL PRECOMPILED
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

import gemmsmith

sys.path.insert(0, str(Path(__file__).parent.parent / "examples/minilm"))
from encoder import BLOCKS, MLP_WIDTH, WIDTH, Encoder, Floats  # noqa: E402


def random_tensors() -> dict[str, Floats]:
    shapes: dict[str, tuple[int, ...]] = {f"embeddings.{name}_embeddings": (512, WIDTH)
                                          for name in ("word", "position", "token_type")}
    shapes["embeddings.LayerNorm"] = (WIDTH,)
    of_block = {**{f"attention.{name}": (WIDTH, WIDTH)
                   for name in ("self.query", "self.key", "self.value", "output.dense")},
                "intermediate.dense": (MLP_WIDTH, WIDTH), "output.dense": (WIDTH, MLP_WIDTH),
                "attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
    shapes |= {f"encoder.layer.{block}.{name}": shape for block in range(BLOCKS) for name, shape in of_block.items()}
    random = np.random.default_rng(1)
    return {f"{name}.{part}": random.standard_normal(size, np.float32) / 20
            for name, shape in shapes.items() for part, size in (("weight", shape), ("bias", shape[:1]))}


def main() -> None:
    tensors = random_tensors()
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    started = time.perf_counter()
    context = gemmsmith.Context(queue, sys.argv[1], precompiled=sys.argv[2], cache_folder="")
    encoder = Encoder(context, tensors)
    print(f"{queue.device.name}: ready in {time.perf_counter() - started:.3f} s, after {context.builds} builds, with "
          f"{encoder.scratch_bytes / 1e6:.1f} MB of scratch memory and {sum(x.packings for x in encoder.linears)} "
          f"copies of {len(encoder.linears)} weights")


if __name__ == "__main__":
    main()
