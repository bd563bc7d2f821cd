"""Where a message goes: to a command, into the inbox, or nowhere. Access is checked before it is stored."""

import itertools
import logging
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.dispatch import dispatch
from bot.commands.parse import find_command, is_command
from bot.commands.table import Command, CommandCall
from bot.common.errors import Refused, StoreFull
from bot.common.limits import QUESTION_CHARACTERS
from bot.messages import Incoming
from bot.platform import DELIVERY, CommandReply, Page, Surface, SurfaceError, is_passing
from bot.turn.context import complete
from bot.turn.gate import admits
from bot.turn.listening import lets_in
from bot.turn.services import Services
from bot.worker.pool import Pool

log = logging.getLogger(__name__)

_MUTING = re.compile(
    r"[\s`*_/]*+(?:please\W++)?((?:un)?mute)(?: (?:this thread|yourself))?(?:\W++please)?[\s.!`*_]*",
    re.IGNORECASE,
)
_INBOX_FULL = (
    "I have too many messages waiting here, so I did not take this one, and may skip your next ones too. "
    "Please send them again later."
)


@dataclass(frozen=True)
class Intake:
    """Raises StoreUnavailable, or SurfaceError if the platform cannot say what an access rule needs."""

    services: Services
    pool: Pool
    commands: Sequence[Command]
    surface: Surface

    async def take(self, incoming: Incoming) -> None:
        services, where = self.services, incoming.conversation
        if incoming.overheard:
            if not is_command(incoming.text) and await lets_in(services, self.surface, incoming):
                await self._queue(incoming)
            return
        if not (incoming.addressed or await services.store.help_threads.hear(where, incoming.author)):
            return  # said in a thread that the bot has not joined
        if muting := _muting(incoming):
            incoming = incoming.model_copy(update={"text": f"/{muting}", "partial": False})
        if is_command(incoming.text):
            await self._take_command(incoming)
            return
        rules = await services.rules(where)
        if (incoming.addressed or rules.follow) and await admits(services, self.surface, incoming, rules):
            await self._queue(incoming)

    async def take_edit(self, edited: Incoming) -> None:
        """Updates what is remembered. One that is `addressed` is also asked, unless it has its answer."""
        if is_command(edited.text) or _muting(edited):
            return
        services = self.services
        rules = await services.rules(edited.conversation)
        if not await admits(services, self.surface, edited, rules):
            return
        if not edited.partial and len(edited.text) <= QUESTION_CHARACTERS:
            services.later_copies[edited.ref] = edited  # for a turn that has yet to end
            await services.store.memory.revise(edited, rules.retention)
            await services.store.feedback.revise(edited, rules.retention)
        if edited.addressed:
            await self._queue(edited)

    async def offer(self, incoming: Incoming) -> str:
        """Puts a question in the inbox. Returns why not, if the asker should be told."""
        store, where = self.services.store, incoming.conversation
        if len(incoming.text) > QUESTION_CHARACTERS:
            return await self._once(incoming, _too_long(incoming))
        try:
            result = await store.inbox.accept(
                incoming.model_copy(update={"account": self.pool.accounts.get(where.platform, "")}),
                addressed=incoming.addressed,
                channel_limit=self.services.settings.inbox_limit,
            )
        except StoreFull as full:
            if await store.inbox.has_taken(incoming):  # this is an edit or a second delivery
                return ""
            return await self._once(incoming, str(full))
        if result == "accepted":
            self.pool.wake(where)
        elif result == "duplicate":
            self.pool.wake_soon(where)
            if not incoming.partial:
                self.services.later_copies.setdefault(incoming.ref, incoming)
        elif result == "full":
            if not incoming.overheard and (where.platform == TERMINAL or await store.first_notice(incoming)):
                return _INBOX_FULL
            self.services.metrics.turns.labels(where.platform, "refused").inc()
        return ""

    async def refuse(self, incoming: Incoming, notice: str) -> None:
        """In the thread, or privately if the message did not address the bot and so may be mere chatter."""
        surface, key, since = self.surface, f"{incoming.ref}-refused", time.time()
        self.services.metrics.turns.labels(surface.platform, "refused").inc()

        async def post(again: bool) -> None:
            if not incoming.addressed:
                await surface.tell(incoming, CommandReply(notice, ok=False, fallback=notice))
            elif not (again and await surface.find(incoming.address, key, since, ())):
                page = Page(surface.style.prepare(notice), final=True, refusal=True)
                await surface.post(incoming.address, page, key)

        await _send(post)

    async def _queue(self, incoming: Incoming) -> None:
        if notice := await self.offer(incoming):
            self.services.background.start(self.refuse(incoming, notice))

    async def _once(self, incoming: Incoming, notice: str) -> str:
        """The notice, for a message that addresses the bot and that no other replica has refused."""
        is_first = incoming.addressed and await self.services.store.first_delivery(incoming.ref)
        return notice if is_first else ""

    async def _take_command(self, incoming: Incoming) -> None:
        services = self.services
        try:
            unrestricted = find_command(incoming.text, self.commands)[0].unrestricted
        except Refused:
            if not incoming.addressed:  # such as "/shrug"
                return
            unrestricted = False
        if not unrestricted:
            rules = await services.rules(incoming.conversation)
            if not await admits(services, self.surface, incoming, rules, command=True):
                return
        if await services.store.first_delivery(incoming.ref):
            services.background.start(self._run_command(incoming))

    async def _run_command(self, incoming: Incoming) -> None:
        typed = await complete(self.services, self.surface, incoming)
        call = CommandCall(typed.id, typed.conversation, typed.author, typed.text, files=typed.files)
        reply = await dispatch(CommandContext(call, self.services, self.pool, self.commands, self.surface))
        await _send(lambda _: self.surface.tell(typed, reply))


def _muting(incoming: Incoming) -> str:
    """`mute` or `unmute`, however it is typed. A model would promise to keep quiet, and could not."""
    is_mention = incoming.addressed and not incoming.conversation.direct
    found = _MUTING.fullmatch(incoming.text) if is_mention else None
    return found[1].lower() if found else ""


async def _send(send: Callable[[bool], Awaitable[None]]) -> None:
    """`send` is told whether an earlier try may have arrived."""
    tries = itertools.count()
    try:
        await DELIVERY.call(lambda: send(next(tries) > 0), is_passing)
    except SurfaceError as error:
        log.warning("could not send a notice: %s", error)


def _too_long(incoming: Incoming) -> str:
    return (
        f"That message has {len(incoming.text):,} characters, and I take at most {QUESTION_CHARACTERS:,}. "
        "You can attach it as a file."
    )
