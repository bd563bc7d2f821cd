"""The tools that look things up on the web."""

import contextlib

from bot.config import Settings
from bot.tool import Tool
from tools.web.client import WebClient
from tools.web.podcasts import podcasts_tool
from tools.web.wikipedia import wikipedia_tool


def web_tools(settings: Settings, stack: contextlib.AsyncExitStack) -> list[Tool]:
    """Opens nothing yet. Connections are made at first use, and closed with `stack`."""
    client = WebClient(settings, stack)
    return [build(settings, client) for build in (wikipedia_tool, podcasts_tool)]
