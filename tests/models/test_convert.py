import json

import gguf
import numpy as np
import pytest
import safetensors.numpy

from doctest_complete.models.convert import convert, interleave_rotary
from tests.models import tiny


@pytest.mark.parametrize(("quantization", "error"), [("Q4_0", 0.3), ("Q8_0", 0.02)])
def test_the_file_holds_the_checkpoints_weights(tiny_checkpoint, tmp_path, quantization, error):
    progress = []
    convert(tiny_checkpoint, tmp_path / "m.gguf", quantization, lambda *at: progress.append(at))

    written = {tensor.name: tensor for tensor in gguf.GGUFReader(tmp_path / "m.gguf").tensors}
    source = {name: value.astype(np.float32) for name, value in tiny.tensors().items()}
    query = interleave_rotary(source["model.layers.0.self_attn.q_proj.weight"], heads=2)
    assert len(written) == len(source)
    for name, kind, values in [
        ("blk.0.attn_q.weight", quantization, query),
        ("blk.0.attn_v.weight", quantization, source["model.layers.0.self_attn.v_proj.weight"]),
        ("token_embd.weight", "Q8_0", source["model.embed_tokens.weight"]),
        ("output_norm.weight", "F32", source["model.norm.weight"]),
    ]:
        tensor = written[name]
        assert tensor.tensor_type.name == kind
        assert np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - values).max() < error
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1]


def test_granites_joined_tensor_is_the_gate_and_then_the_up_projection(tiny_gguf, tmp_path):
    scales = {"attention_multiplier": 0.5, "embedding_multiplier": 12, "residual_multiplier": 0.25}
    files = tiny.checkpoint(model_type="granitemoehybrid", logits_scaling=4, **scales)
    splitter = {"pre_tokenizer": {"pretokenizers": [{"type": "Split"}]}}
    files["tokenizer.json"] = json.dumps(json.loads(files["tokenizer.json"]) | splitter).encode()
    tensors = tiny.tensors()
    gate, up, down = (
        tensors.pop(f"model.layers.0.mlp.{part}_proj.weight") for part in ("gate", "up", "down")
    )
    tensors["model.layers.0.shared_mlp.input_linear.weight"] = np.concatenate([gate, up])
    tensors["model.layers.0.shared_mlp.output_linear.weight"] = down
    for name, data in (files | {"model.safetensors": safetensors.numpy.save(tensors)}).items():
        (tmp_path / name).write_bytes(data)
    convert(tmp_path, tmp_path / "m.gguf", "Q8_0", lambda done, total: None)

    granite, llama = gguf.GGUFReader(tmp_path / "m.gguf"), gguf.GGUFReader(tiny_gguf)
    assert {t.name: t.data.tobytes() for t in granite.tensors} == {
        t.name: t.data.tobytes() for t in llama.tensors
    }
    assert granite.fields["granite.embedding_scale"].contents() == 12
    assert granite.fields["tokenizer.ggml.pre"].contents() == "dbrx"
