"""Whom the bot answers in one channel. docs/access.md gives the order that `Access.check` follows."""

from dataclasses import dataclass
from typing import Literal

from bot.channel.rules import Found, Rules
from bot.common.errors import Refused
from bot.config import Settings
from bot.messages import Conversation, Person
from bot.platform import Subject, Surface

Roster = Literal["allow", "block"]

CHANNEL_KEY = "access:channel"  # a channel's own; "open" or "closed"
DMS_KEY = "access:dms"  # the workspace's; the same values


@dataclass(frozen=True)
class Ruling:
    reason: str  # for admins; plain text
    notice: str = ""  # for the person; empty if they are answered
    rule: Found | None = None  # the setting that decided, if one did

    @property
    def answered(self) -> bool:
        return not self.notice


def roster(rules: Rules, name: Roster) -> dict[Subject, Found]:
    """Who is allowed, or blocked. The channel's entries and the workspace's all count."""
    return {Subject(id, **found.value): found for id, found in rules.under(f"{name}:").items()}


@dataclass(frozen=True)
class Access:
    settings: Settings
    rules: Rules
    surface: Surface
    where: Conversation

    async def check(self, person: Person, *, command: bool = False, absent: bool = False) -> Ruling:
        """Raises SurfaceError if the ruling depends on something that the platform cannot say just now.

        `absent` is for a person who has not just spoken, and so may have left.
        """
        if absent and await self.surface.has_left(self.where, person):
            return Ruling("they are not in this workspace", "You are no longer in this workspace.")
        if not self.rules.outsiders and await self.surface.is_outsider(self.where, person):
            return Ruling(
                "they are of another organisation, and outsiders is off",
                "I don't answer people of other organisations here.",
                self.rules.find("config:outsiders"),
            )
        closed = self.closed()
        if closed and not command:
            return closed
        blocked, allowed = self.rules.find(f"block:{person.id}"), roster(self.rules, "allow")
        if not (closed or blocked or allowed):
            return Ruling("no rule keeps them out")
        if await self.is_operators_admin(person) or await self.surface.is_admin(
            _as_channel(self.where), person
        ):
            return Ruling("they are an admin")
        if blocked:
            return Ruling("they are blocked", "An admin has blocked you from using me here.", blocked)
        return closed or await self._by_allow_list(person, allowed)

    def closed(self) -> Ruling | None:
        """Why no question is answered here, if that is so."""
        place = "DMs" if self.where.direct else "this channel"
        notice = f"I don't answer in {place}. An admin can tell you where I do."
        if own := self.rules.find(DMS_KEY if self.where.direct else CHANNEL_KEY):
            return Ruling(f"an admin closed {place}", notice, own) if own.value == "closed" else None
        if self.rules.channels == "listed":
            reason = f"channels is listed, and nobody has opened {place}"
            return Ruling(reason, notice, self.rules.find("config:channels"))
        return None

    async def is_operators_admin(self, person: Person) -> bool:
        named = {person.id, f"{self.where.platform}:{person.id}"} & set(self.settings.admins)
        return bool(named) and not await self.surface.is_outsider(self.where, person)

    async def _by_allow_list(self, person: Person, allowed: dict[Subject, Found]) -> Ruling:
        if own := self.rules.find(f"allow:{person.id}"):
            return Ruling("they are on the allow list", rule=own)
        reason = "they are not on the allow list"
        if groups := [subject for subject in allowed if subject.group]:
            try:
                theirs = await self.surface.groups_of(self.where, person)
            except Refused as why:  # then no group lets anyone in
                theirs, reason = (), f"{reason} by name. {str(why).rstrip('.')}"
            for group in groups:
                if group.id in theirs:
                    return Ruling(f"they are in {group.label}, which is allowed", rule=allowed[group])
        return Ruling(reason, "Only certain people can use me here. An admin can add you.")


def _as_channel(where: Conversation) -> Conversation:
    """A workspace's admins are answered in DMs too, even where they cannot change settings from one."""
    return where.model_copy(update={"workspace": where.governing_workspace, "direct": False})
