"""Tuned GEMMs on pyopencl's queues and arrays. docs/bindings.md is the guide."""

from .arrays import Linear, matmul
from .runtime import Context, Error, Layer, Layout, MatrixLayout, Offsets, Operands, Problem, share_scratch, version

__all__ = ["Context", "Error", "Layer", "Layout", "Linear", "MatrixLayout", "Offsets", "Operands", "Problem",
           "matmul", "share_scratch"]
__version__ = version()
