"""Short ways to ask a model, and to write what a server might send."""

from contextlib import asynccontextmanager

from bot.messages import Message, ToolSchema
from bot.model.client import Endpoint
from bot.model.protocol import ModelError, ModelRequest
from tests.fakes.model import FakeModel, Raw, sse

SEARCH = ToolSchema(
    "search",
    "Looks things up.",
    {"type": "object", "properties": {"q": {"type": "string"}, "limit": {"type": "integer"}}},
)
QUESTION = Message(role="user", content="What is the answer?")


class Sink:
    def __init__(self):
        self.text = ""
        self.ever = ""
        self.resets = 0

    def add(self, text):
        self.text += text
        self.ever += text

    def reset(self):
        self.text = ""
        self.resets += 1


class Rig:
    """A stand-in server, the real client pointed at it, and the sink of the latest request."""

    def __init__(self, server, endpoint, model):
        self.server, self.endpoint, self.model = server, endpoint, model
        self.sink = Sink()

    async def ask(self, *replies, messages=(QUESTION,), tools=(SEARCH,), limit=500):
        self.server.script(*replies)
        self.sink = Sink()
        return await self.model.complete(ModelRequest(messages, tools, limit), self.sink)

    async def failure(self, *replies, **options):
        try:
            reply = await self.ask(*replies, **options)
        except ModelError as error:
            return error
        raise AssertionError(f"expected a failure, got {reply}")


@asynccontextmanager
async def connected(api="chat", *, stall_seconds=30, prices=None, **server_options):
    async with FakeModel(**server_options) as server:
        endpoint = Endpoint(server.url, server.api_key, api, stall_seconds)
        try:
            yield Rig(server, endpoint, await endpoint.model(server.name, prices=prices))
        finally:
            await endpoint.close()


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def stream(*events):
    return Raw(sse(*events, "[DONE]"))


def calls_of(reply):
    return [(call.name, call.arguments) for call in reply.message.tool_calls]


def follow_up(message):
    """The transcript after the calls have run, as it comes back from storage."""
    stored = Message.model_validate_json(message.model_dump_json())
    results = [Message(role="tool", tool_call_id=call.id, content="42") for call in stored.tool_calls]
    return [QUESTION, stored, *results]
