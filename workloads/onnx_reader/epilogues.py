"""The nodes after a product that its kernel can do as well: a bias, an activation and a residual."""

import math
from collections.abc import Callable

import numpy as np

from .folding import FOLDS
from .model import Array, Model, Node, attribute
from .products import Call, Gemm

erf = np.vectorize(math.erf)

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x ** 3))) / 2,
    "silu": lambda x: x / (1 + np.exp(-x)),
}
ELEMENTWISE: dict[str, Callable[..., Array]] = {
    **{name: FOLDS[name] for name in ("Add", "Div", "Mul", "Neg", "Sub")},
    "Clip": lambda node, x, low=None, high=None: np.clip(
        x, attribute(node, "min", -np.inf) if low is None else low,
        attribute(node, "max", np.inf) if high is None else high),
    "Erf": lambda _, x: erf(x),
    "FastGelu": lambda _, x: ACTIVATIONS["gelu_tanh"](x),
    "Gelu": lambda node, x: ACTIVATIONS["gelu_tanh" if attribute(node, "approximate") == b"tanh" else "gelu"](x),
    "Pow": lambda _, x, y: x ** y,
    "QuickGelu": lambda node, x: x / (1 + np.exp(-attribute(node, "alpha", 1.702) * x)),
    "Relu": lambda _, x: np.maximum(x, 0),
    "Sigmoid": lambda _, x: 1 / (1 + np.exp(-x)),
    "Tanh": lambda _, x: np.tanh(x),
}
PROBES = np.linspace(-8, 8, 65)
AT_PROBES = {name: function(PROBES) for name, function in ACTIVATIONS.items()}
FUSED = {b"Relu": "relu", b"Clip": "clamp"}  # by the attribute of onnxruntime's FusedConv and FusedGemm


def activation_after(model: Model, name: str) -> tuple[str, str]:
    """Its name and its result. Exporters spell one function in many ways, so the nodes are tried on numbers."""
    values = {name: PROBES}
    waiting = {model.place_of(node) for node in model.consumers[name]}
    while waiting and model.outputs.isdisjoint(values):
        node = model.all_nodes[min(waiting)]
        waiting.remove(min(waiting))
        operands = [values.get(each, model.values.get(each)) for each in node.input]
        if node.op_type not in ELEMENTWISE or node.output[0] in values or any(
                each and each not in values and (value is None or value.size != 1)
                for each, value in zip(node.input, operands)):
            break
        with np.errstate(all="ignore"):
            result = values[node.output[0]] = np.ravel(ELEMENTWISE[node.op_type](node, *operands))
        error, nearest = min((np.abs(result - expected).max(), each) for each, expected in AT_PROBES.items())
        is_known = error < 5e-3  # the constants may be halves
        if not waiting and (is_known or (node.op_type == "Clip" and node.input[0] == name)):
            return nearest if is_known else "clamp", node.output[0]
        waiting |= {model.place_of(each) for each in model.consumers[node.output[0]]}
    return "none", name


class Chain:
    """Follows a product's result through the nodes that alone consume it."""

    def __init__(self, call: Call) -> None:
        self.model, self.shapes, self.start = call.model, call.tensors.shapes, call.node
        self.name = call.node.output[0]

    def take(self, *operators: str, operand: Callable[[str], bool] | None = None) -> Node | None:
        node = self.model.only_consumer(self.name)
        if node is None or node.op_type not in operators:
            return None
        if operand and not any(operand(each) for each in node.input if each != self.name):
            return None
        self.name = node.output[0]
        return node

    def is_bias(self, name: str) -> bool:
        sizes = self.shapes.get(name, ())
        return name in self.model.constants and max(sizes, default=0) == math.prod(sizes) > 1

    def is_residual(self, name: str) -> bool:
        """Where two products are added, it is the later that has a residual."""
        producer = self.model.producers.get(name)
        is_ready = producer is None or self.model.place_of(producer) < self.model.place_of(self.start)
        return is_ready and self.shapes.get(name) == self.shapes.get(self.name, ())


def with_epilogue(call: Call, gemm: Gemm) -> Gemm:
    chain, operator = Chain(call), call.node.op_type
    if gemm.dtype.startswith(("q", "u8")):
        if operator.endswith("Integer"):
            gemm = gemm._replace(bias=int(chain.take("Add") is not None))  # in integers, before the scales
            gives_floats = chain.take("Cast") is not None and chain.take("Mul") is not None
        else:
            ahead = Chain(call)
            ahead.take("Relu", "Clip")  # the range of the integers does that
            gives_floats = not operator.startswith("Q") and ahead.take("QuantizeLinear") is None
        if not gives_floats:
            return gemm
        gemm = gemm._replace(float_output=1)
    if chain.take("BatchNormalization") or chain.take("Add", operand=chain.is_bias):
        gemm = gemm._replace(bias=1)
    if node := chain.take("BiasGelu", "FastGelu", operand=chain.is_bias):
        gemm = gemm._replace(bias=1, activation="gelu" if node.op_type == "BiasGelu" else "gelu_tanh")
    elif fused := attribute(call.node, "activation"):
        gemm = gemm._replace(activation=FUSED.get(fused, "none"))
    else:
        activation, chain.name = activation_after(call.model, chain.name)
        gemm = gemm._replace(activation=activation)
    return gemm._replace(residual=int(chain.take("Add", operand=chain.is_residual) is not None))
