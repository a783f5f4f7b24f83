"""Writes SmolLM2-135M-Instruct in f16, as llama.cpp's quantizer takes it. Usage: smollm2_to_gguf.py OUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import deserialize


def content(name: str) -> bytes:
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).read_bytes()


config, tokenizer = json.loads(content("config.json")), json.loads(content("tokenizer.json"))
writer = gguf.GGUFWriter(sys.argv[1], "llama")
for ours, theirs in [("block_count", "num_hidden_layers"), ("context_length", "max_position_embeddings"),
                     ("embedding_length", "hidden_size"), ("feed_forward_length", "intermediate_size"),
                     ("head_count", "num_attention_heads"), ("head_count_kv", "num_key_value_heads"),
                     ("layer_norm_rms_eps", "rms_norm_eps"), ("rope_freq_base", "rope_theta"),
                     ("bos_token_id", "bos_token_id"), ("eos_token_id", "eos_token_id")]:
    getattr(writer, "add_" + ours)(config[theirs])
tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_token_merges(tokenizer["model"]["merges"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
depth = config["hidden_size"] // config["num_attention_heads"]
for name, tensor in sorted(deserialize(content("model.safetensors"))):
    bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
    values = bits.view(np.float32).reshape(tensor["shape"])
    if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not the two halves of a head
        values = values.reshape(-1, 2, depth // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    writer.add_tensor(names.get_name(name, [".weight"]), values.astype(np.float16) if values.ndim == 2 else values)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
