"""Votes and gaps. Both are items of a room's memory, so retention and every erase reach them."""

from typing import Any, Literal

from bot.messages import Conversation, Exchange, Gap, Incoming, Person, Record
from bot.store import keys
from bot.store.memory import Memory, MemoryWrite, author_tag
from bot.store.redis.database import Argument
from bot.store.redis.runner import Runner

Thumb = Literal["up", "down"]

MOST_LISTED = 1000  # as many gaps as lua/shared/room.lua keeps
_PUBLIC_SECONDS = 90 * 86_400


class Vote(Record):
    """It holds no text, since the exchange may be erased by somebody other than the voter."""

    exchange_id: str
    thread: str
    tried: str = ""  # see Gap


class Feedback:
    """`retention` is in seconds."""

    def __init__(self, run: Runner, memory: Memory) -> None:
        self._run = run
        self._memory = memory

    async def exchange(self, where: Conversation, ref: str, retention: float) -> Exchange | None:
        found = await self._list(where, f"ref:{keys.part(ref)}", 1, retention)
        return Exchange.model_validate_json(found[0]) if any(found) else None

    async def vote(
        self, where: Conversation, voter: Person, thumb: Thumb, vote: Vote, retention: float
    ) -> str | None:
        """Returns the voter's earlier thumb, empty if there was none, or None if the exchange is gone."""
        item = (f"{vote.exchange_id}-vote-{keys.part(voter.id)}", f"{thumb} {author_tag(voter)}")
        arguments = (vote.exchange_id, *item, vote.model_dump_json(), round(retention * 1000))
        earlier: bytes | None = await self._on(where, "feedback/vote", *arguments)
        return None if earlier is None else earlier.decode().partition(" ")[0]

    async def gaps(self, where: Conversation, retention: float) -> list[Gap]:
        """Newest first."""
        return list(map(Gap.model_validate_json, await self._list(where, "gap", MOST_LISTED, retention)))

    async def voted_down(self, where: Conversation, retention: float) -> list[Gap]:
        """One for each vote, on the newest exchanges first."""
        votes = list(map(Vote.model_validate_json, await self._list(where, "down", MOST_LISTED, retention)))
        stored = await self._memory.read(where, list({vote.exchange_id for vote in votes}))
        exchanges = {item.id: dict(item) for item, _ in stored}
        return [
            Gap(**exchanges[vote.exchange_id], thread=vote.thread, tried=vote.tried)
            for vote in votes
            if vote.exchange_id in exchanges
        ]

    async def revise(self, edited: Incoming, retention: float) -> None:
        """Puts an edited question in place of its gap's, if it has one."""
        where = edited.conversation
        for gap in map(Gap.model_validate_json, await self._list(where, f"gap:{edited.ref}", 2, retention)):
            asked = edited.model_copy(update={"author": gap.author})
            write = MemoryWrite(asked, round(gap.at * 1000), retention)
            write.add_gap(gap.tried)
            await self._on(where, "memory/revise", *write.arguments)

    async def set_public(self, where: Conversation, *, public: bool) -> None:
        """For a platform that tells only with each message whether its channel is public."""
        command = ("SET", _public_key(where), 1, "EX", _PUBLIC_SECONDS)
        await self._run.database.call(*(command if public else ("DEL", _public_key(where))))

    async def is_public(self, where: Conversation) -> bool:
        return bool(await self._run("read", _public_key(where), "EXISTS"))

    async def _list(self, where: Conversation, tag: str, limit: int, retention: float) -> list[bytes]:
        _, items = await self._on(where, "memory/list", tag, "data", limit, round(retention * 1000))
        return list(items)

    async def _on(self, where: Conversation, script: str, *arguments: Argument) -> Any:
        return await self._run(script, keys.room(where), *arguments)


def _public_key(where: Conversation) -> str:
    return f"{keys.workspace(where)}public:{keys.part(where.channel)}"
