"""Collects a model's GEMMs over all lengths, and writes them as a shapes file."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import onnx

from .data_types import data_type
from .epilogues import with_epilogue
from .inference import stand_ins
from .model import InputError, Model, Node, Tensors, graphs_within, subgraphs
from .products import PLAIN, PRODUCTS, Call, Gemm, UnknownSizesError

Row = tuple[Any, ...]  # a Gemm whose sizes may be ranges
BEFORE_COUNT = Gemm._fields.index("bias")  # the epilogue's columns come last


def as_range(series: tuple[Gemm, ...]) -> Row | None:
    """One product at each length, unless it has sizes that vary in different ways."""
    sizes = list(zip(*series))[:4]
    if len({each for each in sizes if len(set(each)) > 1}) > 1:
        return None
    return (*(each[0] if len(set(each)) == 1 else f"{min(each)}..{max(each)}" for each in sizes), *series[-1][4:])


def rows_of(by_length: list[Counter[Gemm]]) -> Iterator[tuple[Row, int]]:
    """Of one node."""
    if len({len(counts) for counts in by_length}) > 1:
        yield from sum(by_length, Counter[Gemm]()).items()
        return
    for series in zip(*by_length):
        counts = [each[gemm] for each, gemm in zip(by_length, series)]
        row = as_range(series)
        yield from zip(series, counts) if row is None else [(row, round(sum(counts) / len(counts)))]


def listed(nodes: Iterable[Node]) -> str:
    return ", ".join(f"{count} of {operator}" for operator, count in Counter(node.op_type for node in nodes).items())


class Table:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.lengths: list[dict[int, Counter[Gemm]]] = []  # for each, the products by the place of their node
        self.without_sizes: set[int] = set()
        self.branching: set[int] = set()
        self.unknown: set[int] = set()
        self.about_types: set[str] = set()

    def add_length(self, calls: Iterable[tuple[Node, Tensors]]) -> None:
        self.lengths.append(defaultdict(Counter))
        for node, tensors in calls:
            place = self.model.place_of(node)
            if node.op_type in PRODUCTS:
                try:
                    self.lengths[-1][place].update(self.gemms(Call(self.model, node, tensors)))
                except UnknownSizesError:
                    self.without_sizes.add(place)
            elif not stand_ins(node):
                self.unknown.add(place)
            self.branching |= {self.model.place_of(inner) for subgraph in subgraphs(node)
                               for graph in graphs_within(subgraph) for inner in graph.node
                               if inner.op_type in PRODUCTS}

    def gemms(self, call: Call) -> list[Gemm]:
        gemms = [gemm for gemm in PRODUCTS[call.node.op_type](call) if min(gemm[:4]) > 0]
        dtype = data_type(call, self.about_types)
        gemms = [gemm._replace(dtype=dtype) for gemm in gemms]
        return [with_epilogue(call, gemm) for gemm in gemms] if call.node.op_type in PLAIN else gemms

    def share_of_weights(self, places: set[int]) -> float:
        """Among the matrices that the model's products and unknown operators take."""
        def elements(nodes: Iterable[Node]) -> int:
            return sum(math.prod(weight.dims) for node in nodes for weight in self.model.weights_behind(node.input)
                       if len(weight.dims) > 1)

        everything = elements(node for place, node in enumerate(self.model.all_nodes)
                              if node.op_type in PRODUCTS or place in self.unknown)
        return elements(self.model.all_nodes[place] for place in places) / max(everything, 1)

    def warnings(self, was_run: bool) -> Iterator[str]:
        nodes = self.model.all_nodes
        if missing := self.without_sizes | (set() if was_run else self.branching):
            products = sum(node.op_type in PRODUCTS for node in nodes)
            lengths = "".join(f", or give --dim {each.name}=N" for each in self.model.inputs
                              if each.type.tensor_type.HasField("shape") and not each.type.tensor_type.shape.dim)
            yield (f"left out {listed(nodes[place] for place in sorted(missing))}, whose sizes cannot be worked out. "
                   f"That is {len(missing) / products:.0%} of the products, with {self.share_of_weights(missing):.0%} "
                   "of the weights, and it may be nearly all of the arithmetic"
                   + ("" if was_run else f". Add --profile to run the model once with onnxruntime{lengths}"))
        if self.unknown:
            yield (f"left out {listed(nodes[place] for place in sorted(self.unknown))}, which gemmsmith does not look "
                   f"into. They have {self.share_of_weights(self.unknown):.0%} of the weights")
        version = max((each.version for each in self.model.proto.opset_import if each.domain == ""), default=0)
        if version > onnx.defs.onnx_opset_version() and not was_run:
            yield f"opset {version} is newer than onnx {onnx.__version__}, so sizes may be wrong: pip install -U onnx"
        yield from sorted(self.about_types)

    def write(self, out: TextIO) -> None:
        counts: Counter[Row] = Counter()
        labels: dict[Row, str] = {}
        for place in sorted(set().union(*self.lengths)):
            for row, count in rows_of([length[place] for length in self.lengths]):
                counts[row] += count
                labels.setdefault(row, self.model.labels[place])
        if not counts:
            raise InputError("no GEMM was found in it")
        print(*Gemm._fields[:BEFORE_COUNT], "count", "label", *Gemm._fields[BEFORE_COUNT:], sep=",", file=out)
        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        for row, count in counts.items():
            is_formula = labels[row].lstrip("'").startswith(tuple("=+-@\t\r"))  # to a spreadsheet
            writer.writerow([*row[:BEFORE_COUNT], count, "'" * is_formula + labels[row], *row[BEFORE_COUNT:]])
