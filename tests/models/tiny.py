"""A checkpoint in SmolLM2's format with a few random weights: it writes nonsense at once."""

import json

import ml_dtypes
import numpy as np
import safetensors.numpy

SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# Byte-level tokenizers spell the space and the newline as Ġ and Ċ.
TOKENS = [*SPECIAL, *map(chr, range(33, 127)), "Ġ", "Ċ", "in"]
WIDTH = 64
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def tensors():
    shapes = {"model.embed_tokens": (len(TOKENS), WIDTH), "lm_head": (len(TOKENS), WIDTH)}
    for name in ("q_proj", "k_proj", "v_proj", "o_proj"):
        shapes[f"model.layers.0.self_attn.{name}"] = (WIDTH, WIDTH)
    for name in ("gate_proj", "up_proj", "down_proj"):
        shapes[f"model.layers.0.mlp.{name}"] = (WIDTH, WIDTH)
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        shapes[f"model.{name}"] = (WIDTH,)
    random = np.random.default_rng(0)
    values = {name: random.normal(0, 0.6, shape) for name, shape in shapes.items()}
    values["lm_head"][: len(SPECIAL)] = 0  # So that it hardly ever ends its turn.
    return {f"{name}.weight": value.astype(ml_dtypes.bfloat16) for name, value in values.items()}


def checkpoint(parts=1, **changes):
    """The repository's files, by name."""
    config = {
        "model_type": "llama",
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "max_position_embeddings": 8192,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10_000,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    tokenizer = {
        "added_tokens": [
            {"id": number, "content": text, "special": True} for number, text in enumerate(SPECIAL)
        ],
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "model": {"vocab": {text: n for n, text in enumerate(TOKENS)}, "merges": ["i n"]},
    }
    return {
        "config.json": json.dumps(config | changes).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"chat_template": TEMPLATE}).encode(),
        **_tensor_files(parts),
    }


def _tensor_files(parts):
    if parts == 1:
        return {"model.safetensors": safetensors.numpy.save(tensors())}
    values = tensors()
    return {
        f"model-{n + 1:05}-of-{parts:05}.safetensors": safetensors.numpy.save(
            {name: values[name] for name in names}
        )
        for n, names in enumerate(np.array_split(sorted(values), parts))
    }
