"""Prints the parts of the text model that a config.json describes, as JSON. It runs no code but transformers' own."""

import json
import re
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import transformers

from .tracer import TOKENS, Tracer, give_zeros


def parts_of(config: Any) -> dict[str, Any]:
    if getattr(config, "is_encoder_decoder", False):
        raise ValueError("its decoder needs inputs of its own")
    text = config.get_text_config()
    for name in text.to_dict():
        if re.fullmatch("(mamba_)?chunk_size", name):
            setattr(text, name, 8)  # a scan would otherwise take gigabytes
    with torch.device("meta"):
        model = transformers.AutoModel.from_config(config, attn_implementation="eager", experts_implementation="eager",
                                                   trust_remote_code=False).eval()
    give_zeros(model)
    with torch.no_grad(), Tracer(model) as tracer:
        states = model(input_ids=torch.ones(1, TOKENS, dtype=torch.long), use_cache=False)[0]
    trace = tracer.trace
    # What has other rows, such as a pooler, does not grow with the tokens.
    weights = [asdict(each) | {"rows": each.rows // TOKENS}
               for each in trace.weights.values() if each.rows % TOKENS == 0]
    trace.others |= {each.label for each in trace.weights.values() if each.rows % TOKENS != 0}
    return {"weights": weights, "attention": [*map(asdict, trace.attention)], "others": sorted(trace.others),
            "vocabulary": text.vocab_size, "width": states.shape[-1]}


def main() -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    settings = json.loads(Path(sys.argv[1]).read_bytes())
    failure = "does not have this model_type"
    for each in settings, settings.get("text_config") or {}:
        if each.get("model_type") not in transformers.CONFIG_MAPPING:
            continue
        try:
            return json.dump(parts_of(transformers.CONFIG_MAPPING[each["model_type"]].from_dict(each)), sys.stdout)
        except Exception as error:  # a model's code may raise anything
            failure = f"cannot run it on text alone ({type(error).__name__}: {' '.join(str(error).split()):.200})"
    sys.exit(f"transformers {transformers.__version__} {failure}")


if __name__ == "__main__":
    main()
