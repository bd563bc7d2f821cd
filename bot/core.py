"""The core as adapters see it: messages and commands go in, and replies come out through a Surface."""

import asyncio
import logging
import time
from collections.abc import Sequence

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.dispatch import CORE_COMMANDS, dispatch
from bot.commands.suggest import suggest
from bot.commands.table import Command, CommandCall
from bot.common.errors import StoreUnavailable
from bot.common.redaction import clean
from bot.common.tasks import first_of
from bot.intake import Intake
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.platform import Account, CommandReply, Surface
from bot.turn.services import Services
from bot.turn.turn import Decide
from bot.worker.pool import Pool

log = logging.getLogger(__name__)

_NOT_SERVED = "This Threadhand does not serve this workspace."
_FORMAT_CHECK_SECONDS = 10
_EDIT_ASKS_SECONDS = 86_400  # well within the time for which the inbox knows what it has answered


class Core:
    def __init__(self, services: Services, tool_commands: Sequence[Command]) -> None:
        self.services = services
        self.settings = services.settings
        self.commands: Sequence[Command] = (*CORE_COMMANDS, *tool_commands)
        self.pool = Pool(services)
        self.surfaces: dict[str, Surface] = {}

    def attach(self, surface: Surface, account: Account | None = None) -> None:
        self.surfaces[surface.platform] = surface
        if surface.platform != TERMINAL:  # a terminal answers only its own messages; see `attend`
            self.pool.serve(surface, account)

    def serves(self, workspace: str) -> bool:
        return not self.settings.allowed_workspaces or workspace in self.settings.allowed_workspaces

    async def run(self) -> None:
        """Works until cancelled. Raises SettingsError if a newer Threadhand changes the stored format."""
        await first_of(self.pool.run(), self._check_format_forever())

    async def _check_format_forever(self) -> None:
        while True:
            await asyncio.sleep(_FORMAT_CHECK_SECONDS)
            try:
                await self.services.store.check_format()
            except StoreUnavailable as error:
                log.warning("Redis is unavailable: %s", error)

    async def receive(self, incoming: Incoming, *, addressed: bool) -> None:
        """Returns once Redis holds the message, or there is nothing to hold.

        Raises StoreUnavailable, or SurfaceError if the platform cannot say what an access rule needs to know.

        A message that is not `addressed` to the bot is taken only in a thread that the bot follows, or as a
        help channel's question.
        """
        if self.serves(incoming.conversation.governing_workspace):
            await self._intake(incoming).take(_cleaned(incoming, addressed=addressed))

    async def hear(self, where: Conversation, speaker: Person) -> None:
        """Someone spoke to other people in a thread, perhaps to answer them. Raises StoreUnavailable."""
        if self.serves(where.governing_workspace):
            await self.services.store.help_threads.hear(where, speaker)

    async def note_audience(self, where: Conversation, *, public: bool) -> None:
        """For a platform whose `Surface.is_public` cannot tell. Raises StoreUnavailable."""
        if self.serves(where.governing_workspace):
            await self.services.store.feedback.set_public(where, public=public)

    async def receive_edit(self, incoming: Incoming, *, addressed: bool, sent_at: float) -> None:
        """Updates what is remembered, and answers a mention that was edited in. Raises as `receive` does."""
        if self.serves(incoming.conversation.governing_workspace):
            asks = addressed and time.time() - sent_at < _EDIT_ASKS_SECONDS
            await self._intake(incoming).take_edit(_cleaned(incoming, addressed=asks, edited=True))

    async def attend(self, incoming: Incoming, decide: Decide) -> Outcome:
        """Takes a question through the inbox and answers it in this process."""
        incoming, intake = _cleaned(incoming, addressed=True), self._intake(incoming)
        if refusal := await intake.offer(incoming):
            outcome = Outcome(status="refused", answer=refusal)
        elif answered := await self.pool.attend(incoming, intake.surface, decide):
            return answered
        else:
            notice = f"Sorry, I lost hold of that question. Please ask again. (Reference {incoming.ref})"
            outcome = Outcome(status="failed", answer=notice, ref=incoming.ref)
        await intake.refuse(incoming, outcome.answer)
        return outcome

    async def first_delivery(self, call_id: str) -> bool:
        return await self.services.store.first_delivery(call_id)

    async def command(self, call: CommandCall) -> CommandReply:
        """Runs a slash command or a button. Never raises."""
        if not self._serves_caller(call):
            return CommandReply(_NOT_SERVED, ok=False)
        return await dispatch(self._context(call))

    async def suggest(self, call: CommandCall, argument: str) -> list[str]:
        if not self._serves_caller(call):
            return []
        return await suggest(self._context(call), argument)

    async def throttle(self, name: str, *, per_second: float, burst: int) -> float:
        """Takes a turn from an allowance that all replicas share: 0, or the seconds until one is free."""
        return await self.services.store.throttle(name, per_second, burst)

    def _serves_caller(self, call: CommandCall) -> bool:
        return call.conversation.platform == TERMINAL or self.serves(call.conversation.governing_workspace)

    def _context(self, call: CommandCall) -> CommandContext:
        surface = self.surfaces[call.conversation.platform]
        return CommandContext(call, self.services, self.pool, self.commands, surface)

    def _intake(self, incoming: Incoming) -> Intake:
        return Intake(self.services, self.pool, self.commands, self.surfaces[incoming.conversation.platform])


def _cleaned(incoming: Incoming, *, addressed: bool, edited: bool = False) -> Incoming:
    return incoming.model_copy(
        update={"text": clean(incoming.text), "addressed": addressed, "edited": edited}
    )
