"""User groups and their members, remembered briefly."""

import asyncio
import re

from cachetools import TTLCache

from adapters.slack.api import Api, Json, SlackError
from adapters.slack.setup import GROUPS_SCOPE
from bot.common.errors import Refused
from bot.platform import Subject

_SECONDS = 60  # Slack allows 20 listings a minute, for all replicas together
_GROUP = re.compile(r"<!subteam\^(?P<id>\w+)(?:\|@?(?P<handle>[^<>]*))?>|(?P<bare>S[A-Z0-9]{2,})")
_HANDLE = re.compile(r"@?[\w.-]+")
_NO_SCOPE = (
    f"The Slack app lacks the scope {GROUPS_SCOPE}, so I can't read user groups. "
    "The operator can add it under OAuth & Permissions, and reinstall the app."
)


class Groups:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._listing = asyncio.Lock()
        self._known: TTLCache[str, list[Json] | str] = TTLCache(100, _SECONDS)  # or Slack's refusal

    async def of(self, workspace: str, user_id: str) -> set[str]:
        return {group["id"] for group in await self._all(workspace) if user_id in (group.get("users") or ())}

    async def identify(self, workspace: str, text: str) -> Subject | None:
        """By mention, id or handle."""
        written = _GROUP.fullmatch(text)
        if written and written["handle"]:
            return Subject(written["id"], written["handle"], group=True)
        if not (written or _HANDLE.fullmatch(text)):
            return None
        group_id = written and (written["id"] or written["bare"])
        self._known.pop(workspace, None)  # it may have been made just now
        try:
            groups = await self._all(workspace)
        except Refused as why:
            if not group_id:
                raise Refused(f"Mention a person, or give their id. {why}") from None
            return Subject(group_id, group=True)
        for group in groups:
            if group["id"] == group_id or group["handle"].lower() == text.removeprefix("@").lower():
                return Subject(group["id"], group["handle"], group=True)
        return None

    async def _all(self, workspace: str) -> list[Json]:
        async with self._listing:
            if (groups := self._known.get(workspace)) is None:
                groups = self._known[workspace] = await self._fetch(workspace)
        if isinstance(groups, str):
            raise Refused(
                _NO_SCOPE if groups == "missing_scope" else f"Slack lists no user groups ({groups})."
            )
        return groups

    async def _fetch(self, workspace: str) -> list[Json] | str:
        try:
            listing = await self._api.query("usergroups.list", team_id=workspace, include_users=True)
        except SlackError as error:
            if error.fault == "retry":
                raise
            return error.code
        return list(listing["usergroups"])
