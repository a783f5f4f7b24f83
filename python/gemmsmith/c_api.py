"""gemmsmith/gemmsmith.h, for ctypes."""

import ctypes
import struct
from ctypes import POINTER, Structure, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint, c_void_p
from typing import Any

from .installation import NATIVE, missing_libraries

# In the order of the header's enumerations.
STATUSES = ("ok", "invalid_input", "unsupported", "build_failed", "opencl", "out_of_memory", "internal")
DTYPES = ("f32", "f16", "f16_acc16", "qasymm8", "qasymm8_signed", "qsymm8", "qsymm8_per_channel", "bf16", "f16_q4_0",
          "f16_q8_0", "f32_q4_0", "f32_q8_0", "u8s8_per_channel", "f16_q5_0", "f16_q4_k", "f16_q6_k", "f32_q5_0",
          "f32_q4_k", "f32_q6_k")
ACTIVATIONS = ("none", "relu", "relu6", "gelu", "gelu_tanh", "silu", "clamp")
SIZES = ("m", "n", "k", "b")


def fields(ctype: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, ctype) for name in names.split()]


class Sized(Structure):
    _fields_ = fields(c_size_t, "struct_size")

    def __init__(self, **values: Any) -> None:
        super().__init__(ctypes.sizeof(self), **values)


# A call has no time to fill a Structure, so these are packed to bytes. Their fields are in the header's order.
LAYOUT = struct.Struct("9q")
PROBLEM = struct.Struct("N 4q P 10i")
OPERANDS = struct.Struct("N 5P 4f 2P 6i P 5q")
HANDLE = struct.Struct("P")


class ContextOptions(Sized):
    _fields_ = [*fields(c_char_p, "model cache_folder family_folder precompiled precompiled_data"),
                ("precompiled_size", c_size_t)]


class LayerOptions(Sized):
    _fields_ = [("max_packings", c_size_t), *fields(c_int, "varying allocates_scratch weights_in_place reserved")]


EVENTS = [c_uint, c_char_p, POINTER(c_void_p)]
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "last_error": (c_char_p, []),
    "version": (c_char_p, []),
    "requantization": (c_int, [ctypes.c_double, POINTER(c_int32), POINTER(c_int32)]),
    "context_create": (c_int, [c_void_p, c_void_p, POINTER(ContextOptions), POINTER(c_void_p)]),
    "context_destroy": (None, [c_void_p]),
    "context_builds": (c_size_t, [c_void_p]),
    "context_warning": (c_char_p, [c_void_p]),
    "gemm": (c_int, [c_void_p, c_void_p, c_char_p, c_char_p, *EVENTS]),
    "layer_create": (c_int, [c_void_p, c_void_p, c_char_p, c_void_p, POINTER(LayerOptions), POINTER(c_void_p)]),
    "layer_destroy": (None, [c_void_p]),
    "layer_enqueue": (c_int, [c_void_p, c_int64, c_char_p, *EVENTS]),
    "layer_scratch_bytes": (c_size_t, [c_void_p]),
    "layer_use_scratch": (c_int, [c_void_p, c_void_p]),
    "layer_packings": (c_size_t, [c_void_p]),
    "layer_reads_weights_in_place": (c_int, [c_void_p]),
    "layer_config": (c_int, [c_void_p, c_int64, POINTER(c_char_p)]),
    "layer_warning": (c_char_p, [c_void_p]),
}


def load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(NATIVE / "libgemmsmith.so"))
    except OSError as error:
        raise ImportError(missing_libraries("libgemmsmith.so") or str(error)) from error
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(loaded, "gemmsmith_" + name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = load()
