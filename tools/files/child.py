"""The child's side of `tools.files.isolation`: sets its own limits, runs one function and exits."""

import importlib
import json
import os
import sys
from contextlib import suppress

from bot.common.errors import Refused
from tools.files import limits

REFUSED = 3


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    _limit_self(request["seconds"])
    module, name = request["function"].split(":")
    function = getattr(importlib.import_module(module), name)
    try:
        status, output = 0, function(sys.stdin.buffer.read(), **request["options"])
    except Refused as error:
        status, output = REFUSED, str(error).encode(errors="replace")
    except MemoryError:
        status, output = REFUSED, b"It needs more memory than is allowed."
    if len(output) > limits.CONTENT_BYTES:
        status, output = REFUSED, b"Its content is over %d MB." % (limits.CONTENT_BYTES // limits.MEGABYTE)
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
    os._exit(status)


def _limit_self(seconds: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    # The parent keeps the clock. The CPU limit ends a child whose parent was killed.
    for kind, limit in (
        (resource.RLIMIT_AS, limits.PROCESS_MEMORY_BYTES),
        (resource.RLIMIT_CPU, seconds + 5),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError):  # macOS refuses some, and a lower limit may be in force
            resource.setrlimit(kind, (limit, limit))
