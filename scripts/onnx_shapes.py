#!/usr/bin/env python3
"""Prints the GEMMs of an ONNX model as a shapes file for gemmsmith.

Example:
  gemmsmith-onnx-shapes model.onnx --dim batch_size=1 --dim sequence_length=128 > shapes.csv
"""

import argparse
import csv
import math
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

try:
    import numpy as np
    import onnx
    from google.protobuf.message import DecodeError
    from onnx import helper, numpy_helper
except ImportError:
    sys.exit(f"{sys.executable} lacks the onnx package: apt install python3-onnx, or pip install onnx")

Array = Any
Node = Any
Sizes = tuple[int, ...]

MOST_FOLDED = 4096  # elements; a larger tensor is data, and no shape depends on its values
OPERANDS = {"Gemm": 1, "MatMul": 1, "MatMulInteger": 1, "QLinearMatMul": 3, "Conv": 1, "ConvInteger": 1,
            "QLinearConv": 3}
MAY_HIDE_GEMMS = {"Attention", "ConvTranspose", "Einsum", "GRU", "LSTM", "RNN", "If", "Loop", "Scan"}
# Floats are left open, for gemmsmith's --dtype.
DATA_TYPES = {onnx.TensorProto.FLOAT: "", onnx.TensorProto.FLOAT16: "f16",
              onnx.TensorProto.UINT8: "qasymm8", onnx.TensorProto.INT8: "qasymm8_signed"}


class InputError(Exception):
    pass


class Gemm(NamedTuple):
    m: int
    n: int
    k: int
    b: int = 1
    trans_a: int = 0
    trans_b: int = 0
    rhs_constant: int = 1
    dtype: str = ""


def attribute(node: Node, name: str, usual: Any = None) -> Any:
    return next((helper.get_attribute_value(each) for each in node.attribute if each.name == name), usual)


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


# The operators with which exporters work out shapes. ONNX's own inference does not evaluate them.
FOLDS: dict[str, Callable[..., Array]] = {
    "Add": lambda _, x, y: x + y,
    "Cast": lambda node, x: x.astype(
        numpy_helper.to_array(helper.make_tensor("", attribute(node, "to"), [], [0])).dtype),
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
    "Range": lambda _, start, end, step: np.arange(start, end, step, dtype=start.dtype),
    "Reshape": lambda _, x, shape: x.reshape([x.shape[i] if size == 0 else size for i, size in enumerate(shape)]),
    "Slice": sliced,
    "Squeeze": lambda node, x, *given: np.squeeze(x, axes(node, given)),
    "Sub": lambda _, x, y: x - y,
    "Transpose": lambda node, x: np.transpose(x, attribute(node, "perm")),
    "Unsqueeze": lambda node, x, *given: np.expand_dims(x, axes(node, given) or ()),
    "Where": lambda _, condition, x, y: np.where(condition, x, y),
}


def constant_of(node: Node) -> Any:
    value = helper.get_attribute_value(node.attribute[0])
    return value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(
        np.array(value, np.float32 if "float" in node.attribute[0].name else None))


def is_foreign(node: Node | None) -> bool:
    return node is not None and node.domain not in ("", "ai.onnx")


def sizes_of(info: Any, dims: dict[str, int]) -> Sizes:
    """With -1 for one that is open."""
    return tuple(dim.dim_value if dim.HasField("dim_value") else dims.get(dim.dim_param, -1)
                 for dim in info.type.tensor_type.shape.dim)


def depths(node: Node, a: Sizes, b: Sizes) -> tuple[int, int]:
    """The size that is summed over, as each operand has it."""
    if "Conv" in node.op_type:
        return a[1], b[1] * attribute(node, "group", 1)
    if node.op_type == "Gemm":
        return a[1 - attribute(node, "transA", 0)], b[attribute(node, "transB", 0)]
    return a[-1], b[-min(len(b), 2)]


class Graph:
    """A model without its weights' values, in which every size that can be known is."""

    def __init__(self, model: Any, dims: dict[str, int], inputs: dict[str, Sizes]) -> None:
        self.model = model
        graph = model.graph
        tensors = {tensor.name: tensor for tensor in graph.initializer}
        tensors |= {node.output[0]: constant_of(node) for node in graph.node if node.op_type == "Constant"}
        self.nodes = [node for node in graph.node if node.op_type != "Constant"]
        self.constants = set(tensors)
        for node in self.nodes:
            if node.op_type not in MAY_HIDE_GEMMS and all(name in self.constants for name in node.input if name):
                self.constants.update(node.output)
        self.producers = {name: node for node in self.nodes for name in node.output}
        self.values = {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()
                       if math.prod(tensor.dims) <= MOST_FOLDED and tensor.data_location != onnx.TensorProto.EXTERNAL}
        self.inputs = fixed_inputs([each for each in graph.input if each.name not in tensors], dims, inputs)
        self.inputs += [helper.make_tensor_value_info(name, tensor.data_type, tensor.dims)
                        for name, tensor in tensors.items() if name not in self.values]
        # Only the file knows what comes out of a vendor's operator.
        self.inputs += [helper.make_tensor_value_info(each.name, each.type.tensor_type.elem_type, sizes_of(each, dims))
                        for each in graph.value_info if is_foreign(self.producers.get(each.name))
                        and min(sizes_of(each, dims), default=-1) >= 0]
        self.shapes: dict[str, Sizes] = {}
        self.types: dict[str, int] = {}
        self.lacking_types: set[str] = set()
        self.infer()
        while self.fold():
            self.infer()

    def infer(self) -> None:
        known = [numpy_helper.from_array(value, name) for name, value in self.values.items()]
        inputs = self.inputs + [helper.make_tensor_value_info(each.name, each.data_type, each.dims) for each in known]
        nodes = [node for node in self.nodes if node.output[0] not in self.values]
        graph = helper.make_graph([node for node in nodes if not is_foreign(node)], "shapes", inputs, [], known)
        model = helper.make_model(graph, opset_imports=self.model.opset_import)
        for info in (*inputs, *onnx.shape_inference.infer_shapes(model).graph.value_info):
            tensor = info.type.tensor_type
            self.types[info.name] = tensor.elem_type
            if tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim):
                self.shapes[info.name] = tuple(dim.dim_value for dim in tensor.shape.dim)

    def fold(self) -> bool:
        before = len(self.values)
        for node in self.nodes:
            if node.output[0] in self.values:
                continue
            if node.op_type == "Shape" and node.input[0] in self.shapes:
                value = np.array(self.shapes[node.input[0]][attribute(node, "start"):attribute(node, "end")], np.int64)
            elif node.op_type in FOLDS and all(name in self.values for name in node.input if name):
                value = np.asarray(FOLDS[node.op_type](node, *(self.values.get(name) for name in node.input)))
            else:
                continue
            if value.size <= MOST_FOLDED:
                self.values[node.output[0]] = value
        return len(self.values) > before

    def before_dequantizing(self, name: str) -> str | None:
        node = self.producers.get(name)
        if node is not None and node.op_type in ("Identity", "Reshape", "Transpose"):
            return self.before_dequantizing(node.input[0])
        return str(node.input[0]) if node is not None and node.op_type == "DequantizeLinear" else None

    def data_type(self, lhs: str, rhs: str) -> str:
        """A float operator between DequantizeLinear nodes stands for a quantized one."""
        element = self.types[self.before_dequantizing(rhs) and self.before_dequantizing(lhs) or lhs]
        if element not in DATA_TYPES:
            self.lacking_types.add(onnx.TensorProto.DataType.Name(element))
        return DATA_TYPES.get(element, "")

    def gemm(self, node: Node) -> Gemm | None:
        lhs, rhs = node.input[0], node.input[OPERANDS[node.op_type]]
        a, b, c = (self.shapes.get(name) for name in (lhs, rhs, node.output[0]))
        if a and b and len(set(depths(node, a, b))) > 1:
            raise ValueError(f"{node.name or node.op_type} gets {a} and {b}")
        if a is None or b is None or c is None:
            return None
        if "Conv" in node.op_type:
            groups = attribute(node, "group", 1)
            gemm = Gemm(c[0] * math.prod(c[2:]), b[0] // groups, math.prod(b[1:]), groups)
        elif node.op_type == "Gemm":
            trans_a, trans_b = attribute(node, "transA", 0), attribute(node, "transB", 0)
            gemm = Gemm(c[0], c[1], a[1 - trans_a], 1, trans_a, trans_b)
        else:
            m, n = a[-2] if len(a) > 1 else 1, b[-1] if len(b) > 1 else 1
            batches = math.prod(np.broadcast_shapes(a[:-2], b[:-2]))
            gemm = Gemm(batches * m, n, a[-1]) if math.prod(b[:-2]) == 1 else Gemm(m, n, a[-1], batches)
        return gemm._replace(rhs_constant=int(rhs in self.constants), dtype=self.data_type(lhs, rhs))


def fixed_inputs(inputs: list[Any], dims: dict[str, int], given: dict[str, Sizes]) -> list[Any]:
    names = {dim.dim_param for each in inputs for dim in each.type.tensor_type.shape.dim} - {""}
    for option, wanted, known in (("--dim", set(dims), names), ("--input", set(given), {i.name for i in inputs})):
        if unknown := sorted(wanted - known):
            listed = ", ".join(sorted(known)) or "none"
            raise InputError(f"{option} {unknown[0]} is not in the model, which has: {listed}")
    fixed, missing = [], set()
    for each in inputs:
        tensor = each.type.tensor_type
        sizes = given.get(each.name, sizes_of(each, dims))
        missing |= {f"--dim {dim.dim_param}=N" if dim.dim_param else f"--input {each.name}=NxNx..."
                    for dim, size in zip(tensor.shape.dim, sizes) if size < 0}
        has_shape = tensor.HasField("shape") or each.name in given
        fixed.append(helper.make_tensor_value_info(each.name, tensor.elem_type, sizes) if has_shape else each)
    if missing:
        raise InputError(f"some sizes are open; give {' '.join(sorted(missing))}")
    return fixed


def write_shapes(graph: Graph) -> None:
    counts: Counter[Gemm] = Counter()
    labels: dict[Gemm, str] = {}
    left_out: Counter[str] = Counter()
    for node in graph.nodes:
        if is_foreign(node) or node.op_type in MAY_HIDE_GEMMS:
            left_out[f"{node.op_type}, which this script does not look into"] += 1
        elif node.op_type in OPERANDS and (gemm := graph.gemm(node)) is None:
            left_out[f"{node.op_type} whose sizes cannot be worked out"] += 1
        elif node.op_type in OPERANDS and gemm is not None and min(gemm[:4]) > 0:
            counts[gemm] += 1
            labels.setdefault(gemm, node.name or node.op_type)
    for what, count in left_out.items():
        print(f"warning: left out {count} of {what}", file=sys.stderr)
    for name in sorted(graph.lacking_types):
        print(f"warning: gemmsmith has no {name}, so those shapes take its --dtype", file=sys.stderr)
    if not counts:
        raise InputError("no GEMM was found in it")
    print(*Gemm._fields, "count", "label", sep=",")
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for gemm, count in counts.items():
        is_formula = labels[gemm].lstrip("'").startswith(tuple("=+-@\t\r"))  # to a spreadsheet
        writer.writerow([*gemm, count, "'" * is_formula + labels[gemm]])


def named_sizes(text: str) -> tuple[str, Sizes]:
    name, _, sizes = text.rpartition("=")
    if not name or not all(size.isdecimal() for size in sizes.split("x")):
        raise argparse.ArgumentTypeError(f"'{text}' is not like batch=1 or image=1x3x224x224")
    return name, tuple(int(size) for size in sizes.split("x"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--dim", type=named_sizes, action="append", default=[], metavar="NAME=N",
                        help="the value of a symbolic dimension")
    parser.add_argument("--input", type=named_sizes, action="append", default=[], metavar="NAME=NxNx...",
                        help="all sizes of an input")
    arguments = parser.parse_args()
    if any(len(sizes) != 1 for _, sizes in arguments.dim):
        parser.error("--dim takes one size")
    try:
        model = onnx.load(arguments.model, load_external_data=False)
        write_shapes(Graph(model, {name: sizes[0] for name, sizes in arguments.dim}, dict(arguments.input)))
    except DecodeError:
        parser.exit(2, f"{arguments.model}: is not an ONNX model\n")
    except (InputError, OSError) as error:
        parser.exit(2, f"{arguments.model}: {error}\n")
    except (ValueError, IndexError, onnx.shape_inference.InferenceError) as error:
        parser.exit(2, f"{arguments.model}: its sizes do not fit together: {error}\n")


if __name__ == "__main__":
    main()
