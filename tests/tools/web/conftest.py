import contextlib

import pytest

from bot.config import Settings
from bot.messages import Conversation, Person
from bot.tool import ToolContext
from tests.fakes.web import FakeWeb
from tools.web import web_tools


@pytest.fixture
async def web():
    async with FakeWeb() as web:
        yield web


@pytest.fixture
async def open_tool(web):
    """Gives a function that calls one tool. Every service's address is the stand-in's."""
    async with contextlib.AsyncExitStack() as stack:

        def open_tool(name, env=None, **options):
            settings = Settings.model_validate(web.env() | (env or {}))
            tool = next(tool for tool in web_tools(settings, stack) if tool.name == name)
            conversation = Conversation(platform="terminal", workspace="w", channel="c")
            context = ToolContext(conversation, Person(id="u"), options=tool.options(**options))

            async def call(first, **arguments):
                given = tool.arguments.model_validate({tool.first_argument: first, **arguments})
                return await tool.run(given, context)

            return call

        yield open_tool
