"""What holds for a model whatever the sizes of its inputs: its nodes, its weights, and how they are connected."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

Array = Any
Node = Any
Sizes = tuple[int, ...]

MOST_FOLDED = 4096  # elements; a larger tensor is data, and no shape depends on its values


class InputError(Exception):
    pass


class Tensors(NamedTuple):
    """By name, as far as they are known."""

    shapes: dict[str, Sizes]
    types: dict[str, int]


def attribute(node: Node, name: str, usual: Any = None) -> Any:
    return next((helper.get_attribute_value(each) for each in node.attribute if each.name == name), usual)


def input_of(node: Node, place: int) -> str:
    """Empty for an optional one that is left out."""
    return str(node.input[place]) if place < len(node.input) else ""


def is_foreign(node: Node | None) -> bool:
    return node is not None and node.domain not in ("", "ai.onnx")


def subgraphs(node: Node) -> list[Any]:
    return [each.g for each in node.attribute if each.HasField("g")]


def graphs_within(graph: Any) -> Iterator[Any]:
    yield graph
    for node in graph.node:
        for subgraph in subgraphs(node):
            yield from graphs_within(subgraph)


def numpy_type(element: int) -> Any:
    return numpy_helper.to_array(helper.make_tensor("", element, [0], [])).dtype


def constant_of(node: Node) -> Any:
    value = helper.get_attribute_value(node.attribute[0])
    return value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(
        np.array(value, np.float32 if "float" in node.attribute[0].name else None))


class Model:
    def __init__(self, proto: Any) -> None:
        if not proto.graph.node:
            raise InputError("is not an ONNX model, or has no operators")
        self.proto = proto
        graphs = list(graphs_within(proto.graph))
        nodes = [node for graph in graphs for node in graph.node]
        self.weights = {tensor.name: tensor for graph in graphs for tensor in graph.initializer}
        self.weights |= {node.output[0]: constant_of(node) for node in nodes if node.op_type == "Constant"}
        self.values = {name: numpy_helper.to_array(tensor) for name, tensor in self.weights.items()
                       if math.prod(tensor.dims) <= MOST_FOLDED and tensor.data_location != onnx.TensorProto.EXTERNAL}
        self.inputs = [each for each in proto.graph.input if each.name not in self.weights]
        self.outputs = {each.name for graph in graphs for each in graph.output}

        self.nodes = [node for node in proto.graph.node if node.op_type != "Constant"]
        self.all_nodes = [node for node in nodes if node.op_type != "Constant"]  # also those of branches and loops
        self.labels = [node.name or node.op_type for node in self.all_nodes]
        self.producers = {name: node for node in self.all_nodes for name in node.output}
        self.consumers: dict[str, list[Node]] = defaultdict(list)
        self.constants = set(self.weights)
        for place, node in enumerate(self.all_nodes):
            node.name = f"node{place}"  # a profile knows nodes by their names, which a file may repeat or leave out
            for name in set(node.input):
                self.consumers[name].append(node)
            if not subgraphs(node) and all(name in self.constants for name in node.input if name):
                self.constants.update(node.output)

    @staticmethod
    def place_of(node: Node) -> int:
        return int(node.name.removeprefix("node"))

    def only_consumer(self, name: str) -> Node | None:
        nodes = self.consumers[name]
        return nodes[0] if len(nodes) == 1 and name not in self.outputs else None

    def weights_behind(self, names: Iterable[str]) -> list[Any]:
        """Exporters may cut, join or convert a weight before its use."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) in self.constants and name not in found:
                found.add(name)
                pending += self.producers[name].input if name in self.producers else []
        return [self.weights[name] for name in found if name in self.weights]

    def source(self, name: str, operator: str, through: tuple[str, ...]) -> Node | None:
        """The `operator` that a tensor comes from, with none but those operators in between."""
        for _ in self.all_nodes:  # a damaged file may have a cycle
            node = self.producers.get(name)
            if node is None or node.op_type == operator:
                return node
            if node.op_type not in through:
                break
            name = node.input[0]
        return None
