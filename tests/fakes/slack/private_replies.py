"""Messages that one person sees, and which command or button press each one answers."""

import asyncio
import contextlib
import dataclasses
from collections import defaultdict

from aiohttp import web

from tests.fakes.platform import eventually
from tests.fakes.slack.rules import Refusal, check_content, require

_USES_OF_A_RESPONSE_URL = 5
_LONG_PAGE_BYTES = 4000


@dataclasses.dataclass(eq=False)
class Interaction:
    id: str
    user: str
    channel: object
    pressed: object = None  # the message that held the button
    uses: int = 0
    pages: list = dataclasses.field(default_factory=list)
    files: dict = dataclasses.field(default_factory=dict)


class PrivateReplies:
    def __init__(self, state, violations):
        self.by_user = defaultdict(list)
        self.refuse_markdown = False
        self.outages = 0  # so many calls of a response_url get a 500
        self._state = state
        self._violations = violations
        self._interactions = {}
        self._waiting = defaultdict(list)  # by channel

    @contextlib.contextmanager
    def expect(self, user, channel, pressed=None):
        interaction = Interaction(self._state.new_id("trigger"), user, channel, pressed)
        self._interactions[interaction.id] = interaction
        self._waiting[channel].append(interaction)
        try:
            yield interaction
        finally:
            self._waiting[channel].remove(interaction)

    async def joined(self, interaction):
        pages = await eventually(lambda: interaction.pages, what="a private reply")
        count = 0
        # Nothing marks a reply's last page, so give a long one time to be followed.
        while count < len(pages) and sum(len(page.text.encode()) for page in pages) > _LONG_PAGE_BYTES:
            count = len(pages)
            await asyncio.sleep(0.3)
        text = "\n".join(page.text for page in pages)
        return dataclasses.replace(pages[-1], text=text, files=interaction.files)

    def add(self, user, posted):
        self.by_user[user].append(posted.seen)
        if theirs := [each for each in self._waiting[posted.channel] if each.user == user]:
            min(theirs, key=lambda each: len(each.pages)).pages.append(posted.seen)

    def add_file(self, posted):
        for interaction in self._waiting[posted.channel]:
            interaction.files.update(posted.seen.files)

    async def serve_response_url(self, request):
        interaction = self._interactions[request.match_info["id"]]
        content = await request.json()
        if self.outages:
            self.outages -= 1
            return web.Response(status=500)
        try:
            self._respond(interaction, content)
        except Refusal as refusal:
            if refusal.broken:
                self._violations.append(f"response_url: {refusal.broken}")
            return web.Response(status=400, text=refusal.error)
        return web.Response(text="ok")

    def _respond(self, interaction, content):
        require(interaction.uses < _USES_OF_A_RESPONSE_URL, "used_url", "a sixth use")
        check_content(content)
        if self.refuse_markdown and any(block["type"] == "markdown" for block in content["blocks"]):
            raise Refusal("invalid_blocks")
        require(content.get("response_type", "ephemeral") == "ephemeral", "invalid", "a public reply")
        interaction.uses += 1
        if interaction.pressed and content.get("replace_original", True):
            posted = interaction.pressed
            require(posted.seen.private, "invalid", "a private reply replaced a public message")
            posted.show(content)
        else:
            posted = self._state.add_private(interaction.channel, "", content)
            self.by_user[interaction.user].append(posted.seen)
        interaction.pages.append(posted.seen)
