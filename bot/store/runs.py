"""The `run` commands under way in a channel. They bypass the inbox, so `stop` finds them here."""

from bot.messages import Conversation, Incoming
from bot.store import keys
from bot.store.redis.runner import Runner


class Runs:
    def __init__(self, run: Runner) -> None:
        self._run = run

    async def add(self, run: Incoming) -> None:
        await self._run("runs/renew", _key(run.conversation), run.ref, run.model_dump_json(exclude={"files"}))

    async def is_wanted(self, run: Incoming) -> bool:
        return bool(await self._run("runs/renew", _key(run.conversation), run.ref))

    async def remove(self, run: Incoming) -> None:
        """If it is still going, this stops it."""
        await self._run.database.call("HDEL", _key(run.conversation), run.ref)

    async def under_way(self, where: Conversation) -> list[Incoming]:
        return [Incoming.model_validate_json(run) for run in await self._run("read", _key(where), "HVALS")]


def _key(where: Conversation) -> str:
    return f"{keys.partition(where)}runs:{keys.channel(where)}"
