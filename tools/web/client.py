"""Every request that the web tools make. aiohttp is slow to import, so it loads at first use.

Failures are put in our own words: a library's or a server's may quote an address with a key in it.
"""

import asyncio
import contextlib
import importlib
import string
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote

from yarl import URL

from bot.common.limits import FILE_BYTES
from bot.config import Settings
from bot.tool import ToolError
from tools.web.guard import NOT_PUBLIC, AllowList, NotPublic, is_public, literal_address, public_socket
from tools.web.pauses import Pauses

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession

MEGABYTE = 1024 * 1024
REPLY_BYTES = 2 * MEGABYTE
PAGE_SECONDS = 20.0
REDIRECTS = 10
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5"}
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
        self._site_pauses = Pauses()
        # By trust, so that a connection made for the operator's hosts is never reused for another link.
        self._sessions: dict[bool, ClientSession] = {}
        stack.push_async_callback(self._close)

    async def call(
        self, url: str, parameters: Mapping[str, str | int], headers: Mapping[str, str], seconds: float
    ) -> "tuple[ClientResponse, bytes]":
        """Asks a service whose address the operator chose. A key in a header never follows a redirect."""
        async with _explained(seconds):
            session = self._session(trusted=True)
            keyless = all(name.startswith("Accept") for name in headers)
            request = session.get(url, params=parameters, headers=headers, allow_redirects=keyless)
            async with request as reply:
                return reply, await _body(reply, REPLY_BYTES)

    async def browse(self, link: str) -> "tuple[ClientResponse, bytes]":
        """Follows a link that anyone may have written, checking each hop."""
        async with _explained(PAGE_SECONDS):
            url = URL(link)
            for _ in range(REDIRECTS + 1):
                session, site = self._session_for(url), str(url.origin())
                self._site_pauses.check(site)
                async with session.get(url, headers=_PAGE_HEADERS, allow_redirects=False) as reply:
                    self._site_pauses.note(site, reply.status, reply.headers)
                    if reply.status not in _REDIRECT_STATUSES or not reply.headers.get("Location"):
                        return reply, await _body(reply, FILE_BYTES)
                url = url.join(URL(reply.headers["Location"]))
        raise ToolError(f"it redirects more than {REDIRECTS} times")

    def _session_for(self, url: URL) -> "ClientSession":
        if url.scheme not in ("http", "https") or not url.host:
            raise ToolError("only http and https addresses can be read")
        if url.user is not None or url.password is not None:
            raise ToolError("addresses with a user name or password are not read")
        if self._allowed.allows(url.host, url.port):
            return self._session(trusted=True)
        address = literal_address(url.host)
        if address is not None and not is_public(address):
            raise ToolError(NOT_PUBLIC)
        return self._session(trusted=False)

    def _session(self, *, trusted: bool) -> "ClientSession":
        from aiohttp import ClientSession, DummyCookieJar, TCPConnector

        if trusted not in self._sessions:
            self._sessions[trusted] = ClientSession(
                connector=TCPConnector() if trusted else TCPConnector(socket_factory=public_socket, limit=20),
                headers={"User-Agent": self._user_agent},
                cookie_jar=DummyCookieJar(),
                trust_env=False,  # no proxy and no .netrc
                max_field_size=65_536,  # real sites' Content-Security-Policy headers exceed the default 8 KB
            )
        return self._sessions[trusted]

    async def _close(self) -> None:
        for session in list(self._sessions.values()):
            await session.close()


async def _body(reply: "ClientResponse", limit: int) -> bytes:
    """Empty unless the request succeeded."""
    body = bytearray()
    if 200 <= reply.status < 300:
        too_large = ToolError(f"it is larger than {limit // MEGABYTE} MB")
        if (reply.content_length or 0) > limit:
            raise too_large
        # aiohttp decompresses only as fast as we read, so this bounds the unpacked size too.
        async for chunk in reply.content.iter_chunked(65_536):
            body += chunk
            if len(body) > limit:
                raise too_large
    return bytes(body)


@contextlib.asynccontextmanager
async def _explained(seconds: float) -> AsyncIterator[None]:
    aiohttp = await asyncio.to_thread(importlib.import_module, "aiohttp")
    try:
        async with asyncio.timeout(seconds):
            yield
        return
    except TimeoutError:
        reason = f"it did not answer within {seconds:g} s"
    except aiohttp.ClientSSLError:
        reason = "its TLS certificate or handshake is not valid"
    except aiohttp.ClientConnectorDNSError:
        reason = "its host name was not found"
    except aiohttp.ClientConnectorError as error:
        reason = NOT_PUBLIC if isinstance(error.os_error, NotPublic) else "it could not be reached"
    except ValueError:
        reason = "its address or key is not well formed"
    except (aiohttp.ClientError, OSError):
        reason = "its reply was broken or cut short"
    raise ToolError(reason) from None
