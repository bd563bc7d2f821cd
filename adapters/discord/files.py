"""Attachments come from Discord's file hosts and nowhere else, without the bot's token."""

import aiohttp
from yarl import URL

from adapters.discord.settings import DiscordSettings
from bot.common.errors import Refused
from bot.platform import SurfaceError

_FILE_HOSTS = ("https://cdn.discordapp.com", "https://media.discordapp.net")
_TIMEOUT = aiohttp.ClientTimeout(total=60)


class Downloads:
    def __init__(self, settings: DiscordSettings) -> None:
        overridden = settings.discord_api_url != DiscordSettings.model_fields["discord_api_url"].default
        hosts = (*_FILE_HOSTS, settings.discord_api_url) if overridden else _FILE_HOSTS
        self._origins = {_origin(URL(host)) for host in hosts}

    def allows(self, link: str) -> bool:
        try:
            return _origin(URL(link)) in self._origins
        except ValueError:
            return False

    async def fetch(self, link: str, max_bytes: int) -> bytes | None:
        """None if the link has expired or the file is gone."""
        if not self.allows(link):
            raise Refused("it is not on Discord's file host")
        try:
            async with aiohttp.request("GET", link, timeout=_TIMEOUT, allow_redirects=False) as response:
                if response.status == 429 or response.status >= 500:
                    raise SurfaceError("retry", f"Discord's file host answered {response.status}")
                if response.status != 200:
                    return None
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    check_size(len(content), max_bytes)
                return bytes(content)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SurfaceError("retry", f"the download failed ({type(error).__name__})") from None


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Refused(f"it is larger than the limit of {max_bytes / 2**20:.3g} MiB")


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port
