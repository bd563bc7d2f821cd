"""Threads that begin with a question in a help channel. lua/inbox/hear.lua has the rule."""

import hashlib

from bot.messages import Conversation, Incoming, Person
from bot.store import keys
from bot.store.redis.runner import Runner

_FOLLOWED_SECONDS = 90 * 86_400  # as in lua/shared/inbox.lua


class HelpThreads:
    def __init__(self, run: Runner) -> None:
        self._run = run

    async def watch(self, question: Incoming) -> None:
        """From now on, a message from anyone but the asker mutes the thread."""
        await self._mark(question.conversation, "asker", _mark_of(question.conversation, question.author))

    async def join(self, question: Incoming) -> None:
        """Lets the inbox take the question, and the asker's follow-ups, with no mention."""
        await self._mark(question.conversation, "joined", question.id)

    async def hear(self, where: Conversation, speaker: Person) -> bool:
        """Notes that someone spoke in a thread, of any kind. Returns whether the bot has joined it."""
        arguments = (keys.conversation(where), _mark_of(where, speaker))
        return bool(await self._run("inbox/hear", keys.partition(where), *arguments))

    async def _mark(self, where: Conversation, name: str, value: str) -> None:
        key = f"{keys.partition(where)}{name}:{keys.conversation(where)}"
        await self._run("mark", key, value, _FOLLOWED_SECONDS)


def _mark_of(where: Conversation, person: Person) -> str:
    """Tells a thread's people apart without storing who they are."""
    return hashlib.blake2s(f"{where.thread} {person.id}".encode(), digest_size=4).hexdigest()
