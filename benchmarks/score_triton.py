#!/usr/bin/env python3
"""Holds a Python selector for examples/triton_matmul against timing every configuration, on shapes that it never saw.

Usage: score_triton.py SELECTOR.py [SECONDS]. For that many seconds, it then runs Triton's autotuner on the same shapes.
"""

import itertools
import json
import math
import random
import runpy
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import torch
import triton

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/triton_matmul"
sys.path.insert(0, str(EXAMPLE))
MEASURE = runpy.run_path(str(EXAMPLE / "measure.py"))
Shape = tuple[int, int, int]


def configurations() -> list[dict[str, int]]:
    manifest = json.loads((EXAMPLE / "manifest.json").read_text(encoding="utf-8"))
    values = {name: parameter["values"] for name, parameter in manifest["parameters"].items()}
    every = [dict(zip(values, combination)) for combination in itertools.product(*values.values())]
    return [each for each in every if eval(manifest["rules"][-1], {}, each)]  # the limit on shared memory


def fresh_shapes(count: int) -> list[Shape]:
    """From the domain of the guide, evenly on a logarithmic scale."""
    rng = random.Random(2027)

    def size(least: int, most: int, step: int) -> int:
        return round(math.exp(rng.uniform(math.log(least), math.log(most))) / step) * step
    return [(size(1, 4096, 1), size(64, 8192, 16), size(64, 8192, 16)) for _ in range(count)]


def time_us(shape: Shape, parameters: dict[str, int]) -> float:
    m, n, k = shape
    answer = MEASURE["answer"]({"m": m, "n": n, "k": k, "parameters": parameters}, 9)
    return float(statistics.median(answer.get("times_us", [math.inf])))


def autotune(shapes: list[Shape], configs: list[dict[str, int]], seconds: float) -> None:
    def of_triton(config: dict[str, int]) -> Any:
        blocks = {name: value for name, value in config.items() if name.startswith("BLOCK")}
        return triton.Config(blocks, num_warps=config["num_warps"], num_stages=config["num_stages"])

    kernel = triton.autotune(list(map(of_triton, configs)), key=["m", "n", "k"])(sys.modules["matmul"].kernel)
    start, done = time.monotonic(), 0
    while done < len(shapes) and time.monotonic() - start < seconds:
        m, n, k = shapes[done]
        a, b, c = MEASURE["operands"](m, n, k)
        kernel[lambda c: (triton.cdiv(m, c["BLOCK_M"]), triton.cdiv(n, c["BLOCK_N"]))](a, b, c, m, n, k)
        torch.cuda.synchronize()
        done += 1
    print(f"Triton's autotuner, with everything compiled: {time.monotonic() - start:.0f} s for {done} of the shapes")


def main() -> None:
    select = runpy.run_path(sys.argv[1])["select"]
    shapes, configs = fresh_shapes(100), configurations()
    times = [[time_us(shape, config) for config in configs] for shape in shapes]
    chosen = [row[configs.index(select(*shape).parameters)] for shape, row in zip(shapes, times)]
    shares = sorted(min(row) / ours for row, ours in zip(times, chosen))
    single = min(statistics.geometric_mean(column) for column in zip(*times) if math.inf not in column)
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}: {len(configs)} configurations on 100 shapes")
    print(f"Share of the best: {statistics.geometric_mean(shares):.1%}, 5th percentile {shares[4]:.1%}, "
          f"worst {shares[0]:.1%}")
    print(f"Speed over the best single configuration: {single / statistics.geometric_mean(chosen):.2f}x", flush=True)
    if len(sys.argv) > 2:
        autotune(shapes, configs, float(sys.argv[2]))


if __name__ == "__main__":
    main()
