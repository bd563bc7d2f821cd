"""The container's health check. It runs every few seconds, so it loads none of the bot."""

import os
import sys
from http.client import HTTPConnection, HTTPException

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _setting(name: str, default: str) -> str:
    return os.environ.get(name, "").strip("\"' \t\r") or default


def _probe() -> str | None:
    """What is wrong, if anything."""
    host = _setting("THREADHAND_HOST", "127.0.0.1")
    try:
        port = int(_setting("THREADHAND_PORT", "8080"))
        connection = HTTPConnection(_EVERY_ADDRESS.get(host, host), port, timeout=4)
        connection.request("GET", "/healthz")
        status = connection.getresponse().status
    except (OSError, HTTPException, ValueError) as error:
        return f"/healthz did not answer: {error}"
    return None if status == 200 else f"/healthz answered {status}"


if __name__ == "__main__":
    sys.exit(_probe())
