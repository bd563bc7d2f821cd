"""The settings in force in one channel: the channel's own, else the workspace's, else the operator's."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ValidationError

from bot.agent.context import Grant, Policy
from bot.channel.toolkit import Definition, Toolkit
from bot.common.templates import fill
from bot.config import BUILTIN_MODEL, Settings
from bot.messages import Conversation
from bot.model.profile import Profile
from bot.model.small.profile import profile_for
from bot.store.budgets import Budget
from bot.store.channel_settings import Setting, StoredSettings
from bot.store.documents import SETTING_PREFIX
from bot.tool import NoOptions, Tool

Mode = Literal["on", "off", "ask"]

DEFAULT_STEPS = 15
TERMINAL = "terminal"
DOCS_TOOL = "docs"


@dataclass(frozen=True)
class Found:
    setting: Setting
    workspace: bool

    @property
    def value(self) -> Any:
        return self.setting.value


@dataclass(frozen=True)
class Verdict:
    mode: Mode
    rule: str  # which rule decided
    locked: bool = False  # admins cannot change it


@dataclass
class Rules:
    """Stored keys: config:KEY, tool:NAME, option:NAME:OPTION, var:NAME, define:NAME, budget:..., paused,
    docs:NAME, allow:ID, block:ID and access:....
    """

    _settings: Settings
    _toolkit: Toolkit
    where: Conversation
    stored: StoredSettings
    _load_blob: Callable[[str], Awaitable[bytes]]

    def find(self, key: str) -> Found | None:
        if key in self.stored.channel:
            return Found(self.stored.channel[key], workspace=False)
        if key in self.stored.workspace:
            return Found(self.stored.workspace[key], workspace=True)
        return None

    def under(self, prefix: str) -> dict[str, Found]:
        """The settings in force whose keys start so, by the rest of the key."""
        return {key.removeprefix(prefix): found for key, found in self._layers() if key.startswith(prefix)}

    def origin(self, found: Found) -> str:
        place = "the workspace" if found.workspace else "this channel"
        return f"set for {place} by {found.setting.by} on {self.moment(found.setting.at)}"

    def moment(self, seconds: float) -> str:
        return f"{datetime.fromtimestamp(seconds, ZoneInfo(self.timezone)):%Y-%m-%d %H:%M %Z}"

    @property
    def instructions(self) -> str:
        return fill(self._config("instructions", ""), self.variables)

    @property
    def model(self) -> str:
        chosen: str = self._config("model", self._settings.model_name)
        return chosen if self.may_choose_model(chosen) else self._settings.model_name

    def may_choose_model(self, name: str) -> bool:
        allowed = self._settings.allowed_models
        if name == self._settings.model_name:
            return True
        if name == BUILTIN_MODEL:  # it is a large download, which only the operator may ask for
            return name in allowed
        return self._settings.has_model_server and (not allowed or name in allowed)

    @property
    def timezone(self) -> str:
        return str(self._config("timezone", self._settings.timezone))

    @property
    def retention(self) -> float:
        """In seconds."""
        return float(self._config("retention", self._settings.retention_days * 86_400))

    @property
    def steps(self) -> int:
        return int(self._config("steps", DEFAULT_STEPS))

    @property
    def follow(self) -> bool:
        """Whether a thread's later messages are answered with no mention."""
        return bool(self._config("follow", True))

    @property
    def listen(self) -> Literal["mentions", "questions"]:
        """With `questions` it is a help channel, where a new question needs no mention."""
        return "questions" if self._config("listen", "mentions") == "questions" else "mentions"

    @property
    def channels(self) -> Literal["all", "listed"]:
        return "listed" if self._config("channels", "all") == "listed" else "all"

    @property
    def outsiders(self) -> bool:
        """Whether people of other organisations are answered."""
        return bool(self._config("outsiders", False))

    @property
    def rate(self) -> tuple[int, int]:
        """So many questions (0: any number) from one person in so many seconds."""
        # Whoever has the terminal is the operator, and may well be running a script.
        default = 0 if self.where.platform == TERMINAL else self._settings.questions_per_minute
        questions, seconds = self._config("rate", (default, 60))
        return questions, seconds

    @cached_property
    def variables(self) -> dict[str, str]:
        own = {name: found.value for name, found in self.under("var:").items()}
        return {**self._toolkit.variables, **own}

    @cached_property
    def budgets(self) -> list[Budget]:
        """Unlike other settings, the channel's and the workspace's all hold at once."""
        return [
            Budget(**found.value, workspace=found.workspace)
            for key, found in self._layers()
            if key.startswith("budget:")
        ]

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return {
            name: Definition(
                name,
                found.value["kind"],
                found.value["fields"],
                found.setting.blob,
                partial(self._load_blob, found.setting.blob),
            )
            for name, found in self.under("define:").items()
        }

    @cached_property
    def _defined_tools(self) -> dict[str, Tool]:
        return {name: self._toolkit.build(definition) for name, definition in self.definitions.items()}

    @property
    def tools(self) -> dict[str, Tool]:
        """Every tool that exists here, on or off."""
        return {tool.name: tool for tool in self._toolkit.tools()} | self._defined_tools

    def documents(self, workspace: bool) -> dict[str, Setting]:
        """The channel's or the workspace's. Outsiders see only what was added for their channel."""
        if workspace and self.outsiders:
            return {}
        layer = self.stored.workspace if workspace else self.stored.channel
        return {key: setting for key, setting in layer.items() if key.startswith(SETTING_PREFIX)}

    @property
    def reaches_folders(self) -> bool:
        return bool(self._toolkit.folders) and not self.outsiders

    @cached_property
    def has_documents(self) -> bool:
        return bool(self.reaches_folders or self.documents(workspace=False) or self.documents(workspace=True))

    @property
    def looks_up_documents(self) -> bool:
        """Whether every question is searched for. Not where the tool is off, or must ask."""
        return self.has_documents and self.verdict(self.tools[DOCS_TOOL]).mode == "on"

    def operator_allows(self, name: str, kind: str = "") -> bool:
        allowed = self._settings.allowed_tools
        return not allowed or name in allowed or kind in allowed

    def verdict(self, tool: Tool) -> Verdict:
        definition = self.definitions.get(tool.name)
        if not self.operator_allows(tool.name, definition.kind if definition else ""):
            return Verdict("off", "the operator's THREADHAND_ALLOWED_TOOLS leaves it out", locked=True)
        if tool.unavailable:
            return Verdict("off", f"the operator must first {tool.unavailable}", locked=True)
        if tool.needs_platform and self.where.platform == TERMINAL:
            return Verdict("off", "it works only on Slack and Discord, not in a terminal", locked=True)
        if tool.needs_documents and not self.has_documents:
            return Verdict("off", "an admin must first add a document", locked=True)
        if found := self.find(f"tool:{tool.name}"):
            mode, rule = found.value, self.origin(found)
        elif added := self.find(f"define:{tool.name}"):
            mode, rule = "on", self.origin(added)
        else:
            mode, rule = "on" if tool.on_by_default else "off", "the operator's default"
        if mode == "on" and tool.needs_approval:
            return Verdict("ask", f"{rule}; the operator has it ask before every call")
        return Verdict(mode, rule)

    def options(self, tool: Tool) -> BaseModel | None:
        if tool.options is NoOptions:
            return None
        chosen = {name: found.value for name, found in self.under(f"option:{tool.name}:").items()}
        try:
            return tool.options.model_validate(chosen)
        except ValidationError:  # the operator has changed the tool since
            return tool.options()

    @property
    def profile(self) -> Profile:
        return profile_for(self.model, self._settings)

    def policy(self) -> Policy:
        grants = {
            name: Grant(tool, self.options(tool), ask=mode == "ask")
            for name, tool in self.tools.items()
            if (mode := self.verdict(tool).mode) != "off"
        }
        return Policy(grants, self.steps, self.timezone, self.variables, self.profile)

    def _config(self, key: str, default: Any) -> Any:
        found = self.find(f"config:{key}")
        return found.value if found else default

    def _layers(self) -> Iterator[tuple[str, Found]]:
        for workspace, layer in ((True, self.stored.workspace), (False, self.stored.channel)):
            for key, setting in layer.items():
                yield key, Found(setting, workspace)
