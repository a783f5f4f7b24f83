"""The GEMMs of each operator."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .model import Model, Node, Sizes, Tensors, attribute, input_of


class Gemm(NamedTuple):
    m: int
    n: int
    k: int
    b: int = 1
    trans_a: int = 0
    trans_b: int = 0
    rhs_constant: int = 1
    dtype: str = ""
    bias: int = 0
    activation: str = "none"
    residual: int = 0
    float_output: int = 0


class UnknownSizesError(Exception):
    pass


class Call:
    """A node with the sizes of its operands."""

    def __init__(self, model: Model, node: Node, tensors: Tensors) -> None:
        self.model, self.node, self.tensors = model, node, tensors
        is_after_scales = node.op_type.startswith("QLinear") or node.op_type == "QGemm"
        self.lhs, self.rhs = input_of(node, 0), input_of(node, 3 if is_after_scales else 1)

    def sizes(self, name: str) -> Sizes:
        if name not in self.tensors.shapes:
            raise UnknownSizesError
        return self.tensors.shapes[name]

    def gemm(self, m: int, n: int, k: int, b: int = 1, *, trans_a: int = 0, trans_b: int = 0, bias: int = 0) -> Gemm:
        """`bias` is the place of the input that may hold one."""
        return Gemm(m, n, k, b, trans_a, trans_b, int(self.rhs in self.model.constants),
                    bias=int(bias > 0 and input_of(self.node, bias) != ""))

    def depth(self, of_lhs: int, of_rhs: int) -> int:
        if of_lhs != of_rhs:
            label = self.model.labels[self.model.place_of(self.node)]
            raise ValueError(f"{label} gets {self.sizes(self.lhs)} and {self.sizes(self.rhs)}")
        return of_lhs

    def rhs_copies(self) -> int:
        """Exporters repeat the keys and values that several heads share."""
        expand = self.model.source(self.rhs, "Expand", through=("Reshape", "Transpose", "Mul", "Cast"))
        if expand is None:
            return 1
        before, after = self.tensors.shapes.get(expand.input[0]), self.tensors.shapes.get(expand.output[0])
        if not before or not after or before[-2:] != after[-2:] or 0 in before:
            return 1
        return math.prod(after) // math.prod(before)


def gemm(call: Call) -> list[Gemm]:
    a, b = call.sizes(call.lhs), call.sizes(call.rhs)
    trans_a, trans_b = attribute(call.node, "transA", 0), attribute(call.node, "transB", 0)
    return [call.gemm(a[trans_a], b[1 - trans_b], call.depth(a[1 - trans_a], b[trans_b]), trans_a=trans_a,
                      trans_b=trans_b, bias=6 if call.node.op_type == "QGemm" else 2)]


def matmul(call: Call) -> list[Gemm]:
    a, b = call.sizes(call.lhs), call.sizes(call.rhs)
    a, b = (1, *a)[-max(len(a), 2):], b if len(b) > 1 else (*b, 1)
    trans_a, trans_b = attribute(call.node, "transA", 0), attribute(call.node, "transB", 0)
    batches = math.prod(np.broadcast_shapes(a[:-2], b[:-2]))
    # The batches that share a B are rows of one product.
    different = math.prod(b[:-2]) // math.gcd(math.prod(b[:-2]), call.rhs_copies()) or 1
    bias = {"DynamicQuantizeMatMul": 4, "MatMulIntegerToFloat": 6}.get(call.node.op_type, 0)
    return [call.gemm(a[trans_a - 2] * batches // different, b[-1 - trans_b],
                      call.depth(a[-1 - trans_a], b[trans_b - 2]), different, trans_a=trans_a, trans_b=trans_b,
                      bias=bias)]


def matmul_n_bits(call: Call) -> list[Gemm]:
    a = call.sizes(call.lhs)
    return [call.gemm(math.prod(a[:-1]), attribute(call.node, "N"), call.depth(a[-1], attribute(call.node, "K")),
                      bias=5)]


def convolution(call: Call) -> list[Gemm]:
    x, w, groups = call.sizes(call.lhs), call.sizes(call.rhs), attribute(call.node, "group", 1)
    call.depth(x[1], w[1] * groups)
    y = call.sizes(call.node.output[0])
    bias = {"ConvInteger": 0, "QLinearConv": 8}.get(call.node.op_type, 2)
    return [call.gemm(y[0] * math.prod(y[2:]), w[0] // groups, math.prod(w[1:]), groups, bias=bias)]


def transposed_convolution(call: Call) -> list[Gemm]:
    """Each input pixel gives a window of outputs, and the windows are added up afterwards."""
    x, w, groups = call.sizes(call.lhs), call.sizes(call.rhs), attribute(call.node, "group", 1)
    return [call.gemm(x[0] * math.prod(x[2:]), math.prod(w[1:]), call.depth(x[1], w[0]) // groups, groups)]


def sizes_by_letter(term: str, sizes: Sizes) -> dict[str, int]:
    """The dimensions of an ellipsis get digits, from the right. One of size 1 is broadcast, and so left out."""
    unnamed = "".join(map(str, reversed(range(len(sizes) - len(term.replace("...", ""))))))
    return {letter: size for letter, size in zip(term.replace("...", unnamed), sizes) if size != 1}


def einsum(call: Call) -> list[Gemm]:
    terms, _, result = attribute(call.node, "equation").decode().replace(" ", "").partition("->")
    operands = terms.split(",")
    if len(operands) > 2:
        raise UnknownSizesError
    summed = {letter for letter in operands[0] if letter.isalpha() and letter in operands[-1] and letter not in result}
    if len(operands) == 1 or not summed:
        return []
    a, b = sizes_by_letter(operands[0], call.sizes(call.lhs)), sizes_by_letter(operands[1], call.sizes(call.rhs))
    m, n, k, batches = (math.prod((a | b)[letter] for letter in letters) for letters in (
        a.keys() - b.keys(), b.keys() - a.keys(), a.keys() & b.keys() & summed, (a.keys() & b.keys()) - summed))
    return [call.gemm(m, n, k, batches, trans_a=int(operands[0][-1] not in summed),
                      trans_b=int(operands[1][-1] in summed and n > 1))]


def recurrent(call: Call) -> list[Gemm]:
    """The inputs of all steps in one product, and then the state at each step."""
    x, w = call.sizes(call.lhs), call.sizes(call.rhs)
    trans_b = int(call.node.op_type != "DynamicQuantizeLSTM")
    directions, gates, inputs = w[0], w[2 - trans_b], w[1 + trans_b]
    steps, batch = (x[1], x[0]) if attribute(call.node, "layout", 0) else x[:2]
    state = call.gemm(batch, gates, attribute(call.node, "hidden_size"), trans_b=trans_b)
    first = call.gemm(steps * batch, gates, call.depth(x[2], inputs), trans_b=trans_b, bias=3)
    return [first, *[state] * steps] * directions


def attention(call: Call) -> list[Gemm]:
    node, projection = call.node, []
    heads = attribute(node, "num_heads") or attribute(node, "q_num_heads")
    shared = attribute(node, "kv_num_heads", heads)
    q, k = call.sizes(call.lhs), call.sizes(call.rhs) if call.rhs else None
    past = input_of(node, {"GroupQueryAttention": 3, "MultiHeadAttention": 6}.get(node.op_type, 4))
    if k is not None and len(k) == 2:  # onnxruntime's Attention takes the weights for all three
        projection = [call.gemm(q[0] * q[1], k[1], call.depth(q[2], k[0]), bias=2)]
        q, k = (*q[:2], k[1]), None
    if k is not None and len(q) == len(k) == 4:
        heads, shared, depth = q[1], k[1], q[3]
    elif len(q) == 3:
        depth = q[2] // (heads + 2 * shared if k is None else heads)
    else:
        raise UnknownSizesError
    keys = (k or q)[-2] + (call.sizes(past)[-2] if past else 0)
    rows, batches = q[-2] * heads // shared, q[0] * shared
    return [*projection, Gemm(rows, keys, depth, batches, trans_b=1, rhs_constant=0),
            Gemm(rows, depth, keys, batches, rhs_constant=0)]


Products = Callable[[Call], list[Gemm]]

# The result of these is that of their one GEMM, so the nodes after them may be its epilogue.
PLAIN: dict[str, Products] = {
    **dict.fromkeys(("Gemm", "FusedGemm", "QGemm"), gemm),
    **dict.fromkeys(("MatMul", "MatMulInteger", "QLinearMatMul", "FusedMatMul", "DynamicQuantizeMatMul",
                     "MatMulIntegerToFloat"), matmul),
    **dict.fromkeys(("Conv", "ConvInteger", "QLinearConv", "FusedConv"), convolution),
    "MatMulNBits": matmul_n_bits,
    "Einsum": einsum,
}
PRODUCTS: dict[str, Products] = {
    **PLAIN,
    **dict.fromkeys(("GRU", "LSTM", "RNN", "DynamicQuantizeLSTM"), recurrent),
    **dict.fromkeys(("Attention", "GroupQueryAttention", "MultiHeadAttention"), attention),
    "ConvTranspose": transposed_convolution,
}
