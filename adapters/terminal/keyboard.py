"""Reads lines without blocking the event loop: with editing and history on a terminal, or from a pipe."""

import asyncio
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession


class Keyboard:
    def __init__(self) -> None:
        self.interactive = sys.stdin is not None and sys.stdin.isatty()
        self._session: PromptSession[str] | None = None
        self._reading: Future[bytes] | None = None

    def enable_editing(self, history: Sequence[str], completions: Sequence[str]) -> None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import InMemoryHistory

        self._session = PromptSession(
            history=InMemoryHistory(history),
            completer=WordCompleter(list(completions), ignore_case=True, sentence=True),
            complete_while_typing=False,
        )

    async def read(self, prompt: str) -> str | None:
        """None at the end of the input. Ctrl-C gives an empty line."""
        if self._session is None:
            return await self._read_plainly()
        try:
            return await self._session.prompt_async(prompt, handle_sigint=False)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None

    async def answer(self, question: str) -> str | None:
        """A line that stays out of the history. Keys pressed before the question appeared do not count."""
        if self.interactive and sys.platform != "win32":
            import termios

            termios.tcflush(0, termios.TCIFLUSH)
        if self._session is None:
            print(question, end="", file=sys.stderr, flush=True)
            return await self._read_plainly()

        from prompt_toolkit import PromptSession
        from prompt_toolkit.input.typeahead import clear_typeahead

        clear_typeahead(self._session.input)
        try:
            return await PromptSession[str]().prompt_async(question, handle_sigint=False)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)  # the prompt took it for a key, but it is meant for the turn
            return await asyncio.Future()
        except EOFError:
            return None

    async def _read_plainly(self) -> str | None:
        self._reading = self._reading or _read_in_background()  # an abandoned read still holds the next line
        line = await asyncio.shield(asyncio.wrap_future(self._reading))
        self._reading = None
        return line.removesuffix(b"\n").decode(errors="replace") if line else None


def _read_in_background() -> Future[bytes]:
    """In a daemon thread, which unlike a pool's does not keep the process from exiting."""
    result: Future[bytes] = Future()

    def read() -> None:
        try:
            with open(0, "rb", buffering=0, closefd=False) as stdin:  # a buffer's lock would block the exit
                result.set_result(stdin.readline())
        except OSError:
            result.set_result(b"")

    threading.Thread(target=read, daemon=True).start()
    return result
