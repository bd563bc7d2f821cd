"""Embeddings, kept as a byte for each dimension. numpy is slow to import, so call these in a thread."""

from collections.abc import Sequence


def quantised(embeddings: Sequence[Sequence[float]]) -> bytes:
    import numpy as np

    rows = np.array(embeddings, np.float32)
    scale = 127 / np.abs(rows).max(axis=1, keepdims=True).clip(min=1e-9)
    return bytes((rows * scale).round().astype(np.int8).tobytes())


def nearest(vectors: bytes, count: int, query: bytes, limit: int) -> list[tuple[float, int]]:
    """The cosine and number of the closest of `count` vectors. None is close to a query of another length."""
    import numpy as np

    if len(vectors) != count * len(query):
        return []
    rows, wanted = np.frombuffer(vectors, np.int8).reshape(count, -1), np.frombuffer(query, np.int8)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32)) * np.linalg.norm(wanted)
    cosines = np.einsum("ij,j->i", rows, wanted, dtype=np.float32) / lengths.clip(min=1)
    return [(float(cosines[row]), int(row)) for row in np.argsort(-cosines)[:limit] if cosines[row] > 0]
