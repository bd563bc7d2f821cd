"""Runs programs in pydantic-monty's worker processes, which reach nothing but what is answered here."""

import asyncio
import importlib
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from bot.common.fair_queue import Busy, FairQueue
from bot.tool import ToolError
from tools.python import reports
from tools.python.functions import CallFailed, ToolFunctions
from tools.python.program import VALUE, Program

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, AsyncMontySession, AsyncSnapshot, ExternalResult, ResourceLimits

SECONDS = 10.0  # of computing; waiting for a tool does not count
MEMORY_BYTES = 128 * 1024 * 1024
WORKERS = 4
WAIT_SECONDS = 60.0
_SCRIPT = "<python-input-1>"  # what tracebacks call the program, which follows its preamble


class Sandbox:
    def __init__(self) -> None:
        self._pool: AsyncMonty | None = None
        self._queue = FairQueue(WORKERS, each=WORKERS // 2)
        self._starting = asyncio.Lock()
        self._stack = AsyncExitStack()

    async def close(self) -> None:
        await self._stack.aclose()

    async def run(self, program: Program, functions: ToolFunctions, timezone: str) -> str:
        pool = await self._started()
        from pydantic_monty import MontyCrashedError, MontyError, MontyRuntimeError, MontySyntaxError

        limits: ResourceLimits = {"max_feed_duration_secs": SECONDS, "max_memory": MEMORY_BYTES}
        checkout = pool.checkout(limits=limits, os_policy={"timezone": timezone, "sleep": "zero"})
        # Raising from the print callback would not stop the program, so a flood cancels it.
        flood = asyncio.timeout(None)
        printed = reports.Printed(on_flood=lambda: flood.reschedule(0))
        line = None
        try:
            async with self._queue.slot(WAIT_SECONDS), flood, checkout as session:
                return await _execute(session, program, functions, printed)
        except (Busy, TimeoutError):
            if not flood.expired():
                raise ToolError("The sandbox is busy with other programs. Try again shortly.") from None
            message = f"The program was stopped: it printed over {reports.FLOOD_CHARACTERS:,} characters."
        except (MontyRuntimeError, MontySyntaxError) as error:
            message = error.display("type-msg")
            line = next(
                (frame.line for frame in reversed(error.traceback()) if frame.filename == _SCRIPT), None
            )
        except MontyCrashedError as error:
            message = f"TimeoutError: over {SECONDS:g} seconds" if error.timed_out else "The program crashed."
        except MontyError as error:
            message = str(error)
        raise reports.failure(message, program, line, printed)

    async def _started(self) -> "AsyncMonty":
        async with self._starting:
            if self._pool is None:
                monty = await asyncio.to_thread(importlib.import_module, "pydantic_monty")
                pool = monty.AsyncMonty(max_processes=WORKERS, checkout_timeout=WAIT_SECONDS)
                self._pool = await self._stack.enter_async_context(pool)
            return self._pool


async def _execute(
    session: "AsyncMontySession", program: Program, functions: ToolFunctions, printed: reports.Printed
) -> str:
    from pydantic_monty import MontyComplete

    async def feed(source: str) -> MontyComplete:
        snapshot = await session.feed_start(source, print_callback=printed.write)
        while not isinstance(snapshot, MontyComplete):
            snapshot = await _answer(snapshot, functions)
        return snapshot

    await feed(program.preamble)
    await feed(program.source)
    # An f-string, since the program may have given `str` another meaning.
    shown = f"[:{reports.MAX_OUTPUT_CHARACTERS + 1}]"
    value = await feed(f"'' if {VALUE} is None else (f'{{{VALUE}}}' or \"''\"){shown}")
    if not value.output and not printed.text() and (name := program.last_assigned):
        value = await feed(f"f'{name} = {{{name}!r}}'{shown}")
    return reports.success(printed, str(value.output))


async def _answer(snapshot: "AsyncSnapshot", functions: ToolFunctions) -> "AsyncSnapshot":
    """Answers whatever the program has paused for. It waits here, so it needs no `await` of its own."""
    from pydantic_monty import AsyncFunctionSnapshot, AsyncNameLookupSnapshot

    if isinstance(snapshot, AsyncNameLookupSnapshot):
        if snapshot.variable_name in await functions.available():
            return await snapshot.resume(value=_stand_in(snapshot.variable_name))
        return await snapshot.resume()
    if not isinstance(snapshot, AsyncFunctionSnapshot):
        raise ToolError("The program waits for something that will never happen. Write it without await.")
    if snapshot.is_os_function:
        return await snapshot.resume_not_handled()
    result: ExternalResult
    try:
        result = {
            "return_value": await functions.call(snapshot.function_name, snapshot.args, snapshot.kwargs)
        }
    except CallFailed as failed:
        result = {"exception": failed.error}
    return await snapshot.resume(result)


def _stand_in(name: str) -> Callable[[], None]:
    """A tool as a value, as in `search = wikipedia`. Only its name enters the sandbox."""

    def function() -> None: ...

    function.__name__ = name
    return function
