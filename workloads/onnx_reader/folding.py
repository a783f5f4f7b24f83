"""Evaluates operators on small tensors."""

import math
from collections.abc import Callable

import numpy as np
from onnx import numpy_helper

from .model import MOST_FOLDED, Array, Node, Sizes, attribute, numpy_type


def axes(node: Node, given: tuple[Array, ...]) -> Sizes | None:
    """They were an attribute before they became an input."""
    found = given[0] if given else attribute(node, "axes")
    return None if found is None else tuple(int(axis) for axis in found)


def sliced(node: Node, data: Array, *given: Array) -> Array:
    inputs = given or tuple(attribute(node, name) for name in ("starts", "ends", "axes"))
    starts, ends, along, steps = (*inputs, None, None)[:4]
    window = [slice(None)] * data.ndim
    for i, (start, end) in enumerate(zip(starts, ends)):
        window[i if along is None else along[i]] = slice(start, end, 1 if steps is None else steps[i])
    return data[tuple(window)]


def counted(_: Node, start: Array, end: Array, step: Array) -> Array:
    count = max(math.ceil((end.item() - start.item()) / step.item()), 0)
    # Only the length of a long one matters, and that takes no memory.
    return np.arange(start, end, step, dtype=start.dtype) if count <= MOST_FOLDED else np.broadcast_to(start, count)


# The operators with which exporters work out shapes. ONNX's own inference does not evaluate them.
FOLDS: dict[str, Callable[..., Array]] = {
    "Add": lambda _, x, y: x + y,
    "Cast": lambda node, x: x.astype(numpy_type(attribute(node, "to"))),
    "Ceil": lambda _, x: np.ceil(x),
    "Concat": lambda node, *parts: np.concatenate(parts, attribute(node, "axis")),
    "ConstantOfShape": lambda node, shape: np.broadcast_to(
        numpy_helper.to_array(attribute(node, "value", numpy_helper.from_array(np.zeros(1, "f")))).reshape(()), shape),
    "Div": lambda _, x, y: (x / y).astype(x.dtype),
    "Equal": lambda _, x, y: x == y,
    "Expand": lambda _, x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))),
    "Floor": lambda _, x: np.floor(x),
    "Gather": lambda node, x, indices: np.take(x, indices, attribute(node, "axis", 0)),
    "Identity": lambda _, x: x,
    "Mod": lambda _, x, y: x % y,
    "Mul": lambda _, x, y: x * y,
    "Neg": lambda _, x: -x,
    "Range": counted,
    "Reshape": lambda _, x, shape: x.reshape([x.shape[i] if size == 0 else size for i, size in enumerate(shape)]),
    "Slice": sliced,
    "Squeeze": lambda node, x, *given: np.squeeze(x, axes(node, given)),
    "Sub": lambda _, x, y: x - y,
    "Transpose": lambda node, x: np.transpose(x, attribute(node, "perm")),
    "Unsqueeze": lambda node, x, *given: np.expand_dims(x, axes(node, given) or ()),
    "Where": lambda _, condition, x, y: np.where(condition, x, y),
}
