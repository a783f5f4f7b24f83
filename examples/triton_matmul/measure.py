#!/usr/bin/env python3
"""A measuring program for --measure-command. It answers each request on its input with a line on its output."""

import functools
import json
import sys
from typing import Any

import torch
import triton

from matmul import matmul

# Clearing it pushes the operands out of the cache, and keeps the GPU busy while the host prepares the launch.
FILLER = torch.empty(256 << 20, dtype=torch.int8, device="cuda")


@functools.lru_cache(maxsize=1)
def operands(m: int, n: int, k: int) -> tuple[Any, Any, Any]:
    """A, B and their product. They hold -1, 0 and 1, so every order of summing gives the same result."""
    a, b = (torch.randint(-1, 2, shape, dtype=torch.float16, device="cuda") for shape in ((m, k), (k, n)))
    return a, b, a @ b


def time_us(a: Any, b: Any, c: Any, parameters: dict[str, int], fills: int = 2) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(fills):
        FILLER.zero_()
    start.record()
    matmul(a, b, c, **parameters)
    end.record()
    has_waited_for_host = start.query()
    end.synchronize()
    return time_us(a, b, c, parameters, 2 * fills) if has_waited_for_host else 1000 * float(start.elapsed_time(end))


def answer(request: dict[str, Any], samples: int = 5) -> dict[str, Any]:
    a, b, expected = operands(request["m"], request["n"], request["k"])
    c = torch.full_like(expected, 0.5)
    try:
        matmul(a, b, c, **request["parameters"])
    except triton.OutOfResources as error:
        return {"status": "unsupported", "detail": str(error)}
    if not torch.equal(c, expected):
        return {"status": "wrong_result"}
    return {"times_us": [time_us(a, b, c, request["parameters"]) for _ in range(samples)]}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
