"""Watches the operators of one call of a model, and skips the arithmetic of its products."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

TOKENS = 7  # no width of a model is that
PRODUCTS = {"mm", "addmm", "bmm", "baddbmm"}


@dataclass
class Weights:
    """A parameter's product. The experts of a mixture share one."""

    label: str
    n: int
    k: int
    trans_b: bool
    bias: bool
    experts: int
    rows: int = 0  # of all calls
    calls: int = 0
    activation: str = "none"
    gate: bool = False
    residual: bool = False


@dataclass
class Heads:
    count: int
    shared: int
    key_depth: int
    value_depth: int
    window: int


@dataclass
class Trace:
    weights: dict[str, Weights] = field(default_factory=dict)
    attention: list[Heads] = field(default_factory=list)
    others: set[str] = field(default_factory=set)  # the modules with products of another kind


def address(tensor: torch.Tensor) -> int:
    """The same for all views of it."""
    return int(tensor.untyped_storage().data_ptr())


def give_zeros(model: Any) -> None:
    """In place of each tensor of a model without data, a single zero that is repeated."""
    for module in model.modules():
        for tensors in module._parameters, module._buffers:
            for name, tensor in tensors.items():
                if tensor is not None:
                    dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
                    tensors[name] = torch.zeros((), dtype=dtype).expand(tensor.shape)


def window_of(module: Any) -> int:
    config = getattr(module, "config", None)
    kinds, index = getattr(config, "layer_types", None), getattr(module, "layer_idx", None)
    if kinds and index is not None and kinds[index] != "sliding_attention":
        return (kinds[index] == "chunked_attention" and getattr(config, "attention_chunk_size", 0)) or 0
    return (module.sliding_window if hasattr(module, "sliding_window") else getattr(config, "sliding_window", 0)) or 0


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.trace = model, Trace()
        self.parameters = dict(model.named_parameters(remove_duplicate=False))
        self.names = {address(tensor): name for name, tensor in self.parameters.items()}
        self.modules = [model]
        self.scores: tuple[int, int] | None = None  # the heads and the depth of scores that await their values
        # By address: the results whose epilogue may go on. Holding the tensor keeps its address from being reused.
        self.unfinished: dict[int, tuple[Weights, torch.Tensor]] = {}
        for module in model.modules():
            module.register_forward_pre_hook(lambda entered, _: self.modules.append(entered))
            module.register_forward_hook(self.leave)

    def leave(self, *_: Any) -> None:
        self.modules.pop()

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        name, keywords = operator.overloadpacket.__name__.removesuffix("_"), keywords or {}
        if name not in PRODUCTS:
            result = operator(*arguments, **keywords)
            self.follow_epilogue(name + "_tanh" * (keywords.get("approximate") == "tanh"), arguments, result)
            return result
        a, b = arguments[-2:]
        result = torch.zeros(*a.shape[:-1], b.shape[-1], dtype=a.dtype)
        if address(b) in self.names:
            self.unfinished[address(result)] = self.add_weights(self.names[address(b)], result, b), result
        elif b.shape[-2] > 1:  # rotary angles are an outer product
            self.add_attention(math.prod(a.shape[:-2]), a.shape[-2], b.shape[-1], b.shape[-2])
        return result

    def add_weights(self, name: str, result: torch.Tensor, b: torch.Tensor) -> Weights:
        stem, parameter, (k, n) = name.removesuffix(".weight"), self.parameters[name], b.shape[-2:]
        shared = re.sub(r"experts\.\d+", "experts", stem)
        if shared not in self.trace.weights:
            experts = parameter.shape[0] if parameter.ndim == 3 and "expert" in name else 0
            if shared != stem:
                experts = len(self.model.get_submodule(shared[:shared.rindex("experts") + len("experts")]))
            is_transposed = parameter.shape[-2:] == (n, k) and type(self.modules[-1]).__name__ != "Conv1D"
            label = ".".join(re.sub(r"\.\d+", "", shared).split(".")[-2:])
            has_bias = any(stem + end in self.parameters for end in (".bias", "_bias"))
            self.trace.weights[shared] = Weights(label, n, k, is_transposed, has_bias, experts)
        weights = self.trace.weights[shared]
        weights.rows += result.numel() // n
        weights.calls += 1
        return weights

    def add_attention(self, batches: int, m: int, n: int, k: int) -> None:
        module = self.modules[-1]
        if m % TOKENS == 0 and k == TOKENS and self.scores:
            (heads, depth), self.scores = self.scores, None
            shared = batches // getattr(module, "num_key_value_groups", 1) or 1
            self.trace.attention.append(Heads(heads, shared, depth, n, window_of(module)))
        elif m % TOKENS == 0 and n == TOKENS and not self.scores:
            self.scores = batches * m // TOKENS, k
        else:
            self.trace.others.add(type(module).__name__)

    def follow_epilogue(self, name: str, arguments: Any, result: Any) -> None:
        tensors = [each for each in arguments if isinstance(each, torch.Tensor)]
        source = next((each for each in tensors if address(each) in self.unfinished), None)
        is_tensor = isinstance(result, torch.Tensor)
        if source is None or (is_tensor and len(tensors) == 1 and address(result) == address(source)):
            return
        # Of the two products that a gate joins, it is the one with the activation that goes on.
        found = [self.unfinished.pop(address(each)) for each in tensors if address(each) in self.unfinished]
        weights, whole = max(found, key=lambda each: each[0].activation != "none")
        if not is_tensor or any(each.numel() != whole.numel() for each in (*tensors, result)):
            return
        if name in ("relu", "gelu", "gelu_tanh", "silu") and weights.activation == "none":
            weights.activation = name
            self.unfinished[address(result)] = weights, result
        elif name == "mul" and len(tensors) == 2 and weights.activation != "none":
            weights.gate = True
        elif name == "add" and len(tensors) == 2 and not weights.experts:
            weights.residual = True
