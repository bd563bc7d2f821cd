"""Runs a stdio server and passes its output on, but for oversized lines, which the SDK would read whole.

python relay.py LIMIT COMMAND [ARGUMENT...]
"""

import json
import re
import subprocess
import sys
from typing import IO

_PIECE = 65_536
# Servers write a reply's id before its result or after it.
_LEADING_ID = re.compile(rb"""\s*\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d{1,18})\s*,""")
_TRAILING_ID = re.compile(rb""""id":\s*(\d{1,18})\s*(?:,\s*"jsonrpc":\s*"2.0"\s*)?\}\s*$""")


def relay(source: IO[bytes], sink: IO[bytes], limit: int) -> None:
    while line := source.readline(limit + 1):
        sink.write(line if len(line) <= limit else _refusal(line, source, limit))
        sink.flush()


def _refusal(start: bytes, source: IO[bytes], limit: int) -> bytes:
    """Skips the rest of the line, and gives the error that answers its request."""
    end = start[-100:]
    while not end.endswith(b"\n") and (piece := source.readline(_PIECE)):
        end = (end + piece)[-100:]
    if not (found := _LEADING_ID.match(start) or _TRAILING_ID.search(end)):
        return b""
    error = {"code": -32603, "message": too_large(limit)}
    return json.dumps({"jsonrpc": "2.0", "id": int(found[1]), "error": error}).encode() + b"\n"


def too_large(limit: int) -> str:
    return f"the reply was over {limit / 2**20:g} MB and was dropped. The call did run. Ask for less"


if __name__ == "__main__":
    try:
        server = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
    except OSError as error:
        sys.exit(str(error))
    assert server.stdout
    relay(server.stdout, sys.stdout.buffer, int(sys.argv[1]))
    sys.exit(server.wait())
