#!/usr/bin/env python3
"""Holds `gemmsmith shapes` against the products that PyTorch runs. Usage: check_model_shapes.py [FOLDER...]

Without a folder, it tries a small configuration of each architecture below. It needs torch and transformers.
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
TOKENS, BATCH = 10, 2  # the experts below can share these evenly
DECODERS = """deepseek_v3 gemma gemma2 gemma3 gemma3_text gpt2 gpt_oss llama llava mistral mixtral phi3 qwen2 qwen3
              qwen3_moe smollm3""".split()
TRACED = "cohere2 glm4_moe gpt_neox granitemoe lfm2 olmo3 phi qwen2_5_vl qwen2_moe qwen3_vl starcoder2".split()
ENCODERS = "bert distilbert mpnet roberta vit xlm-roberta".split()
TRANSLATORS = "bart t5 whisper".split()

# Few layers and small sizes, all different, so that it is quick and no two can be mistaken.
SMALL: dict[str, Any] = {
    "hidden_size": 96, "intermediate_size": 160, "num_attention_heads": 6, "num_key_value_heads": 2, "head_dim": 16,
    "num_hidden_layers": 4, "n_layer": 2, "num_layers": 2, "encoder_layers": 2, "decoder_layers": 3, "depth": 1,
    "num_experts": 4, "num_local_experts": 4, "n_routed_experts": 4, "num_experts_per_tok": 2, "n_group": 1,
    "topk_group": 1, "moe_intermediate_size": 56, "shared_expert_intermediate_size": 72, "first_k_dense_replace": 1,
    "q_lora_rank": 40, "kv_lora_rank": 24, "layer_types": None, "no_rope_layers": None, "mlp_layer_types": None}

# By n and k, the rows of all calls and batches. PyTorch repeats the keys that heads share.
Products = Counter[tuple[int, int]]


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.products: Products = Counter()
        self.biased: set[tuple[int, int]] = set()

    def add(self, results: int, n: int, k: int, has_bias: bool) -> None:
        self.products[n, k] += results // n
        self.biased |= {(n, k)} if has_bias else set()

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        result = operator(*arguments, **(keywords or {}))
        name = operator.overloadpacket.__name__
        if name in ("mm", "addmm", "bmm") and (k := arguments[-1].shape[-2]) > 1:  # rotary angles are an outer product
            self.add(result.numel(), result.shape[-1], k, name == "addmm")
        elif name == "convolution" and arguments[-1] == 1:  # with a group for each channel, it is no GEMM
            filters, *window = arguments[1].shape
            self.add(result.numel(), filters, math.prod(window), arguments[2] is not None)
        return result


def run_by_pytorch(config: Any) -> Recorder:
    """A prompt without a model's head, but for the logits of a decoder's last token."""
    model = transformers.AutoModel.from_config(config, attn_implementation="eager", experts_implementation="eager")
    model = model.float().eval()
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
    return recorder


def agrees(name: str, folder: str) -> bool:
    run = run_by_pytorch(transformers.AutoConfig.from_pretrained(folder))
    shapes = json.loads(subprocess.check_output([GEMMSMITH, "shapes", folder, "--json", "--dim", f"tokens={TOKENS}",
                                                 "--dim", f"batch={BATCH}"]))
    expected, found = run.products, Products()
    for shape in shapes:
        found[shape["n"], shape["k"]] += shape["m"] * shape["b"] * shape["count"]
    for shape in shapes:  # transformers joins an expert's gate and up, which checkpoints and engines keep apart
        if shape["label"] == "expert gate" and (joined := (2 * shape["n"], shape["k"])) not in found:
            expected[shape["n"], shape["k"]] += 2 * expected.pop(joined, 0)
    unbiased = run.biased - {(shape["n"], shape["k"]) for shape in shapes if shape["bias"]}
    difference = f"missing {dict(expected - found)}, extra {dict(found - expected)}, without their bias {unbiased}"
    is_equal = found == expected and not unbiased
    print(f"{name}: {len(expected)} kinds of products, {'all found' if is_equal else difference}", flush=True)
    return is_equal


def made_small(settings: dict[str, Any]) -> dict[str, Any]:
    small: dict[str, Any] = {
        key: made_small(value) if key.endswith("_config") and isinstance(value, dict) else SMALL.get(key, value)
        for key, value in settings.items()}
    if "kv_lora_rank" in small:
        small |= {"num_key_value_heads": small["num_attention_heads"], "head_dim": small["qk_rope_head_dim"]}
    if "qwen" in small.get("model_type", "") and small["model_type"].endswith("vl_text"):
        small["rope_parameters"] |= {"mrope_section": [4, 2, 2]}
    return small


def default_agrees(model_type: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        settings = made_small(transformers.AutoConfig.for_model(model_type).to_dict())
        Path(folder, "config.json").write_text(json.dumps(settings))
        return agrees(model_type, folder)


if __name__ == "__main__":
    results = [agrees(folder, folder) for folder in sys.argv[1:]]
    sys.exit(not all(results or [default_agrees(each) for each in DECODERS + TRACED + ENCODERS + TRANSLATORS]))
