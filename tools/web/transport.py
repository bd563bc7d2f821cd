"""Every request that the web tools make. aiohttp is slow to import, so this loads at first use."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping

import aiohttp
from yarl import URL

from bot.common.limits import FILE_BYTES
from tools.web.guard import NOT_PUBLIC, AllowList, NotPublic, is_public, literal_address, public_socket
from tools.web.pauses import Pauses
from tools.web.response import FetchFailed, Response

MEGABYTE = 1024 * 1024
REPLY_BYTES = 2 * MEGABYTE
PAGE_BYTES = FILE_BYTES
PAGE_SECONDS = 20.0
REDIRECTS = 10
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5"}


class Transport:
    def __init__(self, user_agent: str, allowed: AllowList) -> None:
        self._allowed = allowed
        self._pauses = Pauses()
        # Two pools, so that a connection made for the operator's hosts is never reused for another link.
        self._trusted = _session(user_agent, aiohttp.TCPConnector())
        self._public = _session(user_agent, aiohttp.TCPConnector(socket_factory=public_socket, limit=20))

    async def close(self) -> None:
        await self._trusted.close()
        await self._public.close()

    async def call(
        self, url: str, parameters: Mapping[str, str | int], headers: Mapping[str, str], seconds: float
    ) -> Response:
        """Asks a service whose address the operator chose. A key in a header never follows a redirect."""
        async with (
            _explained(seconds),
            self._trusted.get(url, params=parameters, headers=headers, allow_redirects=not headers) as reply,
        ):
            return await _read(reply, REPLY_BYTES)

    async def browse(self, link: str) -> Response:
        """Follows a link that anyone may have written, checking each hop."""
        async with _explained(PAGE_SECONDS):
            url = URL(link)
            for _ in range(REDIRECTS + 1):
                response = await self._visit(url)
                if response.status not in _REDIRECT_STATUSES or not response.location:
                    return response
                url = url.join(URL(response.location))
        raise FetchFailed(f"it redirects more than {REDIRECTS} times")

    async def _visit(self, url: URL) -> Response:
        session = self._session_for(url)
        site = str(url.origin())
        self._pauses.check(site)
        async with session.get(url, headers=_PAGE_HEADERS, allow_redirects=False) as reply:
            response = await _read(reply, PAGE_BYTES)
        self._pauses.note(site, response)
        return response

    def _session_for(self, url: URL) -> aiohttp.ClientSession:
        if url.scheme not in ("http", "https") or not url.host:
            raise FetchFailed("only http and https addresses can be read")
        if url.user is not None or url.password is not None:
            raise FetchFailed("addresses with a user name or password are not read")
        if self._allowed.allows(url.host, url.port):
            return self._trusted
        address = literal_address(url.host)
        if address is not None and not is_public(address):
            raise FetchFailed(NOT_PUBLIC)
        return self._public


def _session(user_agent: str, connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        headers={"User-Agent": user_agent},
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=False,  # no proxy and no .netrc
        max_field_size=65_536,  # real sites send Content-Security-Policy headers beyond the default 8 KB
    )


async def _read(reply: aiohttp.ClientResponse, limit: int) -> Response:
    body = bytearray()
    if 200 <= reply.status < 300:
        too_large = FetchFailed(f"it is larger than {limit // MEGABYTE} MB")
        if (reply.content_length or 0) > limit:
            raise too_large
        # aiohttp decompresses only as fast as we read, so this bounds the unpacked size too.
        async for chunk in reply.content.iter_chunked(65_536):
            body += chunk
            if len(body) > limit:
                raise too_large
    return Response(
        url=str(reply.url),
        status=reply.status,
        body=bytes(body),
        media_type=reply.content_type,
        charset=reply.charset,
        location=reply.headers.get("Location", ""),
        retry_after=reply.headers.get("Retry-After", "").strip(),
    )


@contextlib.asynccontextmanager
async def _explained(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise FetchFailed(f"it did not answer within {seconds:g} s") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise FetchFailed(_reason(error)) from None


def _reason(error: Exception) -> str:
    match error:
        case aiohttp.ClientSSLError():
            return "its TLS certificate or handshake is not valid"
        case aiohttp.ClientConnectorDNSError():
            return "its host name was not found"
        case aiohttp.ClientConnectorError(os_error=NotPublic()):
            return NOT_PUBLIC
        case aiohttp.ClientConnectorError():
            return "it could not be reached"
        case ValueError():
            return "its address or key is not well formed"
        case _:
            return "its reply was broken or cut short"
