"""The operator's TOML file: variables, data, documents, agents, chains and MCP servers."""

import asyncio
import logging
import secrets
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from bot.common.errors import Refused, SettingsError
from bot.common.text import decode
from bot.common.wording import problems
from bot.config import UserPath
from bot.tool import Tool, ToolError
from tools.data.tool import data_tool
from tools.defined.checks import check, check_name
from tools.defined.composite import composite_tool
from tools.defined.schema import AgentSpec, ChainSpec, DataSpec, Spec, Strict
from tools.files.reading import read_dataset
from tools.mcp import McpServer

logger = logging.getLogger(__name__)


class Folder(Strict):
    path: UserPath


class ConfigFile(Strict):
    vars: dict[str, Annotated[str, BeforeValidator(str)]] = {}
    data: dict[str, DataSpec] = {}
    agents: dict[str, AgentSpec] = {}
    chains: dict[str, ChainSpec] = {}
    mcp: dict[str, McpServer] = {}
    docs: dict[str, Folder] = {}

    @property
    def specs(self) -> dict[str, Spec]:
        return {**self.data, **self.agents, **self.chains}

    @property
    def variables(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.vars.items()}


def read_config(path: Path) -> ConfigFile:
    try:
        return ConfigFile.model_validate(tomllib.loads(decode(path.read_bytes()).text))
    except OSError as error:
        raise _fault(path, f"{error.strerror}. Give the path of a TOML file, or leave it unset.") from None
    except ValidationError as error:
        raise _fault(path, f"{problems(error)}.") from None
    except ValueError as error:
        raise _fault(path, f"it is not valid TOML: {error}.") from None


def config_folders(path: Path, config: ConfigFile) -> dict[str, Path]:
    folders = {name: path.parent / folder.path for name, folder in config.docs.items()}
    for name, folder in folders.items():
        if not folder.is_dir():
            raise _fault(path, f"[docs.{name}]: {folder} is not a folder.")
    return folders


async def config_tools(path: Path, config: ConfigFile, others: Sequence[Tool]) -> list[Tool]:
    """The file's data, agents and chains, checked against the other tools."""
    tools: dict[str, Tool | None] = {tool.name: tool for tool in others}
    names = [*config.data, *config.agents, *config.chains]
    # A server that is down just now has not listed its tools, and must not stop the bot.
    servers = tuple(f"{server}__" for server in config.mcp)
    for spec in config.specs.values():
        tools |= {name: None for name in spec.uses if name.startswith(servers) and name not in tools}
    for name, spec in config.specs.items():
        try:
            check_name(name)
            if name in tools or names.count(name) > 1:
                raise Refused("Another tool has that name.")
            check(name, config.specs, tools, config.variables)
        except Refused as refusal:
            raise _fault(path, f"[{spec.kind}.{name}]: {refusal}") from None
    composites: Mapping[str, AgentSpec | ChainSpec] = {**config.agents, **config.chains}
    data = await asyncio.gather(*(_data(path, name, spec) for name, spec in config.data.items()))
    return [*data, *(composite_tool(name, spec) for name, spec in composites.items())]


async def _data(path: Path, name: str, spec: DataSpec) -> Tool:
    file = path.parent / spec.file
    try:
        content = await asyncio.to_thread(file.read_bytes)
        dataset = await read_dataset(file.name, content, **spec.options)
    except (OSError, ToolError) as error:
        raise _fault(path, f"[data.{name}]: {error}") from None
    if not spec.encoding and dataset.encoding.startswith(("cp", "gb")):  # nobody sees a preview of this file
        logger.warning(
            "[data.%s] is not UTF-8, and was read as %s. Set its `encoding`.", name, dataset.encoding
        )

    async def load() -> bytes:
        return dataset.blob

    shape, key = dataset.shape, secrets.token_hex(12)
    return data_tool(name, spec.description, shape, cache_key=key, load=load, return_direct=spec.direct)


def _fault(path: Path, cause: str) -> SettingsError:
    return SettingsError(f"THREADHAND_CONFIG ({path}): {cause}")
