"""The encoder of all-MiniLM-L6-v2, with every GEMM and its epilogue in gemmsmith."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyopencl as cl
from pyopencl.array import Array, to_device

import gemmsmith
from gemmsmith import Layer, Layout, Linear, MatrixLayout, Operands, Problem

Floats = npt.NDArray[np.float32]

BLOCKS, WIDTH, HEADS, MLP_WIDTH = 6, 384, 12, 1536
HEAD_WIDTH = WIDTH // HEADS
ITEMS = 32  # as in rows.cl


class Encoder:
    """`tensors` are those of the model's safetensors file. After this constructor, nothing is compiled or allocated."""

    def __init__(self, context: gemmsmith.Context, tensors: Mapping[str, Floats], longest: int = 256) -> None:
        self.queue = queue = context.queue
        self.longest = longest
        self.words = tensors["embeddings.word_embeddings.weight"]
        self.places = (tensors["embeddings.position_embeddings.weight"]
                       + tensors["embeddings.token_type_embeddings.weight"][0])
        self.norms = {name: to_device(queue, tensor) for name, tensor in tensors.items() if "LayerNorm" in name}

        # Nothing else keeps the uploaded weights, so each stays on the device in just one form.
        def linear(name: str, activation: str = "none", residual: bool = False) -> Linear:
            return Linear(context, to_device(queue, tensors[name + ".weight"]).T, longest, activation=activation,
                          bias=to_device(queue, tensors[name + ".bias"]), residual=residual, allocates_scratch=False)

        self.blocks = [{
            **{part: linear(f"{block}.attention.self.{part}") for part in ("query", "key", "value")},
            "output": linear(f"{block}.attention.output.dense", residual=True),
            "up": linear(f"{block}.intermediate.dense", activation="gelu"),
            "down": linear(f"{block}.output.dense", residual=True),
        } for block in (f"encoder.layer.{index}" for index in range(BLOCKS))]

        # The heads are batches that lie side by side in each row, so nothing has to be transposed.
        heads, squares = MatrixLayout(0, WIDTH, HEAD_WIDTH), MatrixLayout(0, longest, longest * longest)
        self.score = Layer(context, Problem(longest, longest, HEAD_WIDTH, HEADS, trans_b=True,
                                            layout=Layout(heads, heads, squares)),
                           varying="mn", allocates_scratch=False)
        self.mix = Layer(context, Problem(longest, HEAD_WIDTH, longest, HEADS, layout=Layout(squares, heads, heads)),
                         varying="mk", allocates_scratch=False)
        self.linears = [layer for block in self.blocks for layer in block.values()]
        self.scratch_bytes = gemmsmith.share_scratch([self.score, self.mix, *self.linears])

        program = cl.Program(queue.context, (Path(__file__).parents[1] / "rows.cl").read_text()).build()
        self.layer_norm, self.softmax = program.layer_norm, program.softmax
        self.scores = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * HEADS * longest * longest)
        self.activations = [Array(queue, (longest, width), np.float32) for width in (*[WIDTH] * 6, MLP_WIDTH)]
        self.hidden_states([0])  # some drivers finish compiling rows.cl only at its first launch

    def normalise(self, name: str, source: Array, target: Array) -> None:
        scale, shift = self.norms[name + ".LayerNorm.weight"], self.norms[name + ".LayerNorm.bias"]
        self.layer_norm(self.queue, (ITEMS * len(source),), (ITEMS,), source.data, target.data, scale.data, shift.data,
                        np.int32(WIDTH))

    def hidden_states(self, tokens: Sequence[int]) -> Floats:
        """A row for each token."""
        length = len(tokens)
        x, summed, query, key, value, mixed, wide = (array[:length] for array in self.activations)
        summed.set(self.words[list(tokens)] + self.places[:length])
        self.normalise("embeddings", summed, x)
        for index, block in enumerate(self.blocks):
            for part, out in ("query", query), ("key", key), ("value", value):
                block[part](x, out)
            self.score.enqueue(length, Operands(a=query.data, b=key.data, c=self.scores, alpha=HEAD_WIDTH ** -0.5))
            self.softmax(self.queue, (ITEMS * length, HEADS), (ITEMS, 1), self.scores,
                         *map(np.int32, (self.longest, self.longest, length, length, 0)))
            self.mix.enqueue(length, Operands(a=self.scores, b=value.data, c=mixed.data))
            self.normalise(f"encoder.layer.{index}.attention.output", block["output"](mixed, summed, residual=x), x)
            block["up"](x, wide)
            self.normalise(f"encoder.layer.{index}.output", block["down"](wide, summed, residual=x), x)
        states: Floats = x.get()
        return states

    def embed(self, tokens: Sequence[int]) -> Floats:
        mean = self.hidden_states(tokens).mean(axis=0)
        embedding: Floats = mean / np.linalg.norm(mean)
        return embedding
