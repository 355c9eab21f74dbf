"""Turn a SmolLM or Granite checkpoint into a quantized GGUF file, without torch."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")
#: Older checkpoints keep this in `tokenizer_config.json`.
TEMPLATE = "chat_template.jinja"
TENSORS = re.compile(r"model(?:-\d+-of-(\d+))?\.safetensors")
#: llama.cpp's names for the architecture and the pre-tokenizer, by the checkpoint's
#: model type and the first step of its pre-tokenizer.
FAMILIES = {
    ("llama", "Digits"): ("llama", "smollm"),
    ("smollm3", "Split"): ("smollm3", "smaug-bpe"),
    ("granite", "Digits"): ("granite", "refact"),
    ("granite", "ByteLevel"): ("granite", "refact"),
    ("granitemoehybrid", "Split"): ("granite", "dbrx"),
}
Kind = gguf.GGMLQuantizationType


@dataclass(frozen=True)
class Tensor:
    """One tensor to write, and where in the checkpoint its rows are."""

    name: str
    shape: tuple[int, ...]
    file: Path
    stored_as: str
    first_row: int = 0

    def kind(self, wanted: Kind) -> Kind:
        if len(self.shape) == 1:
            return Kind.F32
        # The embeddings double as the output layer, where rounding costs the most.
        return Kind.Q8_0 if "embed_tokens" in self.name or "lm_head" in self.name else wanted

    def load(self, config: dict[str, Any]) -> NDArray[Any]:
        # Opened for each tensor, so that the pages already read leave this process's memory.
        with safe_open(self.file, framework="numpy") as source:
            rows: NDArray[Any] = source.get_tensor(self.stored_as)
        if self.name.endswith("q_proj.weight"):
            return interleave_rotary(rows, config["num_attention_heads"])
        if self.name.endswith("k_proj.weight"):
            return interleave_rotary(rows, config["num_key_value_heads"])
        return rows[self.first_row : self.first_row + self.shape[0]]


def tensor_files(files: Iterable[str]) -> list[str]:
    """Those of `files` that hold a checkpoint's tensors; none unless all its parts are there.

    >>> tensor_files(["config.json", "model.safetensors"])
    ['model.safetensors']
    >>> tensor_files(["model-00001-of-00002.safetensors"])
    []
    """
    parts = [found for file in sorted(files) if (found := TENSORS.fullmatch(file))]
    return [part[0] for part in parts if int(part[1] or 1) == len(parts)]


def family(folder: Path) -> tuple[str, str] | None:
    """The entry of `FAMILIES` that the `DESCRIPTION` files show, if there is one."""
    try:
        config = _json(folder / "config.json")
        splitter = _json(folder / "tokenizer.json")["pre_tokenizer"]
        first = splitter.get("pretokenizers", [splitter])[0]
        unusual = config.get("rope_scaling") or config.get("num_local_experts")
        if unusual or "mamba" in config.get("layer_types", ()):
            return None
        return FAMILIES[config["model_type"], first["type"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def convert(
    folder: Path, output: Path, quantization: str, on_progress: Callable[[int, int], None]
) -> None:
    """Write `output` at `Q4_0` or `Q8_0`. Only one tensor is in memory at a time."""
    if not (found := family(folder)):
        raise ValueError("it is not of a family that is known here")
    architecture, splitter = found
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors, wanted = list(_tensors(folder)), gguf.GGMLQuantizationType[quantization]

    with closing(gguf.GGUFWriter(output, architecture)) as writer:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
        _add_architecture(writer, config)
        _add_tokenizer(writer, folder, config["vocab_size"], splitter)
        for tensor in tensors:
            kind = tensor.kind(wanted)
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
            name = names.get_name(tensor.name, try_suffixes=(".weight",)) or tensor.name
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        done, total = 0, sum(math.prod(tensor.shape) for tensor in tensors)
        for tensor in tensors:
            on_progress(done, total)
            writer.write_tensor_data(_quantize(tensor.load(config), tensor.kind(wanted)))
            done += math.prod(tensor.shape)
        on_progress(total, total)


def interleave_rotary(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Pair each head's two halves row by row, as llama.cpp's rotary embedding expects.

    >>> interleave_rotary(np.arange(8).reshape(8, 1), heads=2).ravel().tolist()
    [0, 2, 1, 3, 4, 6, 5, 7]
    """
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _tensors(folder: Path) -> Iterator[Tensor]:
    for file in tensor_files(path.name for path in folder.iterdir()):
        with safe_open(folder / file, framework="numpy") as source:
            shapes = {name: source.get_slice(name).get_shape() for name in source.keys()}  # noqa: SIM118
        for name, shape in shapes.items():
            yield from _as_in_llama(Tensor(name, tuple(shape), folder / file, name))


def _as_in_llama(tensor: Tensor) -> Iterator[Tensor]:
    """Granite 4 has other names, and keeps the gate and the up projection in one tensor."""
    layer, _, part = tensor.name.partition("shared_mlp.")
    if part == "input_linear.weight":
        half = replace(tensor, shape=(tensor.shape[0] // 2, tensor.shape[1]))
        yield replace(half, name=f"{layer}mlp.gate_proj.weight")
        yield replace(half, name=f"{layer}mlp.up_proj.weight", first_row=half.shape[0])
    else:
        yield replace(tensor, name=f"{layer}mlp.down_proj.weight") if part else tensor


def _quantize(tensor: NDArray[Any], kind: Kind) -> NDArray[Any]:
    parts = np.array_split(tensor, math.ceil(len(tensor) / 1024))
    return np.concatenate([gguf.quantize(part.astype(np.float32), kind) for part in parts])


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(
        config.get("shared_intermediate_size") or config["intermediate_size"]
    )
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int, splitter: str) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    special = gguf.SpecialVocab(folder, load_merges=True)
    # The chat template writes the first token itself.
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())
