"""A Whisper checkpoint as CTranslate2 int8, without torch."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from ctranslate2.specs.model_spec import visit_spec
from safetensors import safe_open

from device.hearing import recogniser

FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "model.safetensors",
)

# CTranslate2's name for a part, to the checkpoint's. Parts after a `+` are stacked into one.
RENAMES = {
    r"layer_(\d+)/": r"layers.\1/",
    "self_attention/layer_norm": "self_attn_layer_norm",
    "self_attention/linear_0": "self_attn.q_proj+k_proj+v_proj",
    "self_attention/linear_1": "self_attn.out_proj",
    "attention/layer_norm": "encoder_attn_layer_norm",
    "attention/linear_0": "encoder_attn.q_proj",
    "attention/linear_1": "encoder_attn.k_proj+v_proj",
    "attention/linear_2": "encoder_attn.out_proj",
    "ffn/layer_norm": "final_layer_norm",
    "ffn/linear_0": "fc1",
    "ffn/linear_1": "fc2",
    "position_encodings": "embed_positions",
    "embeddings|projection": "embed_tokens",
    "/": ".",
}
ATTRIBUTES = {
    "gamma": "weight",
    "beta": "bias",
    "encodings": "weight",
    "weight": "weight",
    "bias": "bias",
}
COMMON = 6_000  # Tokens are numbered from the most frequent.
_NEEDED = re.compile(r"<\|[a-z]|Ġ?([Nn]o[ru]|[A-Z]a?[ou]ra|Noah|Hey|Okay)")


def convert(source: Path, target: Path, small_vocabulary: bool) -> None:
    """A small vocabulary spells rare words badly, but makes each token a third of the work."""
    config, generation, tokenizer = (json.loads((source / f).read_text()) for f in FILES[:3])
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    with safe_open(source / "model.safetensors", "numpy") as checkpoint:
        visit_spec(spec, lambda part, path, _: _fill(part, path, checkpoint))
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    kept = [
        n for n in sorted(tokens) if not small_vocabulary or n < COMMON or _NEEDED.match(tokens[n])
    ]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = (
        spec.decoder.projection.weight[kept]
    )
    spec.register_vocabulary([tokens[number] for number in kept])
    suppressed = {"suppress_ids": "suppress_tokens", "suppress_ids_begin": "begin_suppress_tokens"}
    for ours, theirs in suppressed.items():
        setattr(spec.config, ours, np.flatnonzero(np.isin(kept, generation[theirs])).tolist())
    spec.config.lang_ids = list(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = [(config["decoder_layers"] - 1, 0)]  # Only scores are used.
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))
    blip = np.random.default_rng(0).normal(0, 0.1, 8_000).astype(np.float32)
    window = recogniser.features(blip, recogniser.MOST_FRAMES)
    np.save(target / "silence.npy", np.array(recogniser.load(target).encode(window)))
    shutil.copy(source / "tokenizer.json", target)


def _fill(part: Any, path: str, checkpoint: Any) -> None:
    module, _, attribute = path.rpartition("/")
    names = [f"{name}.{ATTRIBUTES.get(attribute)}" for name in _checkpoint_names(module)]
    found = {name: checkpoint.get_tensor(name) for name in set(names) & set(checkpoint.keys())}
    if found:
        absent = np.zeros_like(next(iter(found.values())))  # The keys' projection has no bias.
        setattr(part, attribute, np.concatenate([found.get(name, absent) for name in names]))


def _checkpoint_names(module: str) -> Iterator[str]:
    for pattern, replacement in RENAMES.items():
        module = re.sub(pattern, replacement, module)
    parent, _, stacked = module.rpartition(".")
    return (f"model.{parent}.{name}" for name in stacked.split("+"))
