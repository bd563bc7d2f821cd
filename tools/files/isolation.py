"""Runs work on untrusted input in a child process, where it can be killed and cannot stall the event loop."""

import asyncio
import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from bot.common.fair_queue import READERS, FairQueue
from bot.common.redaction import redact
from bot.tool import ToolError
from tools.files.child import REFUSED

logger = logging.getLogger(__name__)

_PACKAGE_ROOT = str(Path(__file__).parents[2])
# The child must run this copy of the code, even where another is installed.
_START = """
import importlib, sys
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
importlib.import_module(sys.argv[2]).main()
"""
# All that an interpreter may need in order to start. The rest of the environment holds secrets.
_INHERITED = ("LD_LIBRARY_PATH", "SYSTEMROOT")


async def start_child(module: str, **variables: str) -> asyncio.subprocess.Process:
    """Runs the module's `main`, with pipes for its input and output."""
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-I",  # keeps the working folder and PYTHONPATH off the import path
        "-c",
        _START,
        _PACKAGE_ROOT,
        module,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # a traceback may quote the file
        env={name: os.environ[name] for name in _INHERITED if name in os.environ} | variables,
    )


async def run_isolated(
    function: str, data: bytes, *, seconds: int, queue: FairQueue = READERS, **options: object
) -> bytes:
    """Returns `function(data, **options)`, where `function` is "module:name". Cancelling kills the child."""
    request = json.dumps({"function": function, "seconds": seconds, "options": options})
    async with queue.slot():
        process = await start_child("tools.files.child")
        assert process.stdin
        try:
            process.stdin.write(request.encode() + b"\n")
            async with asyncio.timeout(seconds):
                output, _ = await process.communicate(data)
        except TimeoutError:
            raise ToolError(f"It took longer than the limit of {seconds} seconds, and was stopped.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.communicate()
    if process.returncode == REFUSED:
        raise ToolError(redact(output.decode()))
    if process.returncode:
        logger.warning("%s ended with status %s", function, process.returncode)
        raise ToolError("It could not be read: it is damaged, or needs more memory than is allowed.")
    return output
