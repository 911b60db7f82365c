"""A real llama.cpp server, with a small and foolish model converted from its publisher's files."""

import fcntl
import json
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors import deserialize

from nora.home import model_cache
from tests.support.appliance import eventually, free_port, tool

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


@contextmanager
def llama_server():
    """Yields the `[model]` table that points Nora at it."""
    port = free_port()
    options = ["--host", "127.0.0.1", "--port", port, "--ctx-size", 8192, "--parallel", 1]
    command = [tool("llama-server"), "--model", converted(), "--seed", 1, "--threads", 1, *options]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, command)), **quiet) as server:
        try:
            eventually(lambda: server.poll() is not None or _is_healthy(port), 60)
            assert server.poll() is None, "llama-server did not start"
            yield f'[model]\nname = "smol"\nbase_url = "http://127.0.0.1:{port}/v1"\n'
        finally:
            server.kill()


def _is_healthy(port):
    try:
        return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200
    except OSError:
        return False


def converted():
    target = model_cache() / f"{MODEL.partition('/')[2]}.gguf"
    with target.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            try:
                source = Path(snapshot_download(MODEL, allow_patterns=FILES))
            except OSError as error:
                pytest.skip(f"{MODEL} cannot be downloaded: {error}")
            _convert(source, unfinished := target.with_suffix(".unfinished"))
            unfinished.rename(target)
    return target


def _convert(source, target):
    config = json.loads((source / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in deserialize((source / "model.safetensors").read_bytes()):
        # bfloat16 is the upper half of a float32.
        halves = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        weights = (halves.astype(np.uint32) << 16).view(np.float32)
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary pairs.
            paired = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2)
            weights = paired.reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        renamed = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    tokens = sorted(numbers := tokenizer["model"]["vocab"], key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
