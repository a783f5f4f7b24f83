#!/usr/bin/env python3
"""Times PyTorch's kernel for 4-bit weights on a CUDA GPU, and prints JSON.

The weights are in groups of 32, as in Q4_0, and cold: the calls go through copies that are four times the size of the
cache. They run back to back in a CUDA graph, on the GPU's clock. Each shape gets the fastest of the kernel's layouts.
"""

import argparse
import csv
import json
from pathlib import Path
from statistics import median

import torch

GROUP = 32
INNER_K_TILES = (2, 4, 8)
ROUNDS = 5


def time_us(m: int, n: int, k: int, inner_k_tiles: int) -> float:
    activations = torch.randn(m, k, dtype=torch.bfloat16, device="cuda")
    quants = torch.randint(256, (n, k // 2), dtype=torch.uint8, device="cuda")
    packed = torch._convert_weight_to_int4pack(quants, inner_k_tiles)
    scales_and_zeros = torch.rand(k // GROUP, n, 2, dtype=torch.bfloat16, device="cuda")
    count = 4 * torch.cuda.get_device_properties(0).L2_cache_size // (packed.nbytes + scales_and_zeros.nbytes) + 1
    copies = [(packed.clone(), scales_and_zeros.clone()) for _ in range(count)] * (16 // count + 1)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for weights, scales in copies:
            torch._weight_int4pack_mm(activations, weights, GROUP, scales)

    samples: list[float] = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # keeps the GPU busy while the timed one is launched
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        samples.append(1000 * start.elapsed_time(end) / len(copies))
    return median(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path, help="a CSV file whose lines are m,n,k")
    with parser.parse_args().shapes.open(newline="") as file:
        sizes = [tuple(map(int, row)) for row in csv.reader(file)]
    shapes = [{"m": m, "n": n, "k": k, "b": 1, "time_us": min(time_us(m, n, k, tiles) for tiles in INNER_K_TILES)}
              for m, n, k in sizes]
    print(json.dumps({"version": torch.__version__, "device": torch.cuda.get_device_name(0), "shapes": shapes}))


if __name__ == "__main__":
    main()
