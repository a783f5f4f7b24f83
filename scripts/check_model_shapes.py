#!/usr/bin/env python3
"""Holds `gemmsmith shapes` against the products that PyTorch runs. Usage: check_model_shapes.py [FOLDER...]

Without a folder, it tries the default configuration of each architecture. It needs torch and transformers.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

GEMMSMITH = os.environ.get("GEMMSMITH", Path(__file__).parents[1] / "build/gemmsmith")
TOKENS, BATCH = 7, 2
DECODERS = "gemma gemma2 gemma3_text gpt2 llama mistral phi3 qwen2 qwen3 smollm3".split()
ENCODERS = "bert distilbert mpnet roberta vit xlm-roberta".split()
TRANSLATORS = "bart t5 whisper".split()

# The rows of all batches, n, k, and whether there is a bias. PyTorch repeats the keys that heads share.
Products = Counter[tuple[int, int, int, bool]]


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.products: Products = Counter()

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        result = operator(*arguments, **(keywords or {}))
        name = operator.overloadpacket.__name__
        if name in ("mm", "addmm", "bmm") and (k := arguments[-1].shape[-2]) > 1:  # rotary angles are an outer product
            self.products[math.prod(result.shape[:-1]), result.shape[-1], k, name == "addmm"] += 1
        elif name == "convolution":
            filters, *window = arguments[1].shape
            self.products[result.numel() // filters, filters, math.prod(window), arguments[2] is not None] += 1
        return result


def run_by_pytorch(config: Any) -> Products:
    """A prompt without a model's head, but for the logits of a decoder's last token."""
    model = transformers.AutoModel.from_config(config, attn_implementation="eager").float().eval()
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    tokens = torch.full((BATCH, TOKENS), 5)
    inputs = {"input_ids": tokens}
    if config.model_type == "vit":
        inputs = {"pixel_values": torch.ones(BATCH, 3, config.image_size, config.image_size)}
    elif config.model_type == "whisper":
        inputs = {"input_features": torch.ones(BATCH, config.num_mel_bins, 3000), "decoder_input_ids": tokens}
    elif config.model_type in TRANSLATORS:
        inputs["decoder_input_ids"] = tokens
    recorder = Recorder()
    with torch.no_grad(), recorder:
        states = model(**inputs).last_hidden_state
        if config.model_type not in ENCODERS:
            states[:, -1] @ model.get_input_embeddings().weight.T
    return recorder.products


def found_by_gemmsmith(folder: str) -> Products:
    printed = subprocess.check_output([GEMMSMITH, "shapes", folder, "--json", "--dim", f"tokens={TOKENS}",
                                       "--dim", f"batch={BATCH}"])
    products: Products = Counter()
    for shape in json.loads(printed):
        products[shape["m"] * shape["b"], shape["n"], shape["k"], shape["bias"]] += shape["count"]
    return products


def agrees(name: str, folder: str) -> bool:
    expected, found = run_by_pytorch(transformers.AutoConfig.from_pretrained(folder)), found_by_gemmsmith(folder)
    difference = f"missing {dict(expected - found)}, extra {dict(found - expected)}"
    print(f"{name}: {expected.total()} products, {'all found' if found == expected else difference}", flush=True)
    return found == expected


def default_agrees(model_type: str) -> bool:
    """With few layers and small sizes, all different, so that it is quick and no two can be mistaken."""
    config = transformers.AutoConfig.for_model(model_type).to_dict()
    small = {"hidden_size": 96, "intermediate_size": 160, "num_attention_heads": 6, "num_key_value_heads": 2,
             "head_dim": 24, "num_hidden_layers": 2, "n_layer": 2, "num_layers": 2, "encoder_layers": 2,
             "decoder_layers": 3, "layer_types": None, "no_rope_layers": None}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config | {key: small[key] for key in small.keys() & config}))
        return agrees(model_type, folder)


if __name__ == "__main__":
    results = [agrees(folder, folder) for folder in sys.argv[1:]]
    sys.exit(not all(results or [default_agrees(each) for each in DECODERS + ENCODERS + TRANSLATORS]))
