#!/usr/bin/env python3
"""Embeds sentences with all-MiniLM-L6-v2, and prints how similar each is to the first."""

import argparse
import time
from pathlib import Path

import pyopencl as cl
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

import gemmsmith
from encoder import Encoder

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


def model_file(name: str, folder: Path | None) -> str:
    return str(folder / name if folder else hf_hub_download(REPOSITORY, name))


def tokenizer_for(longest: int, folder: Path | None) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(model_file("tokenizer.json", folder))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=longest)  # as the model's makers do
    return tokenizer.compile()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="+")
    parser.add_argument("--model", type=Path, help="from `gemmsmith run` (default: the included selectors)")
    parser.add_argument("--precompiled", type=Path, help="from `gemmsmith precompile`")
    parser.add_argument("--weights", type=Path, help=f"a copy of {REPOSITORY} (default: from Hugging Face)")
    arguments = parser.parse_args()
    tensors = load_file(model_file("model.safetensors", arguments.weights))
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))  # PYOPENCL_CTX picks another device

    started = time.perf_counter()
    context = gemmsmith.Context(queue, arguments.model, precompiled=arguments.precompiled)
    encoder = Encoder(context, tensors)
    print(f"{queue.device.name}: ready in {time.perf_counter() - started:.2f} s, after {context.builds} builds, "
          f"with {encoder.scratch_bytes / 1e6:.1f} MB of scratch memory")

    tokenizer = tokenizer_for(encoder.longest, arguments.weights)
    embeddings = [encoder.embed(tokenizer.encode(sentence).ids) for sentence in arguments.sentences]
    for sentence, embedding in zip(arguments.sentences, embeddings):
        print(f"{embedding @ embeddings[0]:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
