"""Whether everyone who can see an answer may read another conversation."""

import asyncio
from collections.abc import AsyncIterator

from adapters.slack.api import Api, Json, next_cursor
from adapters.slack.people import People
from bot.common.errors import Refused
from bot.history import ASKER_MAY_NOT, OTHERS_MAY_NOT, SOMEONES_DM, History
from bot.messages import Incoming

ELSEWHERE = "I can't see that conversation. It is in another workspace, or private and without me."
_TOO_MANY = "This channel has too many people for me to check that all may read that. Ask in a DM with me."
_MOST_LOOKUPS = 100  # Slack describes about that many people a minute
_MOST_PAGES = 10


class Readers:
    def __init__(self, api: Api, people: People, asked: Incoming, history: History) -> None:
        self._api = api
        self._people = people
        self._asked = asked
        self._history = history

    async def channel_named(self, name: str) -> str:
        """Its id, or nothing. Only the asker's channels are listed, so a guess reveals no private one."""
        async for page in self._pages(
            "users.conversations",
            user=self._asked.author.id,
            team_id=self._asked.conversation.workspace,
            types="public_channel,private_channel",
            limit=999,
        ):
            for channel in page["channels"]:
                if channel["name"] == name.lower():
                    return str(channel["id"])
        return ""

    async def require_access_to(self, channel: str) -> None:
        """Raises Refused. A public channel is open to full members; all else, only to those in it."""
        where, asker = self._asked.conversation, self._asked.author.id
        if channel.startswith("D"):
            raise Refused(SOMEONES_DM)
        source = await self._describe(channel)
        if source.get("is_im") or source.get("is_mpim"):
            raise Refused(SOMEONES_DM)
        teams = {source.get("context_team_id"), *(source.get("shared_team_ids") or ())} - {None}
        if teams and where.workspace not in teams:
            raise Refused(ELSEWHERE)
        readers, _ = await self._members(channel)
        if not await self._may_read(source, {asker} - readers):
            raise Refused(ASKER_MAY_NOT)
        if where.direct:
            return

        here = await self._describe(where.channel)
        # Another organisation decides who joins on its side, and anyone can look into a public channel.
        is_shared = any(here.get(f"is_{kind}") for kind in ("shared", "ext_shared", "org_shared"))
        if is_shared or (is_public(here) and not is_public(source)):
            raise Refused(OTHERS_MAY_NOT)
        viewers, complete = await self._members(where.channel)
        if not complete:
            raise Refused(_TOO_MANY)
        if not await self._may_read(source, viewers - readers):
            raise Refused(OTHERS_MAY_NOT)

    async def _may_read(self, source: Json, non_members: set[str]) -> bool:
        if non_members and not is_public(source):
            return False
        if len(non_members) > _MOST_LOOKUPS:
            raise Refused(_TOO_MANY)
        workspace = self._asked.conversation.workspace
        return all(await asyncio.gather(*(self._people.is_full_member(workspace, id) for id in non_members)))

    async def _describe(self, channel: str) -> Json:
        found = await self._history.fetch(lambda: self._api.query("conversations.info", channel=channel))
        return dict(found["channel"])

    async def _members(self, channel: str) -> tuple[set[str], bool]:
        """Their ids, and whether that is all of them."""
        pages = [page async for page in self._pages("conversations.members", channel=channel, limit=1000)]
        return {id for page in pages for id in page["members"]}, not next_cursor(pages[-1])

    def _pages(self, method: str, **arguments: object) -> AsyncIterator[Json]:
        return self._api.pages(method, arguments, most=_MOST_PAGES, fetch=self._history.fetch)


def is_public(channel: Json) -> bool:
    return channel.get("is_private") is False and not channel.get("is_mpim")
