"""GEMMs on pyopencl's arrays, whose shapes, strides and types give the problem."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from .runtime import Context, Error, Layer, Layout, MatrixLayout, Operands, Problem

FLOATS = {np.dtype(np.float32): "f32", np.dtype(np.float16): "f16"}
BLOCK = 32
BLOCK_BYTES = {"q4_0": 18, "q8_0": 34}


def require(name: str, array: object, dtype: np.dtype[Any] | None = None, shape: tuple[int, ...] | None = None) -> None:
    if not isinstance(array, Array):
        raise TypeError(f"{name} must be a pyopencl array, such as from pyopencl.array.to_device")
    if array.size == 0:
        raise Error(f"{name} is empty")
    if dtype is not None and array.dtype != dtype:
        raise Error(f"{name} holds {array.dtype}, and must hold {dtype}")
    if shape is not None and array.shape != shape:
        raise Error(f"{name} has the shape {array.shape}, and must have {shape}")


def float_type(name: str, array: Array) -> str:
    require(name, array)
    if array.dtype not in FLOATS:
        raise Error(f"{name} holds {array.dtype}, and must hold float32 or float16; Layer has the other types")
    return FLOATS[array.dtype]


def buffer_of(array: Array) -> cl.MemoryObjectHolder:
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise Error("the array must lie in an OpenCL buffer, and not in shared virtual memory")
    return array.base_data


def dense_buffer(name: str, array: Array, dtype: np.dtype[Any], shape: tuple[int, ...]) -> cl.MemoryObjectHolder:
    require(name, array, dtype, shape)
    if array.offset != 0 or not array.flags.c_contiguous:
        raise Error(f"{name} must be in C order without gaps, and start where its buffer does")
    return buffer_of(array)


def placement(name: str, array: Array) -> tuple[MatrixLayout, bool]:
    """Its layout, and whether it is stored transposed."""
    if array.ndim not in (2, 3):
        raise Error(f"{name} must be a matrix or a batch of them, and has the shape {array.shape}")
    steps = (step for step, size in zip(array.strides, array.shape) if size > 1)
    if any(place % array.dtype.itemsize != 0 for place in (array.offset, *steps)):
        raise Error(f"the offset and the strides of {name} must be multiples of {array.dtype.itemsize} bytes, and are "
                    f"{array.offset} and {array.strides}; copy it first")
    rows, columns = array.shape[-2:]
    down, across = (step // array.dtype.itemsize for step in array.strides[-2:])
    stride = array.strides[0] // array.dtype.itemsize if array.ndim == 3 and array.shape[0] > 1 else 0
    offset = array.offset // array.dtype.itemsize
    if (columns == 1 or across == 1) and (rows == 1 or down >= columns):
        return MatrixLayout(offset, max(down, columns), stride), False
    if (rows == 1 or down == 1) and (columns == 1 or across >= rows):
        return MatrixLayout(offset, max(across, rows), stride), True
    raise Error(f"the rows or the columns of {name} must be contiguous, and its strides are {array.strides}")


def events_of(*arrays: Array | None) -> list[cl.Event]:
    return [event for array in arrays if array is not None for event in array.events]


def matmul(context: Context, a: Array, b: Array, out: Array | None = None, *, alpha: float = 1,
           beta: float = 0) -> Array:
    """alpha * a @ b + beta * out, for matrices or batches of them. Slices and transposes are read where they are."""
    dtype = float_type("a", a)
    require("b", b, a.dtype)
    (a_layout, trans_a), (b_layout, trans_b) = placement("a", a), placement("b", b)
    batches = max(a.shape[:-2], b.shape[:-2])
    if a.shape[-1] != b.shape[-2] or not {a.shape[:-2], b.shape[:-2]} <= {(), (1,), batches}:
        raise Error(f"the shapes {a.shape} and {b.shape} do not fit together")
    m, k, n = a.shape[-2], a.shape[-1], b.shape[-1]
    if out is None:
        if beta != 0:
            raise Error("beta needs `out`")
        out = Array(context.queue, (*batches, m, n), a.dtype, allocator=a.allocator)
    require("out", out, a.dtype, (*batches, m, n))
    c_layout, trans_c = placement("out", out)
    if trans_c:  # then it computes the transpose, b.T @ a.T
        a, b, m, n, a_layout, b_layout, trans_a, trans_b = b, a, n, m, b_layout, a_layout, not trans_b, not trans_a
    problem = Problem(m, n, k, math.prod(batches), dtype, trans_a, trans_b, layout=Layout(a_layout, b_layout, c_layout))
    operands = Operands(a=buffer_of(a), b=buffer_of(b), c=buffer_of(out), alpha=alpha, beta=beta)
    out.add_event(context.gemm(problem, operands, events_of(a, b, out)))
    return out


class Linear(Layer):
    """activation(x @ weights + bias) + residual, for an x of up to `max_rows` rows.

    `weights` is [k, n] in either storage order, so PyTorch's [n, k] goes in as `weights.T`. With a `dtype` such as
    "f16_q4_0", it is the bytes of a GGUF tensor, with a row for each of the n outputs. The layer copies the weights
    and the bias, unless `weights_in_place` lets it go on reading them.
    """

    def __init__(self, context: Context, weights: Array, max_rows: int, *, bias: Array | None = None,
                 activation: str = "none", residual: bool = False, dtype: str | None = None, max_packings: int = 1,
                 allocates_scratch: bool = True, weights_in_place: bool = False) -> None:
        require("weights", weights)
        if weights.ndim != 2:
            raise Error(f"weights must be a matrix, and has the shape {weights.shape}")
        dtype = dtype or float_type("weights", weights)
        floats, _, blocks = dtype.partition("_")
        if floats not in FLOATS.values():
            raise Error(f"Linear does not take {dtype}; Layer has every type")
        self._dtype = np.dtype(np.float32 if floats == "f32" else np.float16)
        if blocks in BLOCK_BYTES:
            dense_buffer("weights", weights, np.dtype(np.uint8), weights.shape)
            if weights.shape[1] % BLOCK_BYTES[blocks] != 0:
                raise Error(f"a row of weights must be whole blocks of {BLOCK_BYTES[blocks]} bytes")
            n, k = weights.shape[0], weights.shape[1] // BLOCK_BYTES[blocks] * BLOCK
            b_layout, trans_b = MatrixLayout(0, k), False
        else:
            require("weights", weights, self._dtype)
            k, n = weights.shape
            b_layout, trans_b = placement("weights", weights)
        if bias is not None:
            dense_buffer("bias", bias, self._dtype, (n,))
            bias = bias if weights_in_place else bias.copy(context.queue)
        self._bias = bias
        self._bias_buffer = None if bias is None else buffer_of(bias)
        if pending := events_of(weights, bias):
            cl.wait_for_events(pending)
        problem = Problem(max_rows, n, k, dtype=dtype, trans_b=trans_b, bias=bias is not None, activation=activation,
                          residual=residual, layout=Layout(MatrixLayout(0, k), b_layout, MatrixLayout(0, n)))
        super().__init__(context, problem, buffer_of(weights), max_packings=max_packings,
                         allocates_scratch=allocates_scratch, weights_in_place=weights_in_place)

    def __call__(self, x: Array, out: Array | None = None, *, residual: Array | None = None,
                 clamp: tuple[float, float] = (-math.inf, math.inf)) -> Array:
        """`x` is [..., k], and the result [..., n]. With `out`, nothing is allocated."""
        require("x", x)
        leading = x.shape[:-1]
        shape = (*leading, self.longest.n)
        a = dense_buffer("x", x, self._dtype, (*leading, self.longest.k))
        if out is None:
            out = Array(self.queue, shape, self._dtype, allocator=x.allocator)
        added = None if residual is None else dense_buffer("residual", residual, self._dtype, shape)
        operands = Operands(a=a, c=dense_buffer("out", out, self._dtype, shape), bias=self._bias_buffer, residual=added,
                            clamp=clamp)
        out.add_event(self.enqueue(math.prod(leading), operands, events_of(x, out, residual)))
        return out
