"""Puts every kind of tool into the one Toolkit that the core is given."""

import asyncio
import logging
import os
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot.channel.toolkit import Toolkit
from bot.commands.table import Command
from bot.config import Settings
from bot.tool import Tool
from tools.calculator import calculator
from tools.chart.tool import chart_tool
from tools.data.attachment import attachment
from tools.date import date
from tools.defined.build import build_stored
from tools.defined.commands import definition_commands
from tools.defined.config_file import ConfigFile, config_folders, config_tools, read_config
from tools.docs import docs
from tools.files.reading import read_attachment, read_documents
from tools.mcp import McpHub
from tools.plugins import load_plugins
from tools.python import python_tool
from tools.read_channel import read_channel
from tools.recall import recall
from tools.remember import remember
from tools.schedule import schedule
from tools.web import web_tools
from tools.web.client import WebClient
from tools.web.read_url import fetch

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ToolkitWithCommands(Toolkit):
    commands: list[Command]  # with which admins define tools from chat


async def open_toolkit(settings: Settings, stack: AsyncExitStack) -> ToolkitWithCommands:
    """A broken tool file or a dead server is logged and left out. A faulty TOML file raises SettingsError."""
    path = settings.config
    config = await asyncio.to_thread(read_config, path) if path else ConfigFile.model_construct()
    fixed: list[Tool] = [
        calculator,
        date,
        python_tool(stack),
        *web_tools(settings, stack),
        remember,
        attachment,
    ]
    plugins, broken = await asyncio.to_thread(load_plugins, settings.tools_dir, [tool.name for tool in fixed])
    fixed += plugins
    # These came after the first release, so an operator's tool may have their name. It keeps it.
    later = (recall, docs, read_channel, schedule, chart_tool(settings.data_dir, stack))
    theirs = {*config.specs, *(tool.name for tool in plugins)}
    fixed += [tool for tool in later if tool.name not in theirs]
    hub = await stack.enter_async_context(McpHub(config.mcp, os.environ, path.parent if path else Path()))
    for problem in (*broken, *hub.problems()):
        log.warning("%s", problem)
    if path:
        fixed += await config_tools(path, config, [*fixed, *hub.tools()])
    return ToolkitWithCommands(
        tools=lambda: [*fixed, *hub.tools()],
        build=build_stored,
        read_attachment=read_attachment,
        read_documents=read_documents,
        fetch=partial(fetch, WebClient(settings, stack)),
        folders=await asyncio.to_thread(config_folders, path, config) if path else {},
        problems=lambda: [*broken, *hub.problems()],
        commands=definition_commands(config.specs),
        variables=config.variables,
    )
