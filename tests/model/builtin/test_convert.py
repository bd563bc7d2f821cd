import gguf
import numpy as np
import pytest

from bot.model.builtin import quantise
from bot.model.builtin.convert import convert
from tests.model.builtin import tiny_model


@pytest.mark.parametrize(("native", "kind", "tolerance"), [(True, "Q4_K", 0.4), (False, "Q8_0", 0.05)])
def test_weights_survive_with_rotary_halves_interleaved(
    tiny_sources, tmp_path, monkeypatch, native, kind, tolerance
):
    if not native:
        monkeypatch.setattr(quantise, "_native_quantiser", lambda: None)
    progress = []
    convert(tiny_sources, tmp_path / "tiny.gguf", progress.append)

    written = {tensor.name: tensor for tensor in gguf.GGUFReader(tmp_path / "tiny.gguf").tensors}
    source = tiny_model.tensors()
    assert len(written) == len(source)
    assert written["blk.0.attn_q.weight"].tensor_type.name == kind
    assert progress == sorted(progress) and progress[-1] == 1
    for role in "qkv":
        expected = source[f"model.layers.0.self_attn.{role}_proj.weight"]
        if role != "v":
            heads = range(0, len(expected), 64)
            expected = expected[
                [head + row + half for head in heads for row in range(32) for half in (0, 32)]
            ]
        tensor = written[f"blk.0.attn_{role}.weight"]
        assert np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - expected).max() < tolerance
