"""The tools that look things up on the web."""

import contextlib

from bot.config import Settings
from bot.tool import Tool
from tools.web.client import WebClient
from tools.web.podcasts import podcasts_tool
from tools.web.read_url import read_url_tool
from tools.web.weather import weather_tool
from tools.web.web_search import web_search_tool
from tools.web.wikipedia import wikipedia_tool


def web_tools(settings: Settings, stack: contextlib.AsyncExitStack) -> list[Tool]:
    """Opens nothing yet. Connections are made at first use, and closed with `stack`."""
    client = WebClient(settings, stack)
    return [
        wikipedia_tool(settings, client),
        podcasts_tool(settings, client),
        web_search_tool(settings, client),
        weather_tool(settings, client),
        read_url_tool(client),
    ]
