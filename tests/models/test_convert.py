import gguf
import numpy as np
import pytest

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
