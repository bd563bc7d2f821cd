"""A help channel's gate: which new messages get a turn with no mention. It calls no model."""

from contextlib import suppress
from typing import Literal

from bot.channel.rules import Rules
from bot.common.errors import StoreFull
from bot.common.fair_queue import work_for
from bot.messages import Incoming
from bot.platform import Surface
from bot.search.asking import asks, is_forum_post
from bot.store.ledger import Payer
from bot.store.memory import MemoryWrite
from bot.turn.gaps import look_up
from bot.turn.gate import admits
from bot.turn.services import Services

Verdict = Literal["covered", "uncovered", "chatter"]


def may_ask(text: str) -> bool:
    """Needs no Redis, so chatter is dropped at no cost. A forum's titles often name only the subject."""
    return is_forum_post(text) or asks(text)


async def judge(services: Services, rules: Rules, text: str) -> Verdict:
    if may_ask(text) and (await look_up(services, rules, text)).passage:
        return "covered"
    return "uncovered" if asks(text) else "chatter"


async def lets_in(services: Services, surface: Surface, incoming: Incoming) -> bool:
    """Keeps an uncovered question as a gap. Raises StoreUnavailable, or SurfaceError as `admits` does."""
    if not may_ask(incoming.text):
        return False
    where, threads = incoming.conversation, services.store.help_threads
    rules = await services.rules(where)
    if rules.listen != "questions" or rules.find("paused"):
        return False
    await threads.watch(incoming)  # first, since a person may answer while an index is being built
    if not await admits(services, surface, incoming, rules):
        return False
    work_for(where.platform, where.channel, incoming.author.id)
    began_ms = await services.store.memory.now_ms(where)
    verdict = await judge(services, rules, incoming.text)
    if verdict == "covered":
        await threads.join(incoming)
    elif verdict == "uncovered" and await services.store.first_delivery(f"{incoming.ref}-gap"):
        with suppress(StoreFull):
            await _keep_gap(services, rules, await surface.resolve_names(incoming), began_ms)
    return verdict == "covered"


async def _keep_gap(services: Services, rules: Rules, incoming: Incoming, began_ms: int) -> None:
    store, where = services.store, incoming.conversation
    # This lists the room for erasing, and keeps one person from pushing out everyone else's gaps.
    payer = Payer(where, incoming.author)
    if await store.ledger.admit(payer, incoming.ref, *rules.rate, workspace=False, tally="|gaps"):
        return
    write = MemoryWrite(incoming, began_ms, rules.retention)
    write.add_gap()
    await store.memory.keep(where, write)
    await store.ledger.add(where, {"unanswered": 1})
    services.metrics.questions.labels(where.platform, "unanswered").inc()
