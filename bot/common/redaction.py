"""Keeps the operator's secrets out of chat, logs, Redis and prompts."""

import json
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
# Keyless servers take placeholders such as "ollama", and masking those would mangle ordinary text.
_SHORTEST_SECRET = 8
_secrets: list[str] = []


def register_secret(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET:
        spellings = {secret, json.dumps(secret)[1:-1], quote(secret, safe=""), quote_plus(secret), *_secrets}
        _secrets[:] = sorted(spellings, key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, MASK)
    return text


def redact_bytes(content: bytes) -> bytes:
    for secret in _secrets:
        content = content.replace(secret.encode(), MASK.encode())
    return content


def clean(text: str) -> str:
    """Redacted, and without the half surrogate pairs that JSON allows but that cannot be stored or sent."""
    return redact(text).encode(errors="replace").decode()
