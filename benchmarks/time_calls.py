#!/usr/bin/env python3
"""The host's time for a call through Python, as time_calls.cpp gives that for the other interfaces.

It needs the Python package. Usage: time_calls.py DTYPE N K LONGEST [MODEL]
"""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import pyopencl as cl
from pyopencl.array import zeros

import gemmsmith

ROUNDS, CALLS = 51, 32


def report(name: str, queue: cl.CommandQueue, call: Callable[[], object]) -> None:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        times.append((time.perf_counter() - start) / CALLS * 1e6)
        queue.finish()
    print(f"Python: {name},{median(times):.2f}")


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    dtype = {"f32": np.float32, "f16": np.float16}[sys.argv[1]]
    n, k, m = map(int, sys.argv[2:5])
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    gpus = [device for device in devices if device.type & cl.device_type.GPU]
    queue = cl.CommandQueue(cl.Context((gpus or devices)[:1]))
    context = gemmsmith.Context(queue, *sys.argv[5:6])
    x, weights, out = (zeros(queue, shape, dtype) for shape in ((m, k), (k, n), (m, n)))
    linear = gemmsmith.Linear(context, weights, m)
    report("Linear with out", queue, lambda: linear(x, out))
    report("matmul with out", queue, lambda: gemmsmith.matmul(context, x, weights, out))
    empty = cl.Program(queue.context, "kernel void empty() {}").build().empty
    report("an empty kernel from pyopencl", queue, lambda: cl.enqueue_nd_range_kernel(queue, empty, (1,), None))


if __name__ == "__main__":
    main()
