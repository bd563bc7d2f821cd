"""The child process that turns SmolLM3's safetensors into a GGUF file, a few megabytes at a time."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from bot.model.builtin.child import report, take_job
from bot.model.builtin.quantise import choose_kind, file_type, quantise

_ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3
_THREADS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class _Tensor:
    name: str  # llama.cpp's
    shape: tuple[int, ...]
    kind: gguf.GGMLQuantizationType
    shard: Path
    offset: int

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def packed_bytes(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))


def convert(sources: Mapping[str, Path], target: Path, on_progress: Callable[[float], None]) -> None:
    """`sources` maps the publisher's file names to where they are. Progress runs from 0 to 1."""
    config = json.loads(sources["config.json"].read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    shards = [path for name, path in sorted(sources.items()) if name.endswith(".safetensors")]
    tensors = [tensor for shard in shards for tensor in _list_tensors(shard, config["num_hidden_layers"])]

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[_ARCHITECTURE])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, json.loads(sources["tokenizer.json"].read_bytes()))
    for tensor in tensors:
        writer.add_tensor_info(
            tensor.name, tensor.shape, np.dtype(np.float32), tensor.packed_bytes, tensor.kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()

    total, done = sum(tensor.packed_bytes for tensor in tensors), 0
    with target.open("ab") as output, ThreadPoolExecutor(_THREADS) as pool:
        for tensor in tensors:
            writer.write_padding(output, output.tell())
            output.writelines(
                pool.map(partial(_pack_slice, tensor, head_size), range(0, tensor.rows, head_size))
            )
            done += tensor.packed_bytes
            on_progress(done / total)
        writer.write_padding(output, output.tell())
        output.flush()
        os.fsync(output.fileno())


def _list_tensors(shard: Path, layers: int) -> Iterator[_Tensor]:
    names = gguf.get_tensor_name_map(_ARCHITECTURE, layers)
    with shard.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    header.pop("__metadata__", None)
    for source_name, entry in header.items():
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name is None or entry["dtype"] != "BF16":
            raise ValueError(f"unexpected tensor {source_name} ({entry['dtype']})")
        shape = tuple(entry["shape"])
        kind = choose_kind(name, shape, layers)
        yield _Tensor(name, shape, kind, shard, data_start + entry["data_offsets"][0])


def _pack_slice(tensor: _Tensor, head_size: int, first_row: int) -> bytes:
    """A slice is as many rows as one attention head has, so that a head is never split."""
    width = tensor.shape[-1]
    count = min(head_size, tensor.rows - first_row) * width
    halves = np.fromfile(tensor.shard, "<u2", count, offset=tensor.offset + first_row * width * 2)
    rows = (halves.astype(np.uint32) << 16).view(np.float32).reshape(-1, width)  # bfloat16 is a float's top
    if tensor.name.endswith(("attn_q.weight", "attn_k.weight")):
        # The publisher rotates a head's first half against its second; llama.cpp rotates neighbours.
        rows = rows.reshape(2, -1, width).swapaxes(0, 1).reshape(-1, width)
    return quantise(rows, tensor.kind)


def _describe_model(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    writer.add_file_type(file_type())
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: Mapping[str, Any], tokenizer: Mapping[str, Any]
) -> None:
    entries = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(entries[number] for number in range(config["vocab_size"])), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


if __name__ == "__main__":
    job = take_job()
    convert({name: Path(path) for name, path in job["sources"].items()}, Path(job["target"]), report)
