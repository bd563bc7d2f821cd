"""The parts of the store, on one connection."""

import asyncio

from bot.common.errors import SettingsError, StoreFull
from bot.messages import Conversation, Incoming
from bot.store import keys
from bot.store.channel_settings import ChannelSettings
from bot.store.documents import Documents
from bot.store.feedback import Feedback
from bot.store.file_quota import FileQuota
from bot.store.help_threads import HelpThreads
from bot.store.inbox import Inbox
from bot.store.ledger import Ledger
from bot.store.memory import Memory
from bot.store.redis.database import Database
from bot.store.redis.runner import Runner
from bot.store.runs import Runs
from bot.store.schedules import Schedules

FORMAT_VERSION = 1
RESTORING = "restoring-"  # starts the format marker until a restore has finished
# Longer than anything that the marker describes, and renewed by every running process.
_FORMAT_SECONDS = 20 * 365 * 86_400
_DELIVERY_SECONDS = 3600
_NOTICE_SECONDS = 60


class Store:
    def __init__(self, database: Database, *, patient: bool = False) -> None:
        self.database = database
        self._run = Runner(database, patient=patient)
        self.inbox = Inbox(self._run)
        self.memory = Memory(self._run)
        self.documents = Documents(self._run)
        self.feedback = Feedback(self._run, self.memory)
        self.help_threads = HelpThreads(self._run)
        self.files = FileQuota(self._run)
        self.settings = ChannelSettings(self._run)
        self.ledger = Ledger(self._run)
        self.runs = Runs(self._run)
        self.schedules = Schedules(self._run)

    async def check_format(self) -> None:
        found = await self.database.call("GETEX", keys.FORMAT, "EX", _FORMAT_SECONDS)
        found = found or await self._run("mark", keys.FORMAT, FORMAT_VERSION, _FORMAT_SECONDS)
        if found and found.startswith(RESTORING.encode()):
            raise SettingsError(
                f"A restore into {self.database.description} has not finished. "
                "Wait for it, or if it was interrupted, run `threadhand restore` again."
            )
        if found is not None and found != str(FORMAT_VERSION).encode():
            raise SettingsError(
                f"The data in {self.database.description} has format version {found.decode()}, "
                f"and this Threadhand reads version {FORMAT_VERSION}. "
                "Upgrade Threadhand, or point REDIS_URL at another database."
            )

    async def takes_writes(self) -> bool:
        """Whether every partition could accept a message now. A full Redis still answers PING."""
        by_node = {self.database.node_name(prefix): prefix for prefix in keys.partitions("all")}
        writes = (self.database.call("SET", f"{prefix}alive", 1, "EX", 60) for prefix in by_node.values())
        return not any(
            isinstance(reply, Exception) for reply in await asyncio.gather(*writes, return_exceptions=True)
        )

    async def is_full(self, where: Conversation) -> bool:
        try:
            await self.database.call("SET", f"{keys.partition(where)}alive", 1, "EX", 60)
        except StoreFull:
            return True
        return False

    async def first_delivery(self, call_id: str) -> bool:
        return not await self._run("mark", keys.delivery(call_id), 1, _DELIVERY_SECONDS)

    async def first_notice(self, refused: Incoming) -> bool:
        """Whether to tell its author that they send too much: once a minute in a channel."""
        told = await self._run("mark", keys.notice(refused), refused.ref, _NOTICE_SECONDS)
        return told in (None, refused.ref.encode())

    async def throttle(self, name: str, per_second: float, burst: int, *, book: bool = False) -> float:
        """Takes a token and returns 0, or returns the seconds until one is free. `book` reserves that one."""
        wait: int = await self._run("throttle", keys.throttle(name), 1000 / per_second, burst, int(book))
        return wait / 1000
