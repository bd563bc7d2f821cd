"""The one HTTP client that the web tools share. It costs nothing until it is used."""

import asyncio
import contextlib
import importlib
import string
from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.config import Settings
from tools.web.guard import AllowList

if TYPE_CHECKING:
    from tools.web.transport import Transport

_SAFE_IN_COMMENT = "".join(set(string.punctuation + " ") - set("()\\"))


def user_agent(contact: str | None) -> str:
    """Wikimedia refuses generic agents, and allows far more requests to one that names its operator."""
    about = "self-hosted chat assistant"
    if contact := " ".join((contact or "").split())[:200]:
        about += f"; {quote(contact, safe=_SAFE_IN_COMMENT, errors='replace')}"
    return f"Threadhand/0.1 ({about})"


class WebClient:
    def __init__(self, settings: Settings, stack: contextlib.AsyncExitStack) -> None:
        self._user_agent = user_agent(settings.contact)
        self._allowed = AllowList(settings.allowed_hosts)
        self._transport: Transport | None = None
        stack.push_async_callback(self._close)

    async def transport(self) -> "Transport":
        if self._transport is None:
            module = await asyncio.to_thread(importlib.import_module, "tools.web.transport")
            # Another call may have opened it meanwhile.
            self._transport = self._transport or module.Transport(self._user_agent, self._allowed)
        return self._transport

    async def _close(self) -> None:
        if self._transport is not None:
            await self._transport.close()
