"""A decoder of the Llama kind from a GGUF file, with every product and its epilogue in gemmsmith."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
import pyopencl as cl
from pyopencl.array import Array, to_device

import gemmsmith
from gemmsmith import Layer, Layout, Linear, MatrixLayout, Operands, Problem

ITEMS = 32  # as in rows.cl


class Decoder:
    """After this constructor, nothing is compiled or allocated on the device."""

    def __init__(self, context: gemmsmith.Context, file: gguf.GGUFReader, longest: int = 256) -> None:
        self.queue = queue = context.queue
        self.longest, self.position = longest, 0
        blocks, self.width, mlp_width, heads, self.key_heads, self.epsilon, base = (
            file.fields["llama." + name].contents() for name in (
                "block_count", "embedding_length", "feed_forward_length", "attention.head_count",
                "attention.head_count_kv", "attention.layer_norm_rms_epsilon", "rope.freq_base"))
        self.depth, self.group = self.width // heads, heads // self.key_heads
        tensors = {tensor.name.removesuffix(".weight"): tensor for tensor in file.tensors}
        self.words = tensors["token_embd"]  # which stay in the file
        self.norms = {name: to_device(queue, tensor.data) for name, tensor in tensors.items() if "norm" in name}

        # Nothing else keeps the uploaded bytes, so each weight stays on the device in just one form.
        def linear(tensor: gguf.ReaderTensor, rows: int = longest, **epilogue: Any) -> Linear:
            return Linear(context, to_device(queue, tensor.data), rows, dtype="f32_" + tensor.tensor_type.name.lower(),
                          allocates_scratch=False, **epilogue)

        epilogues: dict[str, dict[str, Any]] = {
            "attn_q": {}, "attn_k": {}, "attn_v": {}, "attn_output": {"residual": True}, "ffn_up": {},
            "ffn_gate": {"activation": "silu", "gate": True}, "ffn_down": {"residual": True}}
        self.blocks = [{part: linear(tensors[f"blk.{index}.{part}"], **epilogue)
                        for part, epilogue in epilogues.items()}
                       for index in range(blocks)]
        self.head = linear(tensors.get("output", self.words), rows=1)
        self.linears = [self.head, *(layer for block in self.blocks for layer in block.values())]

        # A prompt has room for the longest, and a single token for 1. The heads of the caches lie side by side.
        def attention(room: int) -> tuple[Layer, Layer]:
            rows, m = self.group * room, "m" if room > 1 else ""
            grouped, scores = (MatrixLayout(0, width, rows * width) for width in (self.depth, longest))
            cache = MatrixLayout(0, self.key_heads * self.depth, self.depth)
            return (Layer(context, Problem(rows, longest, self.depth, self.key_heads, trans_b=True,
                                           layout=Layout(grouped, cache, scores)),
                          varying=m + "n", allocates_scratch=False),
                    Layer(context, Problem(rows, self.depth, longest, self.key_heads,
                                           layout=Layout(scores, cache, grouped)),
                          varying=m + "k", allocates_scratch=False))

        self.attention = {room: attention(room) for room in (1, longest)}
        gemmsmith.share_scratch([*self.linears, *self.attention[1], *self.attention[longest]])

        def rows(width: int, count: int = longest) -> Array:
            return Array(queue, (count, width), np.float32)

        self.caches = [(rows(self.key_heads * self.depth), rows(self.key_heads * self.depth)) for _ in self.blocks]
        self.activations = [rows(width) for width in (*[self.width] * 4, mlp_width)]
        self.scores, self.logits = rows(heads * longest), rows(self.head.longest.n, 1)
        angles = np.outer(np.arange(longest), base ** -np.linspace(0, 1, self.depth // 2, endpoint=False))
        self.turns = to_device(queue, np.exp(1j * angles).astype(np.complex64))
        program = cl.Program(queue.context, (Path(__file__).parents[1] / "rows.cl").read_text()).build()

        def kernel(name: str, buffers: int, *numbers: type) -> Callable[..., object]:
            found = cl.Kernel(program, name)
            found.set_scalar_arg_dtypes([None] * buffers + list(numbers))
            return lambda grid, *arguments: found(queue, (ITEMS * grid[0], grid[1]), (ITEMS, 1), *arguments)

        self.rms_norm = kernel("rms_norm", 3, np.int32, np.float32)
        self.softmax = kernel("softmax", 1, *[np.int32] * 5)
        self.rotate_heads = kernel("rotate_heads", 4, *[np.int32] * 5)
        self.ungroup = kernel("ungroup", 2, *[np.int32] * 3)
        self.start([0, 0])  # some drivers finish compiling rows.cl only at its first launch

    def normalise(self, name: str, source: Array, target: Array) -> Array:
        self.rms_norm((len(source), 1), source.data, target.data, self.norms[name].data, self.width, self.epsilon)
        return target

    def attend(self, queries: Array, keys: Array, values: Array, grouped: Array, out: Array) -> Array:
        count = len(queries)
        room, length = self.longest if count > 1 else 1, self.position + count
        score, mix = self.attention[room]
        self.rotate_heads((count, 1), queries.data, grouped.data, keys.data, self.turns.data, self.position,
                          self.depth // 2, self.key_heads, self.group, room)
        score.enqueue(length, Operands(a=grouped.data, b=keys.data, c=self.scores.data, alpha=self.depth ** -0.5))
        self.softmax((self.group * count, self.key_heads), self.scores.data, self.group * room, self.longest, length,
                     self.position + 1, self.group)
        mix.enqueue(length, Operands(a=self.scores.data, b=values.data, c=grouped.data))
        if count == 1:
            return grouped
        self.ungroup((count, 1), grouped.data, out.data, self.width, self.key_heads, room)
        return out

    def run(self, tokens: Sequence[int]) -> npt.NDArray[np.float32]:
        new = slice(self.position, self.position + len(tokens))
        if new.stop > self.longest:
            raise ValueError(f"the text is longer than {self.longest} tokens")
        x, normed, queries, grouped, wide = (array[:len(tokens)] for array in self.activations)
        x.set(gguf.dequantize(self.words.data[list(tokens)], self.words.tensor_type))
        for index, (block, (keys, values)) in enumerate(zip(self.blocks, self.caches)):
            self.normalise(f"blk.{index}.attn_norm", x, normed)
            for part, out in ("attn_q", queries), ("attn_k", keys[new]), ("attn_v", values[new]):
                block[part](normed, out)
            block["attn_output"](self.attend(queries, keys, values, grouped, normed), x, residual=x)
            block["ffn_up"](self.normalise(f"blk.{index}.ffn_norm", x, normed), wide)
            block["ffn_down"](block["ffn_gate"](normed, wide, gate=wide), x, residual=x)
        self.position = new.stop
        logits: npt.NDArray[np.float32] = self.head(self.normalise("output_norm", x, normed)[-1:], self.logits).get()[0]
        return logits

    def start(self, prompt: Sequence[int]) -> npt.NDArray[np.float32]:
        """Begins a new text. Like `add`, it returns the logits of the token that follows."""
        self.position = 0
        return self.run(prompt)

    def add(self, token: int) -> npt.NDArray[np.float32]:
        return self.run([token])
