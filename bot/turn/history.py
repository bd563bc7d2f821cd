"""Reads a channel's history for one asker, without what an erase or a block keeps from the bot."""

import logging

from bot.channel.access import Access, roster
from bot.channel.rules import Rules
from bot.common.errors import Refused
from bot.history import History, ReadsHistory
from bot.messages import Incoming
from bot.platform import Surface, SurfaceError
from bot.store.memory import whole_workspace
from bot.turn.services import Services

log = logging.getLogger(__name__)

TOOL = "read_channel"


async def read_history(
    services: Services, surface: Surface, asked: Incoming, link: str, history: History
) -> None:
    """Raises Refused, with the reason."""
    if not isinstance(surface, ReadsHistory):
        raise Refused("I can't read earlier messages on this platform.")
    here = await services.rules(asked.conversation)
    try:
        with history.reading("the messages"):
            await surface.read_history(asked, link, history)
        there = await services.rules(history.where)
        if history.where.channel != asked.conversation.channel:
            ruling = await Access(services.settings, there, surface, history.where).check(asked.author)
            if not ruling.answered or there.verdict(there.tools[TOOL]).mode == "off":
                raise Refused("That channel's settings don't let me read it for you.")
    except SurfaceError as error:
        log.warning("could not read history: %s", error)
        raise Refused(f"{surface.platform.title()} would not let me read that ({error}).") from None

    blocked = {subject.id for rules in (here, there) for subject in roster(rules, "block")}
    blocked.discard(asked.author.id)
    history.posts = {
        id: post
        for id, post in history.posts.items()
        if post.remark.author.id not in blocked and id != asked.id
    }
    await _drop_erased(services, there, history)


async def _drop_erased(services: Services, rules: Rules, history: History) -> None:
    where = history.where
    rooms = {whole_workspace(where), where.model_copy(update={"private": False}), where}
    for room in rooms:
        memory = await services.store.memory.recall(room, rules.retention)
        history.posts = {
            id: post
            for id, post in history.posts.items()
            if not memory.was_erased(post.remark) or (room.private and post.thread != room.thread)
        }
