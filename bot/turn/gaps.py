"""Which questions the documents could not answer, and whether they can by now."""

import zlib
from typing import NamedTuple

from bot.agent.state import TurnState
from bot.channel.rules import DOCS_TOOL, Rules
from bot.messages import Gap, Incoming
from bot.search.asking import asks, wordings
from bot.turn.documents import covering
from bot.turn.services import Services


class Match(NamedTuple):
    """Both are empty where the documents do not cover the message."""

    wording: str = ""  # the part of the message that they cover
    passage: str = ""  # a hash of the passage that does


async def look_up(services: Services, rules: Rules, message: str) -> Match:
    for wording in wordings(message):
        if excerpt := await covering(services, rules, wording):
            return Match(wording, f"{zlib.crc32(excerpt.passage.text.encode(errors='replace')):08x}")
    return Match()


def leaves_gap(incoming: Incoming, state: TurnState, *, declined: bool) -> bool:
    """Whether a turn's question went unanswered by the documents, and by every other tool."""
    if incoming.scheduled:
        return False
    if any(step.tool != DOCS_TOOL and step.status == "done" for step in state.steps.values()):
        return False
    return (incoming.overheard if declined else state.covered is False) and asks(incoming.text)


async def is_closed(services: Services, rules: Rules, gap: Gap) -> bool:
    return (await look_up(services, rules, gap.question)).passage not in ("", gap.tried)
