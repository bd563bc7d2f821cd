"""What admins set from chat, for a channel or a whole workspace, and the history of their changes."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from cachetools import LRUCache

from bot.messages import Conversation, Record
from bot.store import keys
from bot.store.redis.runner import Runner, as_mapping

_CACHED_CHANNELS = 2000
_UNUSED_BLOB_SECONDS = 3600


class Setting(Record):
    value: Any
    by: str
    at: float
    blob: str = ""  # names bytes that are kept for as long as this setting is


class Change(Record):
    id: str
    summary: str
    by: str
    at: float
    channel: str  # where it was made
    workspace: bool  # whether it holds for the whole workspace
    before: dict[str, Setting | None] = {}  # None is unset; empty for what cannot be undone
    after: dict[str, Setting | None] = {}
    undoes: str = ""


@dataclass(frozen=True)
class StoredSettings:
    version: str = ""  # differs after any change in the workspace
    workspace: Mapping[str, Setting] = field(default_factory=dict)
    channel: Mapping[str, Setting] = field(default_factory=dict)


class ChannelSettings:
    def __init__(self, run: Runner) -> None:
        self._run = run
        self._known: LRUCache[tuple[str, str], StoredSettings] = LRUCache(_CACHED_CHANNELS)

    async def read(self, where: Conversation) -> StoredSettings:
        """Always current: Redis is asked each time, and sends the settings only if they changed."""
        place = (keys.workspace(where), keys.part(where.channel))
        known = self._known.get(place) or StoredSettings()
        changed = await self._run("settings/read", *place, known.version)
        if changed:
            version, workspace, channel = changed
            known = self._known[place] = StoredSettings(version.decode(), _parse(workspace), _parse(channel))
        return known

    async def apply(
        self, where: Conversation, change: Change, expected_version: str
    ) -> Literal["changed", "stale", "expired"]:
        """ "stale": somebody else changed something first. "expired": a blob that it needs is gone."""
        pairs = [
            part
            for key, setting in change.after.items()
            for part in (key, setting.model_dump_json() if setting else "")
        ]
        versions = (expected_version, secrets.token_hex(8))
        suffix = _suffix(where, change.workspace)
        result = await self._run(
            "settings/change", keys.workspace(where), suffix, *versions, change.model_dump_json(), *pairs
        )
        return cast(Literal["changed", "stale", "expired"], result.decode())

    async def history(self, where: Conversation) -> list[Change]:
        """The channel's and the workspace's changes, newest first."""
        changes: list[Change] = []
        for workspace in (False, True):
            key = f"{keys.workspace(where)}history{_suffix(where, workspace)}"
            changes += map(Change.model_validate_json, await self._run("read", key, "LRANGE", 0, -1))
        return sorted(changes, key=lambda change: change.at, reverse=True)

    async def put_blob(self, where: Conversation, name: str, content: bytes) -> None:
        """Stores bytes, which soon expire unless a setting names them."""
        await self._run.database.call("SET", keys.blob(where, name), content, "EX", _UNUSED_BLOB_SECONDS)

    async def blob(self, where: Conversation, name: str) -> bytes | None:
        return cast(bytes | None, await self._run("read", keys.blob(where, name), "GET"))


def _parse(flat: list[bytes]) -> dict[str, Setting]:
    stored = as_mapping(flat)
    return {key: Setting.model_validate_json(stored[key]) for key in sorted(stored) if key != "version"}


def _suffix(where: Conversation, workspace: bool) -> str:
    return "" if workspace else f":{keys.part(where.channel)}"
