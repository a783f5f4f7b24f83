"""Which of gemmsmith's data types computes a product."""

import math

import numpy as np
from onnx import TensorProto

from .model import Node, attribute, input_of
from .products import Call

# Single precision is left open, for gemmsmith's --dtype.
FLOATS = {TensorProto.FLOAT: "", TensorProto.FLOAT16: "f16", TensorProto.BFLOAT16: "bf16"}
# The place of B's zero point among the inputs. Its scale, if it has one, is next to it.
ZERO_POINTS = {"MatMulInteger": 3, "ConvInteger": 3, "QLinearMatMul": 5, "QLinearConv": 5, "QGemm": 5,
               "MatMulIntegerToFloat": 5, "DynamicQuantizeMatMul": 3, "DynamicQuantizeLSTM": 9, "DequantizeLinear": 2}


def dequantizers(call: Call) -> tuple[Node, Node] | None:
    """A float operator between two of them stands for a quantized one."""
    lhs, rhs = (call.model.source(name, "DequantizeLinear", through=("Identity", "Reshape", "Transpose"))
                for name in (call.lhs, call.rhs))
    return None if lhs is None or rhs is None else (lhs, rhs)


def block_type(call: Call, warnings: set[str]) -> str:
    bits = attribute(call.node, "bits", 4)
    activations = "f16" if call.tensors.types.get(call.lhs) == TensorProto.FLOAT16 else "f32"
    name = f"{activations}_q{4 if bits <= 4 else 8}_0"
    if bits not in (4, 8) or attribute(call.node, "block_size") != 32 or input_of(call.node, 3):
        warnings.add(f"{name} stands in for MatMulNBits, but has blocks of 32 and no zero points")
    return name


def integer_type(call: Call, a: int, b: int, node: Node, warnings: set[str]) -> str:
    """`node` has the zero point and the scale of B."""
    place = ZERO_POINTS[node.op_type]
    zero = input_of(node, place)
    given = [zero] if node.op_type.endswith("Integer") else [zero, input_of(node, place - 1)]
    is_per_channel = any(math.prod(call.tensors.shapes.get(name, ())) > 1 for name in given)
    is_symmetric = not np.any(call.model.values.get(zero, 0))
    if b == TensorProto.INT8 and (a == TensorProto.UINT8 or is_per_channel):
        name = "u8s8_per_channel" if a == TensorProto.UINT8 else "qsymm8_per_channel"
        is_exact = is_symmetric
    else:
        name = "qasymm8" if b == TensorProto.UINT8 else "qasymm8_signed"
        is_exact = a == b and not is_per_channel
    if not is_exact:
        warnings.add(f"{name} stands in for products whose signs or zero points it does not have")
    return name


def data_type(call: Call, warnings: set[str]) -> str:
    types, node = call.tensors.types, call.node
    if node.op_type == "MatMulNBits":
        return block_type(call, warnings)
    if node.op_type in ZERO_POINTS:
        a = TensorProto.UINT8 if node.op_type.startswith("DynamicQuantize") else types.get(call.lhs, 0)
        return integer_type(call, a, types.get(call.rhs, 0), node, warnings)
    if found := dequantizers(call):
        a, b = (types.get(each.input[0], 0) for each in found)
        if {a, b} <= {TensorProto.INT8, TensorProto.UINT8}:
            return integer_type(call, a, b, found[1], warnings)
    element = types.get(call.lhs, 0)
    if element not in FLOATS:
        warnings.add(f"gemmsmith has no {TensorProto.DataType.Name(element)}, so those shapes take its --dtype")
    return FLOATS.get(element, "")
