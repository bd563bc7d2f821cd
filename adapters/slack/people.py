"""Names, admin rights and organisations, remembered briefly."""

import asyncio
import logging
import re
import time
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from cachetools import LRUCache

from adapters.slack.api import Api, Json, SlackError
from adapters.slack.incoming import USER_MENTION
from bot.platform import Subject

logger = logging.getLogger(__name__)

_NAME_SECONDS = 600
_ADMIN_SECONDS = 30
_FAILURE_SECONDS = 10
_WAIT_FOR_NAME_SECONDS = 2
_MOST_REMEMBERED = 5000
_MOST_MENTIONS = 20
_USER = re.compile(r"(?:<@|@)?([UW][A-Z0-9]{2,20})>?")


@dataclass(frozen=True)
class _Lookup:
    began: float
    user: asyncio.Task[Json | None]

    def is_fresh(self, seconds: float) -> bool:
        failed = self.user.done() and (self.user.cancelled() or self.user.result() is None)
        return time.monotonic() - self.began < (_FAILURE_SECONDS if failed else seconds)


class People:
    def __init__(self, api: Api, identity: Json) -> None:
        self._api = api
        self._ours = {identity.get("team_id"), identity.get("enterprise_id")} - {None, ""}
        self._teams_noted: LRUCache[str, str] = LRUCache(_MOST_REMEMBERED)
        self._lookups: LRUCache[str, _Lookup] = LRUCache(_MOST_REMEMBERED)

    def note_team(self, user_id: str, team: str | None) -> None:
        """What a payload says of its sender's workspace, for when Slack will not describe them."""
        if team:
            self._teams_noted[user_id] = team

    async def name(self, user_id: str) -> str:
        return _name(await self._in_time(user_id))

    async def timezone(self, user_id: str) -> str:
        try:
            return ZoneInfo((await self._in_time(user_id))["tz"]).key
        except (KeyError, TypeError, ValueError):
            return ""

    async def is_outsider(self, workspace: str, user_id: str) -> bool:
        """Raises SlackError if neither Slack nor the person's own payload can tell just now."""
        user, noted = await self._in_time(user_id), self._teams_noted.get(user_id)
        if not (user or noted):
            user = await self._current(user_id)
        if not (teams := _teams(user)):
            return bool(user.get("is_stranger")) or noted != workspace
        # is_stranger alone would not do: Slack leaves it out for those who share a channel with the app.
        return bool(user.get("is_stranger")) or not teams & self._ours

    async def is_full_member(self, workspace: str, user_id: str) -> bool:
        """Whether every public channel is open to them, as it is not to a guest or an outsider."""
        user = await self._current(user_id)
        barred = any(user.get(kind) for kind in ("is_restricted", "is_ultra_restricted", "is_stranger"))
        return workspace in _teams(user) and not barred

    async def has_left(self, user_id: str) -> bool:
        return bool((await self._current(user_id)).get("deleted"))

    async def identify(self, text: str) -> Subject | None:
        """By mention or id."""
        written = _USER.fullmatch(text)
        user = await self._current(written[1]) if written else None
        return Subject(user["id"], _name(user)) if user else None

    async def name_mentions(self, text: str) -> str:
        ids = list(dict.fromkeys(USER_MENTION.findall(text)))[:_MOST_MENTIONS]
        found = await asyncio.gather(*(self.name(user_id) for user_id in ids))
        names = dict(zip(ids, found, strict=True))
        return USER_MENTION.sub(lambda mention: f"@{names.get(mention[1]) or mention[1]}", text)

    async def is_admin(self, workspace: str, user_id: str) -> bool:
        user = await self._current(user_id)
        # In a shared channel, a visitor may be an admin of their own workspace.
        is_member = workspace in _teams(user) and not await self.is_outsider(workspace, user_id)
        return is_member and any(user.get(role) for role in ("is_admin", "is_owner"))

    async def _in_time(self, user_id: str) -> Json:
        """Empty if Slack does not say in time: an answer should not wait for it."""
        lookup = self._look_up(user_id, _NAME_SECONDS)
        if not lookup.user.done():
            patience = lookup.began + _WAIT_FOR_NAME_SECONDS - time.monotonic()
            await asyncio.wait([lookup.user], timeout=max(patience, 0))
        return (lookup.user.result() if lookup.user.done() else None) or {}

    async def _current(self, user_id: str) -> Json:
        user = await asyncio.shield(self._look_up(user_id, _ADMIN_SECONDS).user)
        if user is None:
            self._lookups.pop(user_id, None)
            raise SlackError("retry", "users.info", "no answer")
        return user

    def _look_up(self, user_id: str, seconds: float) -> _Lookup:
        lookup = self._lookups.get(user_id)
        if lookup is None or not lookup.is_fresh(seconds):
            lookup = _Lookup(time.monotonic(), asyncio.create_task(self._fetch(user_id)))
            self._lookups[user_id] = lookup
        return lookup

    async def _fetch(self, user_id: str) -> Json | None:
        """None for trouble that may pass, and nothing for a person whom Slack will not describe."""
        try:
            return dict((await self._api.query("users.info", user=user_id))["user"])
        except SlackError as error:
            logger.warning("Could not look up a Slack user: %s", error)
            return None if error.fault == "retry" else {}


def _name(user: Json) -> str:
    profile = user.get("profile") or {}
    return profile.get("display_name") or profile.get("real_name") or user.get("name") or ""


def _teams(user: Json) -> set[str]:
    """The ids of their workspaces, and of their organisation on Enterprise Grid."""
    grid = user.get("enterprise_user") or {}
    return set(filter(None, (user.get("team_id"), grid.get("enterprise_id"), *(grid.get("teams") or ()))))
