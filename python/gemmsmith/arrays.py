"""GEMMs on pyopencl's arrays, whose shapes, strides and types give the problem."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from .c_api import DTYPES, library
from .runtime import (
    UNBOUNDED,
    Context,
    Error,
    Layer,
    Layout,
    MatrixLayout,
    Problem,
    address,
    enqueued,
    pack_operands,
    pack_problem,
    place_of,
)

FLOATS = {np.dtype(np.float32): "f32", np.dtype(np.float16): "f16"}
Sizes = tuple[int, ...]
# The weights and the bytes of a block.
BLOCKS = {"q4_0": (32, 18), "q5_0": (32, 22), "q8_0": (32, 34), "q4_k": (256, 144), "q6_k": (256, 210)}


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


def dense_place(name: str, array: Array, dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[int, int]:
    """The address of its buffer, and its offset in elements. The full checks run only where a quick one fails."""
    if (type(array) is Array and array.dtype is dtype and array.shape == shape and array.flags.c_contiguous
            and type(buffer := array.base_data) is cl.Buffer):
        return buffer.int_ptr, array.offset and offset_of(name, array, dtype.itemsize)
    require(name, array, dtype, shape)
    if not array.flags.c_contiguous:
        raise Error(f"{name} must be in C order without gaps")
    return address(buffer_of(array)), offset_of(name, array, dtype.itemsize)


def offset_of(name: str, array: Array, size: int) -> int:
    """In elements of so many bytes."""
    if array.offset % size != 0:
        raise Error(f"the offset of {name} must be a multiple of {size} bytes, and is {array.offset}; copy it first")
    return int(array.offset) // size


def placement(name: str, shape: Sizes, strides: Sizes, size: int) -> tuple[int, int, bool]:
    """Its leading dimension and batch stride in elements of so many bytes, and whether it is stored transposed."""
    if any(step % size != 0 for step, count in zip(strides, shape) if count > 1):
        raise Error(f"the strides of {name} must be multiples of {size} bytes, and are {strides}; copy it first")
    rows, columns = shape[-2:]
    down, across = (step // size for step in strides[-2:])
    stride = strides[0] // size if len(shape) == 3 and shape[0] > 1 else 0
    if (columns == 1 or across == 1) and (rows == 1 or down >= columns):
        return max(down, columns), stride, False
    if (rows == 1 or down == 1) and (columns == 1 or across >= rows):
        return max(across, rows), stride, True
    raise Error(f"the rows or the columns of {name} must be contiguous, and its strides are {strides}")


def record(out: Array, done: cl.Event) -> None:
    """`done` follows the earlier events, which later calls can thus ignore. One that holds host memory stays."""
    out.events[:] = [*(event for event in out.events if type(event) is not cl.Event), done]


@lru_cache(maxsize=1024)
def product_shape(a: Sizes, b: Sizes) -> Sizes:
    for name, shape in (("a", a), ("b", b)):
        if len(shape) not in (2, 3):
            raise Error(f"{name} must be a matrix or a batch of them, and has the shape {shape}")
    batches = max(a[:-2], b[:-2])
    if a[-1] != b[-2] or not {a[:-2], b[:-2]} <= {(), (1,), batches}:
        raise Error(f"the shapes {a} and {b} do not fit together")
    return (*batches, a[-2], b[-1])


class Product(NamedTuple):
    """What a call of `matmul` has in common with those at other offsets."""

    sizes: Sizes
    flags: Sizes
    steps: tuple[Sizes, Sizes, Sizes]
    is_transposed: bool  # then it computes b.T @ a.T


@lru_cache(maxsize=1024)
def product_of(dtype: np.dtype[Any], a_shape: Sizes, a_strides: Sizes, b_shape: Sizes, b_strides: Sizes,
               out_strides: Sizes) -> Product:
    *batches, m, n = shape = product_shape(a_shape, b_shape)
    a, b = placement("a", a_shape, a_strides, dtype.itemsize), placement("b", b_shape, b_strides, dtype.itemsize)
    c = placement("out", shape, out_strides, dtype.itemsize)
    if c[2]:
        a, b, m, n = b, a, n, m
    flags = DTYPES.index(FLOATS[dtype]), a[2] != c[2], b[2] != c[2], 0, 0, 0, 0, 0
    return Product((m, n, a_shape[-1], math.prod(batches)), flags, (a[:2], b[:2], c[:2]), c[2])


def matmul(context: Context, a: Array, b: Array, out: Array | None = None, *, alpha: float = 1,
           beta: float = 0) -> Array:
    """alpha * a @ b + beta * out, for matrices or batches of them. Slices and transposes are read where they are."""
    float_type("a", a)
    dtype, size = a.dtype, a.dtype.itemsize
    require("b", b, dtype)
    shape = product_shape(a.shape, b.shape)
    if out is None:
        if beta != 0:
            raise Error("beta needs `out`")
        out = Array(context.queue, shape, dtype, allocator=a.allocator)
    require("out", out, dtype, shape)
    sizes, flags, (a_steps, b_steps, c_steps), is_transposed = product_of(dtype, a.shape, a.strides, b.shape, b.strides,
                                                                          out.strides)
    a_offset, b_offset = offset_of("a", a, size), offset_of("b", b, size)
    if is_transposed:
        a, b, a_offset, b_offset = b, a, b_offset, a_offset
    layout = (a_offset, *a_steps, b_offset, *b_steps, offset_of("out", out, size), *c_steps)
    operands = pack_operands(buffer_of(a).int_ptr, buffer_of(b).int_ptr, buffer_of(out).int_ptr, 0, 0, alpha, beta)
    record(out, context._gemm(pack_problem(sizes, layout, flags), operands, a.events + b.events + out.events))
    return out


class Linear(Layer):
    """activation(x @ weights + bias) * gate + residual, for an x of up to `max_rows` rows.

    `weights` is [k, n] in either storage order, so PyTorch's [n, k] goes in as `weights.T`. With a `dtype` such as
    "f16_q4_0", it is the bytes of a GGUF tensor, with a row for each of the n outputs. The layer copies the weights
    and the bias, unless `weights_in_place` lets it go on reading them.
    """

    def __init__(self, context: Context, weights: Array, max_rows: int, *, bias: Array | None = None,
                 activation: str = "none", gate: bool = False, residual: bool = False, dtype: str | None = None,
                 max_packings: int = 1, allocates_scratch: bool = True, weights_in_place: bool = False) -> None:
        require("weights", weights)
        if weights.ndim != 2:
            raise Error(f"weights must be a matrix, and has the shape {weights.shape}")
        dtype = dtype or float_type("weights", weights)
        place_of(dtype, DTYPES)
        floats, _, blocks = dtype.partition("_")
        if floats not in FLOATS.values():
            raise Error(f"Linear does not take {dtype}; Layer has every type")
        self._dtype = np.dtype(np.float32 if floats == "f32" else np.float16)
        if blocks in BLOCKS:
            size, size_in_bytes = BLOCKS[blocks]
            dense_place("weights", weights, np.dtype(np.uint8), weights.shape)
            if weights.shape[1] % size_in_bytes != 0:
                raise Error(f"a row of weights must be whole blocks of {size_in_bytes} bytes")
            n, k = weights.shape[0], weights.shape[1] // size_in_bytes * size
            b_layout, trans_b = MatrixLayout(offset_of("weights", weights, size_in_bytes) * size, k), False
        else:
            require("weights", weights, self._dtype)
            k, n = weights.shape
            ld, _, trans_b = placement("weights", weights.shape, weights.strides, self._dtype.itemsize)
            b_layout = MatrixLayout(offset_of("weights", weights, self._dtype.itemsize), ld)
        if bias is not None:
            _, offset = dense_place("bias", bias, self._dtype, (n,))
            bias = bias if weights_in_place and offset == 0 else bias.copy(context.queue)
        self._bias = bias
        self._bias_address = address(None if bias is None else buffer_of(bias))
        if pending := weights.events + ([] if bias is None else bias.events):
            cl.wait_for_events(pending)
        problem = Problem(max_rows, n, k, dtype=dtype, trans_b=trans_b, bias=bias is not None, activation=activation,
                          gate=gate, residual=residual,
                          layout=Layout(MatrixLayout(0, k), b_layout, MatrixLayout(0, n)))
        super().__init__(context, problem, buffer_of(weights), max_packings=max_packings,
                         allocates_scratch=allocates_scratch, weights_in_place=weights_in_place)

    def __call__(self, x: Array, out: Array | None = None, *, gate: Array | None = None, residual: Array | None = None,
                 clamp: tuple[float, float] = UNBOUNDED) -> Array:
        """`x` is [..., k], and the result [..., n]. With `out`, nothing is allocated. That may be the gate or the
        residual too."""
        if type(x) is not Array:
            require("x", x)
        leading = x.shape[:-1]
        shape = (*leading, self.longest.n)
        a, a_offset = dense_place("x", x, self._dtype, (*leading, self.longest.k))
        if out is None:
            out = Array(self.queue, shape, self._dtype, allocator=x.allocator)
        c, c_offset = dense_place("out", out, self._dtype, shape)
        added = added_offset = factor = factor_offset = 0
        wait_for = x.events + out.events
        if gate is not None:
            factor, factor_offset = dense_place("gate", gate, self._dtype, shape)
            wait_for += gate.events
        if residual is not None:
            added, added_offset = dense_place("residual", residual, self._dtype, shape)
            wait_for += residual.events
        operands = pack_operands(a, 0, c, self._bias_address, added, 1, 0, clamp, factor,
                                 (a_offset, 0, c_offset, added_offset, factor_offset))
        record(out, enqueued(library.gemmsmith_layer_enqueue, (self._handle, math.prod(leading), operands), wait_for))
        return out
