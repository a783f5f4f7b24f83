#!/usr/bin/env python3
"""Answers a question with SmolLM2-135M-Instruct, from a GGUF file such as its Q4_K_M."""

import argparse
import json
import time
from pathlib import Path

import gguf
import pyopencl as cl
from tokenizers import CompiledTokenizer, Tokenizer

import gemmsmith
from decoder import Decoder

TEMPLATE = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def tokenizer_of(file: gguf.GGUFReader) -> CompiledTokenizer:
    tokens, kinds, merges = (file.fields["tokenizer.ggml." + name].contents()
                             for name in ("tokens", "token_type", "merges"))
    in_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return Tokenizer.from_str(json.dumps({
        "added_tokens": [{"id": index, "content": tokens[index], "special": True, **flags}
                         for index, kind in enumerate(kinds) if kind == gguf.TokenType.CONTROL],
        "pre_tokenizer": {"type": "Sequence",
                          "pretokenizers": [{"type": "Digits", "individual_digits": True}, in_bytes]},
        "model": {"type": "BPE", "vocab": {token: index for index, token in enumerate(tokens)}, "merges": merges},
        "decoder": in_bytes})).compile()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="the GGUF file")
    parser.add_argument("question")
    parser.add_argument("--model", type=Path, help="from `gemmsmith run` (default: the included selectors)")
    arguments = parser.parse_args()
    file = gguf.GGUFReader(arguments.weights)
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))  # PYOPENCL_CTX picks another device
    decoder, tokenizer = Decoder(gemmsmith.Context(queue, arguments.model), file), tokenizer_of(file)
    prompt = tokenizer.encode(TEMPLATE.format(arguments.question)).ids
    end = file.fields["tokenizer.ggml.eos_token_id"].contents()

    answer = [int(decoder.start(prompt).argmax())]
    started = time.perf_counter()
    while answer[-1] != end and decoder.position < decoder.longest:
        answer.append(int(decoder.add(answer[-1]).argmax()))
    speed = (len(answer) - 1) / (time.perf_counter() - started)
    print(tokenizer.decode([token for token in answer if token != end]))
    print(f"{queue.device.name}: {len(answer)} tokens, {speed:.0f} a second")


if __name__ == "__main__":
    main()
