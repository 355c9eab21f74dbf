"""Turn a SmolLM2 checkpoint into a quantized GGUF file, without torch."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")
TENSORS = "model.safetensors"
Kind = gguf.GGMLQuantizationType


def can_convert(folder: Path) -> bool:
    """Whether the `DESCRIPTION` files show the one architecture and tokenizer written here."""
    try:
        config = _json(folder / "config.json")
        splitters = _json(folder / "tokenizer.json")["pre_tokenizer"]["pretokenizers"]
        return (
            config["model_type"] == "llama"
            and not config.get("rope_scaling")
            and [splitter["type"] for splitter in splitters] == ["Digits", "ByteLevel"]
        )
    except (ValueError, KeyError, TypeError):
        return False


def convert(
    folder: Path, output: Path, quantization: str, on_progress: Callable[[int, int], None]
) -> None:
    """Write `output` at `Q4_0` or `Q8_0`. Only one tensor is in memory at a time."""
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(folder / TENSORS, framework="numpy") as source:
        shapes = {name: source.get_slice(name).get_shape() for name in source.keys()}  # noqa: SIM118
    wanted = gguf.GGMLQuantizationType[quantization]
    kinds = {name: _kind(name, shape, wanted) for name, shape in shapes.items()}

    with closing(gguf.GGUFWriter(output, "llama")) as writer:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
        _add_architecture(writer, config)
        _add_tokenizer(writer, folder, config["vocab_size"])
        for name, shape in shapes.items():
            size = math.prod(gguf.quant_shape_to_byte_shape(shape, kinds[name]))
            new_name = names.get_name(name, try_suffixes=(".weight",)) or name
            writer.add_tensor_info(new_name, shape, np.dtype(np.float32), size, kinds[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        done, total = 0, sum(map(math.prod, shapes.values()))
        for name, kind in kinds.items():
            on_progress(done, total)
            tensor = _load(folder / TENSORS, name, config)
            writer.write_tensor_data(_quantize(tensor, kind))
            done += tensor.size
        on_progress(total, total)


def interleave_rotary(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Pair each head's two halves row by row, as llama.cpp's rotary embedding expects.

    >>> interleave_rotary(np.arange(8).reshape(8, 1), heads=2).ravel().tolist()
    [0, 2, 1, 3, 4, 6, 5, 7]
    """
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _kind(name: str, shape: list[int], wanted: Kind) -> Kind:
    if len(shape) == 1:
        return Kind.F32
    # The embeddings double as the output layer, where rounding costs the most.
    return Kind.Q8_0 if "embed_tokens" in name or "lm_head" in name else wanted


def _load(file: Path, name: str, config: dict[str, Any]) -> NDArray[Any]:
    # Opened for each tensor, so that the pages already read leave this process's memory.
    with safe_open(file, framework="numpy") as source:
        tensor: NDArray[Any] = source.get_tensor(name)
    if name.endswith("q_proj.weight"):
        return interleave_rotary(tensor, config["num_attention_heads"])
    if name.endswith("k_proj.weight"):
        return interleave_rotary(tensor, config["num_key_value_heads"])
    return tensor


def _quantize(tensor: NDArray[Any], kind: Kind) -> NDArray[Any]:
    parts = np.array_split(tensor, math.ceil(len(tensor) / 1024))
    return np.concatenate([gguf.quantize(part.astype(np.float32), kind) for part in parts])


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    special = gguf.SpecialVocab(folder, load_merges=True)
    # The chat template writes the first token itself.
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())
