"""The core as adapters see it: messages and commands go in, and replies come out through a Surface."""

import asyncio
import itertools
import logging
import re
import time
from collections.abc import Awaitable, Callable, Sequence

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.dispatch import CORE_COMMANDS, dispatch, is_unrestricted
from bot.commands.parse import find_command
from bot.commands.suggest import suggest
from bot.commands.table import Command, CommandCall
from bot.common.errors import Refused, StoreFull, StoreUnavailable
from bot.common.limits import QUESTION_CHARACTERS
from bot.common.redaction import clean
from bot.common.tasks import first_of
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.platform import DELIVERY, Account, CommandReply, Page, Surface, SurfaceError, is_passing
from bot.turn.context import complete
from bot.turn.gate import admits
from bot.turn.listening import lets_in
from bot.turn.services import Services
from bot.turn.turn import Decide
from bot.worker.pool import Pool

log = logging.getLogger(__name__)

# "/tools list" is a command; "/etc/hosts is what?" is a question.
_TYPED_COMMAND = re.compile(r"/[a-zA-Z]+(\s|$)")
_NOT_SERVED = "This Threadhand does not serve this workspace."
_INBOX_FULL = (
    "I have too many messages waiting here, so I did not take this one, and may skip your next ones too. "
    "Please send them again later."
)
_FORMAT_CHECK_SECONDS = 10
_EDIT_ASKS_SECONDS = 86_400  # well within the time for which the inbox knows what it has answered


def is_command(text: str) -> bool:
    return bool(_TYPED_COMMAND.match(text.lstrip()))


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
        help channel's question. The first is told of no refusal but a full inbox, and the second of none.
        """
        if not self.serves(incoming.conversation.governing_workspace):
            return
        background = self.services.background
        incoming = _cleaned(incoming).model_copy(update={"addressed": addressed})
        if not await self._admits(incoming):
            return
        if is_command(incoming.text):
            if await self._is_ours(incoming):
                background.start(self._answer_typed_command(incoming))
        elif len(incoming.text) > QUESTION_CHARACTERS:
            if addressed and await self._is_ours(incoming):
                background.start(self._refuse(incoming, _too_long(incoming)))
        elif (refusal := await self._accept(incoming)) and not incoming.overheard:
            background.start(self._refuse(incoming, refusal))

    async def hear(self, where: Conversation, speaker: Person) -> None:
        """Someone spoke to other people in a thread, perhaps to answer them. Raises StoreUnavailable."""
        if self.serves(where.governing_workspace):
            await self.services.store.help_threads.hear(where, speaker)

    async def note_audience(self, where: Conversation, *, public: bool) -> None:
        """For a platform whose `Surface.is_public` cannot tell. Raises StoreUnavailable."""
        if self.serves(where.governing_workspace):
            await self.services.store.feedback.set_public(where, public=public)

    async def receive_edit(self, incoming: Incoming, *, addressed: bool, sent_at: float) -> None:
        """Updates what is remembered, and answers a mention that was edited in. Raises StoreUnavailable."""
        incoming = _cleaned(incoming).model_copy(update={"edited": True})
        if is_command(incoming.text) or not self.serves(incoming.conversation.governing_workspace):
            return
        if not incoming.partial and len(incoming.text) <= QUESTION_CHARACTERS:
            self.services.later_copies[incoming.ref] = incoming  # for a turn that has yet to end
            rules = await self.services.rules(incoming.conversation)
            await self.services.store.memory.revise(incoming, rules.retention)
            await self.services.store.feedback.revise(incoming, rules.retention)
        if addressed and time.time() - sent_at < _EDIT_ASKS_SECONDS:
            await self.receive(incoming, addressed=True)

    async def attend(self, incoming: Incoming, decide: Decide) -> Outcome:
        """Takes a question through the inbox and answers it in this process."""
        incoming, surface = _cleaned(incoming), self.surfaces[incoming.conversation.platform]
        if len(incoming.text) > QUESTION_CHARACTERS:
            outcome = Outcome(status="refused", answer=_too_long(incoming))
        elif refusal := await self._accept(incoming):
            outcome = Outcome(status="refused", answer=refusal)
        elif answered := await self.pool.attend(incoming, surface, decide):
            return answered
        else:
            notice = f"Sorry, I lost hold of that question. Please ask again. (Reference {incoming.ref})"
            outcome = Outcome(status="failed", answer=notice, ref=incoming.ref)
        await self._refuse(incoming, outcome.answer)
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

    async def _admits(self, incoming: Incoming) -> bool:
        """Whether the message is for the bot, and from someone whom it answers here."""
        services, where, typed = self.services, incoming.conversation, is_command(incoming.text)
        if incoming.overheard:
            return not typed and await lets_in(services, self.surfaces[where.platform], incoming)
        if not (incoming.addressed or await services.store.help_threads.hear(where, incoming.author)):
            return False
        if typed and is_unrestricted(incoming.text, self.commands):
            return True
        rules = await services.rules(where)
        if not (incoming.addressed or typed or rules.follow):
            return False
        return await admits(services, self.surfaces[where.platform], incoming, rules, command=typed)

    async def _is_ours(self, incoming: Incoming) -> bool:
        """For a message that bypasses the inbox: it is meant for the bot, and no other replica has it."""
        if not incoming.addressed:
            try:
                find_command(incoming.text, self.commands)
            except Refused:  # such as "/shrug"
                return False
        return await self.first_delivery(incoming.ref)

    async def _accept(self, incoming: Incoming) -> str:
        """Returns what to tell the asker, if there is no room for the message."""
        store, where = self.services.store, incoming.conversation
        account = self.pool.accounts.get(where.platform, "")
        try:
            result = await store.inbox.accept(
                incoming.model_copy(update={"account": account}),
                addressed=incoming.addressed,
                channel_limit=self.settings.inbox_limit,
            )
        except StoreFull as full:
            return str(full) if incoming.addressed and await self.first_delivery(incoming.ref) else ""
        if result == "accepted":
            self.pool.wake(where)
        elif result == "duplicate":
            self.pool.wake_soon(where)
            if not incoming.partial:
                self.services.later_copies.setdefault(incoming.ref, incoming)
        elif result == "full":
            if where.platform == TERMINAL or await store.first_notice(incoming):
                return _INBOX_FULL
            self.services.metrics.turns.labels(where.platform, "refused").inc()
        return ""

    async def _answer_typed_command(self, incoming: Incoming) -> None:
        surface = self.surfaces[incoming.conversation.platform]
        incoming = await complete(self.services, surface, incoming)
        call = CommandCall(
            incoming.id, incoming.conversation, incoming.author, incoming.text, files=incoming.files
        )
        reply = await self.command(call)
        await _send(lambda _: surface.tell(incoming, reply))

    async def _refuse(self, incoming: Incoming, notice: str) -> None:
        surface, key = self.surfaces[incoming.conversation.platform], f"{incoming.ref}-refused"
        self.services.metrics.turns.labels(surface.platform, "refused").inc()
        since = time.time()

        async def post(again: bool) -> None:
            if not (again and await surface.find(incoming.address, key, since, ())):
                page = Page(surface.style.prepare(notice), final=True, refusal=True)
                await surface.post(incoming.address, page, key)

        await _send(post)


async def _send(send: Callable[[bool], Awaitable[None]]) -> None:
    """`send` is told whether an earlier try may have arrived."""
    tries = itertools.count()
    try:
        await DELIVERY.call(lambda: send(next(tries) > 0), is_passing)
    except SurfaceError as error:
        log.warning("could not send a notice: %s", error)


def _cleaned(incoming: Incoming) -> Incoming:
    text = clean(incoming.text)
    return incoming if text == incoming.text else incoming.model_copy(update={"text": text})


def _too_long(incoming: Incoming) -> str:
    return (
        f"That message has {len(incoming.text):,} characters, and I take at most {QUESTION_CHARACTERS:,}. "
        "You can attach it as a file."
    )
