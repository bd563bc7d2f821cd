"""Keeps the operator's secrets out of chat, logs, Redis and prompts."""

from urllib.parse import quote, quote_plus

MASK = "[redacted]"
# Keyless servers take placeholders such as "ollama", and masking those would mangle ordinary text.
_SHORTEST_SECRET = 8
_secrets: list[str] = []


def register_secret(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET:
        spellings = {secret, quote(secret, safe=""), quote_plus(secret), *_secrets}
        _secrets[:] = sorted(spellings, key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, MASK)
    return text
