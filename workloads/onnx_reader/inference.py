"""Works out the sizes of a model's tensors without running it."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .folding import FOLDS
from .inputs import Inputs, sizes_of
from .model import MOST_FOLDED, Array, Model, Node, Tensors, attribute, input_of, is_foreign

# Operators of onnxruntime, or newer than some onnx packages, whose result has the sizes of their first input.
KEEP_SIZES = {"BiasGelu", "FastGelu", "Gelu", "LayerNormalization", "MultiHeadAttention", "QuickGelu",
              "RMSNormalization", "RotaryEmbedding", "SimplifiedLayerNormalization", "SkipLayerNormalization",
              "SkipSimplifiedLayerNormalization"}


def stand_ins(node: Node) -> list[Node]:
    """Standard operators whose results have the same sizes. There are none for an unknown one."""
    first, result = input_of(node, 0), node.output[0]
    if node.op_type in KEEP_SIZES or (node.op_type == "GroupQueryAttention" and input_of(node, 1)):
        return [helper.make_node("Identity", [first], [name]) for name in node.output[::3] if name]  # the 4th is a sum
    if node.op_type == "MatMulNBits":
        sizes = helper.make_tensor("", onnx.TensorProto.INT64, [2], [attribute(node, "K"), attribute(node, "N")])
        return [helper.make_node("Constant", [], [f"{result} sizes"], value=sizes),
                helper.make_node("ConstantOfShape", [f"{result} sizes"], [f"{result} weights"]),
                helper.make_node("MatMul", [first, f"{result} weights"], [result])]
    if node.op_type in ("DynamicQuantizeMatMul", "MatMulIntegerToFloat"):
        return [helper.make_node("MatMul", node.input[:2], [f"{result} sums"]),
                helper.make_node("Cast", [f"{result} sums"], [result], to=onnx.TensorProto.FLOAT)]
    if node.op_type in ("FusedConv", "FusedGemm"):
        plain = helper.make_node(node.op_type.removeprefix("Fused"), node.input[:2], [result])
        plain.attribute.extend(node.attribute)
        return [plain]
    return [] if is_foreign(node) else [node]


class Inference:
    """ONNX's own inference, in turns with evaluating the operators that compute sizes."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        self.model = model
        self.values = model.values | {each.name: each.value for each in inputs.tensors
                                      if each.value is not None and each.value.size <= MOST_FOLDED}
        self.declared: dict[str, Any] = {}
        for name, element, sizes, _ in inputs.tensors:
            self.declare(name, element, sizes)
        for name, tensor in model.weights.items():
            self.declare(name, tensor.data_type, tensor.dims)
        # Where the file says what comes out of a vendor's operator, it knows best.
        for info in model.proto.graph.value_info:
            if is_foreign(model.producers.get(info.name)) and min(sizes_of(info, inputs.dims), default=-1) >= 0:
                self.declare(info.name, info.type.tensor_type.elem_type, sizes_of(info, inputs.dims))
        self.nodes = [each for node in model.nodes for each in stand_ins(node)]
        self.tensors = Tensors({}, {})

    def declare(self, name: str, element: int, sizes: Any) -> None:
        self.declared[name] = helper.make_tensor_value_info(name, element, sizes)

    def infer(self) -> None:
        self.nodes = [node for node in self.nodes if node.output[0] not in self.declared]
        needed = {name for node in self.nodes for name in node.input}
        known = [numpy_helper.from_array(value, name) for name, value in self.values.items() if name in needed]
        graph = helper.make_graph(self.nodes, "shapes", list(self.declared.values()), [], known)
        inferred = onnx.shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=self.model.proto.opset_import)).graph
        for info in (*inferred.input, *inferred.value_info):
            if info.name in self.tensors.shapes:
                continue
            tensor = info.type.tensor_type
            self.tensors.types[info.name] = tensor.elem_type
            if tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim):
                self.tensors.shapes[info.name] = tuple(dim.dim_value for dim in tensor.shape.dim)

    def value_of(self, node: Node) -> Array | None:
        if node.op_type == "Shape" and node.input[0] in self.tensors.shapes:
            sizes = self.tensors.shapes[node.input[0]]
            return np.array(sizes[attribute(node, "start"):attribute(node, "end")], np.int64)
        if node.op_type in FOLDS and all(name in self.values for name in node.input if name):
            return np.asarray(FOLDS[node.op_type](node, *(self.values.get(name) for name in node.input)))
        return None

    def fold(self) -> bool:
        before = len(self.declared)
        for node in self.nodes:
            if (value := self.value_of(node)) is not None:
                self.declare(node.output[0], numpy_helper.from_array(np.zeros(0, value.dtype)).data_type, value.shape)
                if value.size <= MOST_FOLDED:
                    self.values[node.output[0]] = value
        return len(self.declared) > before


def infer(model: Model, inputs: Inputs) -> Tensors:
    inference = Inference(model, inputs)
    inference.infer()
    while inference.fold():
        inference.infer()
    return inference.tensors
