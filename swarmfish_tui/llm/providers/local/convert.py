"""The conversion of a Llama-layout safetensors checkpoint, such as SmolLM2, to quantised GGUF."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  # Registers bfloat16 with NumPy, which safetensors needs.
import numpy as np
from gguf import GGMLQuantizationType
from numpy.typing import NDArray
from safetensors import safe_open

# A narrower model degrades badly at 4 bits, and is fast enough at 8.
_MIN_HIDDEN_SIZE_FOR_4_BITS = 1024


def convert_checkpoint(source: Path, target: Path, on_progress: Callable[[int, int], None]) -> None:
    """Convert the directory `source` to the file `target`, calling `on_progress(done, total)`."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _add_model_metadata(writer, config)
    _add_tokenizer_metadata(writer, source, config)
    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(source / "model.safetensors", framework="numpy") as checkpoint:
        names = checkpoint.offset_keys()
        for done_count, name in enumerate(names, 1):
            weights = checkpoint.get_tensor(name).astype(np.float32)
            if name.endswith("q_proj.weight"):
                weights = _interleave_rotary_halves(weights, config["num_attention_heads"])
            elif name.endswith("k_proj.weight"):
                weights = _interleave_rotary_halves(weights, config["num_key_value_heads"])
            quantization = _choose_quantization(name, weights, config["hidden_size"])
            writer.add_tensor(
                str(name_map.get_name(name, try_suffixes=(".weight",))),
                gguf.quantize(weights, quantization),
                raw_dtype=quantization,
            )
            on_progress(done_count, len(names))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _choose_quantization(
    name: str, weights: NDArray[np.float32], hidden_size: int
) -> GGMLQuantizationType:
    if weights.ndim == 1:
        return GGMLQuantizationType.F32
    if "embed" in name or hidden_size < _MIN_HIDDEN_SIZE_FOR_4_BITS:
        return GGMLQuantizationType.Q8_0
    return GGMLQuantizationType.Q4_0


def _interleave_rotary_halves(weights: NDArray[np.float32], head_count: int) -> NDArray[np.float32]:
    halves = weights.reshape((head_count, 2, -1, weights.shape[1]))
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _add_model_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer_metadata(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    token_types = [
        gguf.TokenType.CONTROL if token in special_tokens else gguf.TokenType.NORMAL
        for token in tokens
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(token_types)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(value=False)
    tokenizer_config = json.loads((source / "tokenizer_config.json").read_bytes())
    writer.add_chat_template(tokenizer_config["chat_template"])
