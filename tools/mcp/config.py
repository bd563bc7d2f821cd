"""One `[mcp.NAME]` table of the operator's config file."""

import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from bot.common.errors import SettingsError
from bot.common.redaction import register_secret

_VARIABLE = re.compile(r"\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}")
_CREDENTIAL_NAME = re.compile("authorization|cookie|key|password|secret|token", re.IGNORECASE)
# Masking these would mangle every path that a tool returns.
_NOT_SECRET = {"HOME", "PATH", "PWD", "TMPDIR", "USER"}


class McpServer(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    approval: StrictBool | tuple[str, ...] = True  # or the names of the tools that need none
    tools: tuple[str, ...] | None = None  # offer only these
    timeout: Annotated[float, Field(gt=0, le=3600)] = 60

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command (a program to start) or url (a server to call)")
        if self.url and (self.args or self.env):
            raise ValueError("args and env go with command, not with url")
        if self.command and self.headers:
            raise ValueError("headers go with url, not with command")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise ValueError("url must start with http:// or https://")
        return self

    def needs_approval(self, tool: str) -> bool:
        return self.approval if isinstance(self.approval, bool) else tool not in self.approval

    def expanded(self, environment: Mapping[str, str]) -> Self:
        """Fills in each ${NAME}. What was filled in, or looks like a credential, becomes a secret."""

        def value_of(variable: re.Match[str]) -> str:
            if value := environment.get(variable["name"]):
                if variable["name"] not in _NOT_SECRET:
                    register_secret(value)
                return value
            if variable["default"] is None:
                raise SettingsError(f"the variable {variable['name']} is not set")
            return variable["default"]

        def expand(text: str, name: str = "") -> str:
            text = _VARIABLE.sub(value_of, text)
            if _CREDENTIAL_NAME.search(name):
                register_secret(text.rpartition(" ")[2])  # without a scheme such as "Bearer"
            return text

        return self.model_copy(
            update={
                "command": self.command and expand(self.command),
                "args": tuple(map(expand, self.args)),
                "env": {name: expand(value, name) for name, value in self.env.items()},
                "url": self.url and expand(self.url),
                "headers": {name: expand(value, name) for name, value in self.headers.items()},
            }
        )
