"""One linear layer with a bias and a GELU, for any number of rows. Usage: linear.py [MODEL]"""

import sys

import numpy as np
import pyopencl as cl
from pyopencl.array import to_device

import gemmsmith

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
context = gemmsmith.Context(queue, model=sys.argv[1] if len(sys.argv) > 1 else None)
weights = to_device(queue, np.full((256, 128), 0.5, np.float32))
bias = to_device(queue, np.full(128, 3, np.float32))

layer = gemmsmith.Linear(context, weights, max_rows=64, bias=bias, activation="gelu")
for rows in 1, 8, 64:
    x = to_device(queue, np.ones((rows, 256), np.float32))
    print(f"m = {rows} ends in {layer(x).get()[-1, -1]:g}")
