"""The sizes and values of a model's inputs, from the file and from the command line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .model import Array, InputError, Model, Sizes, numpy_type

Assignments = list[tuple[str, str]]


def parsed(option: str, assignments: Assignments, pattern: str, example: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for name, text in assignments:
        if not re.fullmatch(pattern, text):
            raise InputError(f"{option} {name}={text} is not like {example}")
        if texts.setdefault(name, text) != text:
            raise InputError(f"{option} {name} is given twice; --dim takes a range such as 1..256")
    return texts


class Given(NamedTuple):
    dims: dict[str, Sizes]  # one size, or the two ends of a range
    sizes: dict[str, Sizes]
    values: dict[str, list[float]]

    @staticmethod
    def parse(dims: Assignments, sizes: Assignments, values: Assignments) -> "Given":
        size, number = r"\d{1,9}", r"-?\d*\.?\d+"
        return Given({name: tuple(map(int, text.split(".."))) for name, text in
                      parsed("--dim", dims, rf"{size}(\.\.{size})?", "batch=1 or length=1..256").items()},
                     {name: tuple(map(int, text.split("x"))) for name, text in
                      parsed("--input", sizes, f"{size}(x{size})*", "image=1x3x224x224").items()},
                     {name: list(map(float, text.split(","))) for name, text in
                      parsed("--value", values, f"{number}(,{number})*", "scales=0.667,1,0.8").items()})


class Input(NamedTuple):
    name: str
    element: int
    sizes: Sizes | None
    value: Array | None


class Inputs(NamedTuple):
    dims: dict[str, int]
    tensors: list[Input]


def sizes_of(info: Any, dims: dict[str, int]) -> Sizes:
    """With -1 for one that is open."""
    return tuple(dim.dim_value if dim.HasField("dim_value") else dims.get(dim.dim_param, -1)
                 for dim in info.type.tensor_type.shape.dim)


def check_names(model: Model, given: Given) -> None:
    inputs = {each.name for each in model.inputs}
    dims = {dim.dim_param for each in model.inputs for dim in each.type.tensor_type.shape.dim} - {""}
    # To a user, an input that holds a length is a dimension too.
    dims |= {each.name for each in model.inputs if len(each.type.tensor_type.shape.dim) <= 1}
    for option, wanted, known in (("--dim", set(given.dims), dims), ("--input", set(given.sizes), inputs),
                                  ("--value", set(given.values), inputs)):
        if unknown := sorted(wanted - known):
            listed = ", ".join(sorted(known)) or "none"
            raise InputError(f"{option} {unknown[0]} is not in the model, which has: {listed}")


def fixed_input(info: Any, dims: dict[str, int], given: Given, missing: set[str]) -> Input:
    tensor = info.type.tensor_type
    sizes = given.sizes.get(info.name, sizes_of(info, dims))
    missing |= {f"--dim {dim.dim_param}=N" if dim.dim_param else f"--input {info.name}=NxNx..."
                for dim, size in zip(tensor.shape.dim, sizes) if size < 0}
    numbers = given.values.get(info.name, dims.get(info.name))
    value = None if numbers is None or missing else np.resize(np.array(numbers, numpy_type(tensor.elem_type)), sizes)
    has_shape = tensor.HasField("shape") or info.name in given.sizes
    return Input(info.name, tensor.elem_type, sizes if has_shape else None, value)


def sampled_lengths(first: int, last: int) -> list[int]:
    """Those at which gemmsmith tunes a range."""
    powers = (1 << bit for bit in range(last.bit_length()))
    return sorted({first, last} | {each for power in powers for each in (power, power * 3 // 2) if first < each < last})


def inputs_by_length(model: Model, given: Given) -> Iterator[Inputs]:
    check_names(model, given)
    ranges = {ends for ends in given.dims.values() if len(ends) == 2}
    if len(ranges) > 1 or any(not 0 < first <= last for first, last in ranges):
        raise InputError("the ranges of --dim must be one and the same, from 1 or more upwards, such as 1..256")
    for length in sampled_lengths(*ranges.pop()) if ranges else [0]:
        dims = {name: ends[0] if len(ends) == 1 else length for name, ends in given.dims.items()}
        missing: set[str] = set()
        tensors = [fixed_input(info, dims, given, missing) for info in model.inputs]
        if missing:
            raise InputError(f"some sizes are open; give {' '.join(sorted(missing))}")
        yield Inputs(dims, tensors)
