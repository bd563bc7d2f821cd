"""`ask` and `chat`: one person's conversation with the core, through the same inbox as any platform's."""

import asyncio
import getpass
import re
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from adapters.terminal.keyboard import Keyboard
from adapters.terminal.screen import PlainScreen
from adapters.terminal.surface import TerminalSurface
from bot.agent.context import Approval, Decision
from bot.channel.rules import TERMINAL
from bot.commands.parse import is_command
from bot.commands.table import CommandCall
from bot.common.errors import Refused, StoreUnavailable
from bot.common.redaction import clean, redact
from bot.core import Core
from bot.messages import Conversation, FileRef, Incoming, Outcome, Person, Status
from bot.reply.render import approval_request

_WELCOME = "Threadhand. Ask anything. /help lists the commands, /attach PATH adds a file, Ctrl-D leaves."
_HISTORY_LINES = 100


class Session:
    def __init__(self, core: Core, channel: str, screen: PlainScreen) -> None:
        self._core = core
        self._where = Conversation(platform=TERMINAL, workspace="local", channel=channel)
        self._author = Person(id=_user_name(), name=_user_name())
        self._surface = TerminalSurface(screen)
        self._keyboard = Keyboard()
        self._current: tuple[str, asyncio.Task[Outcome]] | None = None
        core.attach(self._surface)

    def interrupt(self) -> bool:
        """Stops what is being answered. False if nothing is."""
        if self._current is None:
            return False
        ref, task = self._current
        return self._core.pool.stop(ref) or task.cancel()

    async def say(self, text: str, files: Sequence[FileRef] = ()) -> Outcome:
        incoming = Incoming(
            id=secrets.token_hex(8),
            conversation=self._where,
            author=self._author,
            text=clean(text),
            files=tuple(files),
        )
        task = asyncio.create_task(self._command(incoming) if is_command(text) else self._question(incoming))
        self._current = (incoming.ref, task)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._current = None
            self._surface.screen.clear_draft()
        if task.cancelled():
            return self._end("stopped", "Stopped.")
        try:
            return task.result()
        except StoreUnavailable as error:
            return self._end("failed", redact(f"Redis is unavailable, so I did not take that: {error}"))

    async def chat(self) -> None:
        screen, interactive = self._surface.screen, self._keyboard.interactive
        if interactive:
            await self._prepare_model()
            completions = [f"/{command.name}" for command in self._core.commands if not command.hidden]
            self._keyboard.enable_editing(await self._earlier_questions(), [*completions, "/attach", "/quit"])
            screen.remark(_WELCOME)
        files: list[FileRef] = []
        while (line := await self._keyboard.read("\n> " if interactive else "")) is not None:
            word, _, rest = line.strip().partition(" ")
            if word.lower() in ("/quit", "/exit"):
                return
            if word.lower() == "/attach" and not rest:
                screen.remark("Give the file's path: /attach PATH")
            elif word.lower() == "/attach":
                try:
                    files.append(local_file(_unquoted(rest.strip())))
                    screen.remark(f"{files[-1].name} goes with your next message.")
                except Refused as refusal:
                    screen.remark(str(refusal))
            elif word:
                await self.say(line.strip(), files)
                files = []

    def _end(self, status: Status, notice: str) -> Outcome:
        self._surface.screen.show(notice)
        return Outcome(status=status, answer=notice)

    async def _question(self, incoming: Incoming) -> Outcome:
        await self._prepare_model()
        return await self._core.attend(incoming, self._decide)

    async def _prepare_model(self) -> None:
        """Before any draft is drawn, since the built-in model may have a download to show."""
        services = self._core.services
        await services.models.get((await services.rules(self._where)).model)

    async def _earlier_questions(self) -> list[str]:
        """The line history comes from the channel's memory, so that erasing reaches it too."""
        services = self._core.services
        retention = (await services.rules(self._where)).retention
        _, exchanges = await services.store.memory.exchanges(self._where, _HISTORY_LINES, retention)
        return [exchange.question for exchange in exchanges]

    async def _command(self, incoming: Incoming) -> Outcome:
        call = CommandCall(incoming.id, self._where, self._author, incoming.text, files=incoming.files)
        reply = await self._core.command(call)
        while (buttons := {button.label: button.command for button in reply.buttons}).keys() == {
            "Approve",
            "Deny",
        }:
            chosen = buttons["Approve" if await self._confirm(reply.text) == "approved" else "Deny"]
            reply = await self._core.command(
                CommandCall(secrets.token_hex(8), self._where, self._author, chosen)
            )
        await self._surface.tell(incoming, reply)
        return reply.outcome or Outcome(
            status="answered" if reply.ok else "refused", answer=reply.text, files=reply.files
        )

    async def _decide(self, approval: Approval) -> Decision:
        return await self._confirm(approval_request(approval))

    async def _confirm(self, request: str) -> Decision:
        screen = self._surface.screen
        self._surface.prompting = True
        try:
            screen.clear_draft()
            screen.remark("\n".join(line for line in request.splitlines() if not line.startswith("```")))
            async with asyncio.timeout(self._core.settings.approval_seconds):
                answer = await self._keyboard.answer("Approve? [y/N] ")
            if not self._keyboard.interactive:
                screen.remark(answer or "no")
        except TimeoutError:
            screen.remark("\nNo answer came in time.")
            return "expired"
        finally:
            self._surface.prompting = False
        return "approved" if (answer or "").strip().lower() in ("y", "yes", "approve") else "denied"


def local_file(name: str) -> FileRef:
    try:
        path = Path(name).expanduser().resolve()
        if path.is_file():
            # The id is quoted because a path, unlike a stored message, may hold any bytes.
            return FileRef(id=quote(bytes(path)), name=clean(Path(name).name), size=path.stat().st_size)
    except (OSError, ValueError, RuntimeError):
        pass
    raise Refused(f"There is no file at {name!r}.")


def _unquoted(path: str) -> str:
    """Dropping a file on a terminal types its path in quotes, or with backslashes before its spaces."""
    if len(path) > 1 and path[0] == path[-1] and path[0] in "'\"":
        return path[1:-1]
    return path if sys.platform == "win32" else re.sub(r"\\(.)", r"\1", path)


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "user"
