import asyncio
import contextlib
import socket

import pytest
from aiohttp import web

from adapters.slack.adapter import SlackAdapter
from adapters.slack.settings import SlackSettings
from bot.common.errors import StoreUnavailable
from bot.platform import CommandReply
from tests.fakes.slack import FakeSlack


class RecordingCore:
    """Notes what the adapter hands over, for tests of translation alone."""

    def __init__(self):
        self.received = []
        self.edits = []
        self.calls = []
        self.reply = CommandReply("Done.")
        self.store_is_down = False
        self.before_receive = None
        self._seen = set()

    def attach(self, surface, account):
        self.surface = surface

    async def receive(self, incoming, *, addressed):
        if self.before_receive:
            await self.before_receive(incoming)
        if await self.first_delivery(incoming.id):
            self.received.append((incoming, addressed))

    async def receive_edit(self, incoming, *, addressed, sent_at):
        self.edits.append(incoming)

    async def hear(self, where, speaker):
        pass

    async def note_audience(self, where, *, public):
        pass

    async def first_delivery(self, call_id):
        if self.store_is_down:
            raise StoreUnavailable
        first = call_id not in self._seen
        self._seen.add(call_id)
        return first

    async def command(self, call):
        self.calls.append(call)
        return self.reply

    @property
    def last(self):
        return self.received[-1][0]


@pytest.fixture
async def slack(specs):
    async with FakeSlack(specs) as slack:
        yield slack


@pytest.fixture
def core():
    return RecordingCore()


@pytest.fixture
async def start(slack, core):
    """Opens an adapter and sets it listening. It gains `listening`, the task, and over HTTP `url`."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(*, http=False, **variables):
            adapter = SlackAdapter(SlackSettings.model_validate(slack.env(http=http) | variables), core)
            stack.push_async_callback(adapter.close)
            await adapter.open()
            adapter.listening = asyncio.create_task(adapter.listen())
            stack.push_async_callback(stop, adapter.listening)
            if http:
                app = web.Application()
                app.add_routes(adapter.routes)
                runner = web.AppRunner(app)
                await runner.setup()
                stack.push_async_callback(runner.cleanup)
                await web.SockSite(runner, socket.create_server(("127.0.0.1", 0))).start()
                adapter.url = f"http://127.0.0.1:{runner.addresses[0][1]}/slack/events"
                slack.deliver_to(adapter.url)
            return adapter

        yield start


async def stop(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


@pytest.fixture
async def adapter(start, slack):
    adapter = await start()
    await slack.connected()
    return adapter


@pytest.fixture
def surface(adapter, core):
    return core.surface


@pytest.fixture
def ask(adapter, slack, core):
    """Says something, and returns it as Slack knows it and as the core got it."""

    async def ask(text="hello", **how):
        return await slack.say(text, **how), await core.surface.complete(
            core.last
        ) if "files" in how else core.last

    return ask
