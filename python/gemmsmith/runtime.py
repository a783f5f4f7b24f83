"""The C API as Python objects, on buffers. It has every data type and layout."""

from __future__ import annotations

import math
import os
import warnings
import weakref
from collections.abc import Iterable, Sequence
from ctypes import addressof, c_char_p, c_int32, c_int64, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import pyopencl as cl

from . import c_api
from .c_api import library

FilePath = str | os.PathLike[str]
Self = TypeVar("Self")
UNBOUNDED = (-math.inf, math.inf)


class Error(RuntimeError):
    """`kind` is "invalid_input", "unsupported", "build_failed", "opencl", "out_of_memory" or "internal"."""

    def __init__(self, message: str, kind: str = "invalid_input") -> None:
        super().__init__(message)
        self.kind = kind


def check(status: int) -> None:
    if status != 0:
        raise Error(library.gemmsmith_last_error().decode(errors="replace"), c_api.STATUSES[status])


def warn(lines: Iterable[bytes], depth: int = 3) -> None:
    if text := b"\n".join(lines):
        warnings.warn(text.decode(errors="replace"), RuntimeWarning, stacklevel=depth)


def place_of(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise Error(f"{name!r} is none of {', '.join(names)}")
    return names.index(name)


def address(buffer: cl.MemoryObjectHolder | None) -> int:
    return 0 if buffer is None else int(buffer.int_ptr)


def version() -> str:
    return str(library.gemmsmith_version().decode())


class MatrixLayout(NamedTuple):
    """Where a row-major matrix lies in its buffer, in elements."""

    offset: int
    ld: int
    stride: int = 0


class Layout(NamedTuple):
    a: MatrixLayout
    b: MatrixLayout
    c: MatrixLayout


class Offsets(NamedTuple):
    """How many elements further into its buffer each matrix lies in one call than the layout says."""

    a: int = 0
    b: int = 0
    c: int = 0
    residual: int = 0
    gate: int = 0


NO_OFFSETS = Offsets()

# A gemmsmith_problem, and the layout to which it points.
PackedProblem = tuple[bytes, object]
LayoutInC = c_int64 * 9


def pack_problem(sizes: Sequence[int], layout: Sequence[int] | None, flags: Sequence[int]) -> PackedProblem:
    """`flags` are the fields from `dtype` on."""
    kept = None if layout is None else LayoutInC.from_buffer_copy(c_api.LAYOUT.pack(*layout))
    return c_api.PROBLEM.pack(c_api.PROBLEM.size, *sizes, 0 if kept is None else addressof(kept), 0, *flags, 0), kept


def pack_operands(a: int, b: int, c: int, bias: int = 0, residual: int = 0, alpha: float = 1, beta: float = 0,
                  clamp: tuple[float, float] = UNBOUNDED, gate: int = 0, offsets: Sequence[int] = NO_OFFSETS,
                  of_integers: tuple[int, ...] = (0,) * 7) -> bytes:
    """A gemmsmith_operands, from the addresses of buffers."""
    return c_api.OPERANDS.pack(c_api.OPERANDS.size, a, b, c, bias, residual, alpha, beta, *clamp, *of_integers, 0, gate,
                               *offsets)


@dataclass(frozen=True)
class Problem:
    """C[m,n] = activation(alpha * A[m,k] * B[k,n] + beta * C + bias) * gate + residual, in `b` batches."""

    m: int
    n: int
    k: int
    b: int = 1
    dtype: str = "f32"
    trans_a: bool = False
    trans_b: bool = False
    bias: bool = False
    activation: str = "none"
    residual: bool = False
    float_output: bool = False
    layout: Layout | None = None
    gate: bool = False

    def _in_c(self) -> PackedProblem:
        flags = (place_of(self.dtype, c_api.DTYPES), self.trans_a, self.trans_b, self.bias,
                 place_of(self.activation, c_api.ACTIVATIONS), self.residual, self.float_output, self.gate)
        layout = self.layout and [value for matrix in self.layout for value in matrix]
        return pack_problem((self.m, self.n, self.k, self.b), layout, [int(flag) for flag in flags])


@dataclass(kw_only=True)
class Operands:
    """The buffers and scalars of a call. `scale` requantizes the sums of an 8-bit type."""

    a: cl.MemoryObjectHolder
    b: cl.MemoryObjectHolder | None = None
    c: cl.MemoryObjectHolder
    bias: cl.MemoryObjectHolder | None = None
    residual: cl.MemoryObjectHolder | None = None
    gate: cl.MemoryObjectHolder | None = None
    offsets: Offsets = NO_OFFSETS
    alpha: float = 1
    beta: float = 0
    clamp: tuple[float, float] = UNBOUNDED
    scale: float | None = None
    channel_requantization: cl.MemoryObjectHolder | None = None
    channel_scales: cl.MemoryObjectHolder | None = None
    a_zero: int = 0
    b_zero: int = 0
    c_zero: int = 0

    def _in_c(self) -> bytes:
        multiplier, shift = c_int32(), c_int32()
        if self.scale is not None:
            check(library.gemmsmith_requantization(self.scale, multiplier, shift))
        of_integers = (address(self.channel_requantization), address(self.channel_scales), multiplier.value,
                       shift.value, self.a_zero, self.b_zero, self.c_zero)
        return pack_operands(address(self.a), address(self.b), address(self.c), address(self.bias),
                             address(self.residual), self.alpha, self.beta, self.clamp, address(self.gate),
                             self.offsets, of_integers)


def enqueued(function: Any, arguments: Sequence[Any], wait_for: Sequence[cl.Event]) -> cl.Event:
    done = c_void_p()
    check(function(*arguments, len(wait_for), b"".join([c_api.HANDLE.pack(event.int_ptr) for event in wait_for]), done))
    return cl.Event.from_int_ptr(done.value or 0, False)


class Handle:
    """Owns an object of the C API. As in C++, copies share it."""

    def __init__(self, destroy: Any) -> None:
        self._handle = c_void_p()
        weakref.finalize(self, destroy, self._handle)

    def __copy__(self: Self) -> Self:
        return self

    def __deepcopy__(self: Self, memo: object) -> Self:
        return self


class Context(Handle):
    """A selector and the compiled programs for the device of one queue, which must be in order for a layer.

    `model` is a model file or a results folder; without it, the included selectors choose. `precompiled` is a file
    from `gemmsmith precompile`, or its content. An empty `cache_folder` keeps no programs on disk.
    """

    def __init__(self, queue: cl.CommandQueue, model: FilePath | None = None, *,
                 precompiled: FilePath | bytes | None = None, cache_folder: FilePath | None = None,
                 family_folder: FilePath | None = None) -> None:
        options = c_api.ContextOptions()
        if isinstance(precompiled, bytes):
            options.precompiled_data, options.precompiled_size = precompiled, len(precompiled)
            precompiled = None
        for name, path in (("model", model), ("precompiled", precompiled), ("cache_folder", cache_folder),
                           ("family_folder", family_folder)):
            setattr(options, name, None if path is None else os.fsencode(path))
        self.queue = queue
        super().__init__(library.gemmsmith_context_destroy)
        check(library.gemmsmith_context_create(queue.context.int_ptr, queue.device.int_ptr, options, self._handle))
        self._said: list[bytes] = []
        warn(self._news())

    def _news(self) -> list[bytes]:
        """The lines of the context's warning that are new since the last call."""
        lines: list[bytes] = library.gemmsmith_context_warning(self._handle).splitlines()
        news, self._said = lines[len(self._said):], lines
        return news

    @property
    def builds(self) -> int:
        """How many programs it has compiled from source."""
        return int(library.gemmsmith_context_builds(self._handle))

    def gemm(self, problem: Problem, operands: Operands, wait_for: Sequence[cl.Event] = ()) -> cl.Event:
        """Enqueues one GEMM. The first call with a problem may compile, check and allocate."""
        return self._gemm(problem._in_c(), operands._in_c(), wait_for)

    def _gemm(self, problem: PackedProblem, operands: bytes, wait_for: Sequence[cl.Event]) -> cl.Event:
        done = enqueued(library.gemmsmith_gemm, (self._handle, self.queue.int_ptr, problem[0], operands), wait_for)
        if news := self._news():
            warn(news, depth=4)
        return done


class Layer(Handle):
    """A GEMM for every length from 1 on, whose calls never allocate or compile.

    `longest` is the problem at its greatest length, and `varying` has the letters of the sizes that grow with it.
    Without `weights`, each call takes B. The layer has its own copy of them, unless `weights_in_place` lets it go on
    reading their buffer.
    """

    def __init__(self, context: Context, longest: Problem, weights: cl.MemoryObjectHolder | None = None, *,
                 varying: str = "m", max_packings: int = 1, allocates_scratch: bool = True,
                 weights_in_place: bool = False) -> None:
        sizes = sum(1 << place_of(size, c_api.SIZES) for size in set(varying))
        options = c_api.LayerOptions(max_packings=max(max_packings, 0), varying=sizes,
                                     allocates_scratch=allocates_scratch, weights_in_place=weights_in_place)
        self.queue = context.queue
        self.longest = longest
        super().__init__(library.gemmsmith_layer_destroy)
        problem = longest._in_c()
        check(library.gemmsmith_layer_create(context._handle, self.queue.int_ptr, problem[0], address(weights),
                                             options, self._handle))
        # A memory pool would otherwise hand the buffer out again.
        self._weights = weights if self.reads_weights_in_place else None
        self._scratch: cl.MemoryObjectHolder | None = None
        self._context = context
        own = library.gemmsmith_layer_warning(self._handle).splitlines()
        news = context._news()
        subjects = {line.partition(b": ")[0] for line in context._said}
        warn([*news, *(line for line in own if line.partition(b": ")[0] not in subjects)])

    def enqueue(self, length: int, operands: Operands, wait_for: Sequence[cl.Event] = ()) -> cl.Event:
        return enqueued(library.gemmsmith_layer_enqueue, (self._handle, length, operands._in_c()), wait_for)

    @property
    def scratch_bytes(self) -> int:
        """The memory that a call needs, which holds nothing between calls."""
        return int(library.gemmsmith_layer_scratch_bytes(self._handle))

    def use_scratch(self, buffer: cl.MemoryObjectHolder) -> None:
        check(library.gemmsmith_layer_use_scratch(self._handle, address(buffer)))
        self._scratch = buffer
        warn(self._context._news())

    @property
    def packings(self) -> int:
        """How many forms of the weights it holds."""
        return int(library.gemmsmith_layer_packings(self._handle))

    @property
    def reads_weights_in_place(self) -> bool:
        """Only with `weights_in_place`. If so, the buffer of the weights must stay unchanged."""
        return bool(library.gemmsmith_layer_reads_weights_in_place(self._handle))

    def config(self, length: int) -> str:
        """The configuration that runs this length."""
        text = c_char_p()
        check(library.gemmsmith_layer_config(self._handle, length, text))
        return (text.value or b"").decode()


def share_scratch(layers: Iterable[Layer]) -> int:
    """Gives layers of one queue one scratch buffer, and returns its size. One thread at a time may then call them."""
    needy = [layer for layer in layers if layer.scratch_bytes > 0]
    if not needy:
        return 0
    if any(layer.queue != needy[0].queue for layer in needy):
        raise Error("layers can share scratch memory only on one queue")
    size = max(layer.scratch_bytes for layer in needy)
    buffer = cl.Buffer(needy[0].queue.context, cl.mem_flags.READ_WRITE, size)
    for layer in needy:
        layer.use_scratch(buffer)
    return size
