"""Puts a message to the access rules, and tells a refused person why."""

import hashlib
import logging

from bot.channel.access import Access, Ruling
from bot.channel.rules import Rules
from bot.common.errors import StoreUnavailable
from bot.messages import Incoming
from bot.platform import DELIVERY, CommandReply, Surface, SurfaceError, is_passing
from bot.store import keys
from bot.turn.services import Services

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_NOTICES = 86_400
_IN_THE_OPEN = "I can't answer you here."


async def admits(
    services: Services, surface: Surface, incoming: Incoming, rules: Rules, *, command: bool = False
) -> bool:
    """Raises SurfaceError as `Access.check` does."""
    access = Access(services.settings, rules, surface, incoming.conversation)
    ruling = await access.check(incoming.author, command=command)
    if incoming.addressed and not ruling.answered:
        services.background.start(_tell_once(services, surface, incoming, ruling))
    return ruling.answered


async def _tell_once(services: Services, surface: Surface, incoming: Incoming, ruling: Ruling) -> None:
    # The rule's time is part of the key, so that someone who is blocked a second time is told again.
    set_at = ruling.rule.setting.at if ruling.rule else 0
    news = f"{keys.workspace(incoming.conversation)} {incoming.author.id} {ruling.notice} {set_at}"
    name = f"refused-{hashlib.blake2s(news.encode(), digest_size=12).hexdigest()}"
    reply = CommandReply(ruling.notice, ok=False, fallback=_IN_THE_OPEN)
    try:
        if not await services.store.throttle(name, 1 / _SECONDS_BETWEEN_NOTICES, 1):
            await DELIVERY.call(lambda: surface.tell(incoming, reply), is_passing)
    except (StoreUnavailable, SurfaceError) as error:
        log.warning("could not tell a person that they are refused: %s", error)
