"""Which precision each tensor gets, and the rounding itself."""

import ctypes
from collections.abc import Callable
from functools import cache

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray


@cache
def _native_quantiser() -> Callable[..., int] | None:
    """llama.cpp's own, as `gguf` cannot write K-quants. The wheel has no binding, but exports the symbol."""
    from xllamacpp import xllamacpp  # type: ignore[import-untyped]

    function = getattr(ctypes.CDLL(xllamacpp.__file__), "ggml_quantize_chunk", None)
    if function is not None:
        pointer, count = ctypes.c_void_p, ctypes.c_int64
        function.argtypes = [ctypes.c_int, pointer, pointer, count, count, count, pointer]
        function.restype = ctypes.c_size_t
    return function


def file_type() -> gguf.LlamaFileType:
    return gguf.LlamaFileType.MOSTLY_Q4_K_M if _native_quantiser() else gguf.LlamaFileType.MOSTLY_Q8_0


def choose_kind(name: str, shape: tuple[int, ...], layers: int) -> Kind:
    """The Q4_K_M mix: four bits, and six where rounding hurts most."""
    if len(shape) == 1:
        return Kind.F32
    if _native_quantiser() is None:
        return Kind.Q8_0
    if not name.startswith("blk."):
        return Kind.Q6_K
    _, number, role, _ = name.split(".")
    layer, edge = int(number), layers // 8
    sensitive_layer = layer < edge or layer >= 7 * layers // 8 or (layer - edge) % 3 == 2
    return Kind.Q6_K if sensitive_layer and role in ("attn_v", "ffn_down") else Kind.Q4_K


def quantise(rows: NDArray[np.float32], kind: Kind) -> bytes:
    native = _native_quantiser()
    if native is None or kind == Kind.F32:
        return gguf.quantize(rows, kind).tobytes()
    rows = np.ascontiguousarray(rows)
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), np.uint8)
    native(kind, rows.ctypes.data, packed.ctypes.data, 0, *rows.shape, None)
    return packed.tobytes()
