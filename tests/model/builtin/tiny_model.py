"""A model in SmolLM3's format, small enough to generate, that answers every prompt with the same two calls.

Its layers add nothing, so each token depends on the last one alone, and the output matrix chains the script.
"""

import json

import numpy as np

from bot.model.builtin.weights import PUBLISHER_FILES

WIDTH, HEADS, KV_HEADS = 256, 4, 2
SCRIPT = [
    "<tool_call>",
    '\n{"name": "calculator", "arguments": {"expression": "1',
    '+1"}}\n',
    "</tool_call>",
    '\n<tool_call>\n{"name": "calculator", "arguments": ',
    '{"expression": "2*3"}}\n</tool_call>',
    "<|im_end|>",
]
MARKERS = ["<|im_start|>", "<|im_end|>", "<think>", "</think>", "<tool_call>", "</tool_call>"]


def _spell(data):
    """GPT-2's alphabet: visible bytes stand for themselves, and the others take code points from 256 up."""
    hidden = [*range(33), *range(127, 161), 173]
    return "".join(chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in data)


def _token(text):
    return text if text in MARKERS else _spell(text.encode())


PLAIN = [_spell([byte]) for byte in range(256)] + [_token(p) for p in ["  ", *SCRIPT] if p not in MARKERS]
TOKENS = PLAIN + MARKERS


def tensors():
    embeddings, output = np.zeros((2, len(TOKENS), WIDTH), np.float32)
    embeddings[:, 0] = 1
    for position, piece in enumerate(SCRIPT):
        token = TOKENS.index(_token(piece))
        output[token, position] = 4
        embeddings[token] = np.eye(WIDTH)[position + 1]
    random = np.random.default_rng(0)
    kv_width = WIDTH // HEADS * KV_HEADS
    layer = {
        "input_layernorm": np.ones(WIDTH),
        "post_attention_layernorm": np.ones(WIDTH),
        "self_attn.q_proj": random.normal(size=(WIDTH, WIDTH)),
        "self_attn.k_proj": random.normal(size=(kv_width, WIDTH)),
        "self_attn.v_proj": random.normal(size=(kv_width, WIDTH)),
        "self_attn.o_proj": np.zeros((WIDTH, WIDTH)),
        "mlp.gate_proj": np.zeros((WIDTH, WIDTH)),
        "mlp.up_proj": np.zeros((WIDTH, WIDTH)),
        "mlp.down_proj": np.zeros((WIDTH, WIDTH)),
    }
    return {
        "model.embed_tokens.weight": embeddings,
        "model.norm.weight": np.ones(WIDTH),
        "lm_head.weight": output,
        **{f"model.layers.0.{name}.weight": values for name, values in layer.items()},
    }


def _safetensors(named_values):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in named_values:
        packed = (values.astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(packed)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += packed
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


def publisher_files():
    config = {
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "max_position_embeddings": 65536,
        "rms_norm_eps": 1e-6,
        "rope_theta": 5e6,
        "vocab_size": len(TOKENS),
        "bos_token_id": TOKENS.index("<|im_start|>"),
        "eos_token_id": TOKENS.index("<|im_end|>"),
    }
    tokenizer = {
        "model": {
            "vocab": {text: number for number, text in enumerate(PLAIN)},
            "merges": [[_token(" ")] * 2],
        },
        "added_tokens": [
            {"id": TOKENS.index(text), "content": text, "special": text.startswith("<|")} for text in MARKERS
        ],
    }
    values = list(tensors().items())
    contents = [json.dumps(config).encode(), json.dumps(tokenizer).encode()]
    contents += [_safetensors(values[:6]), _safetensors(values[6:])]
    return dict(zip(PUBLISHER_FILES, contents, strict=True))
