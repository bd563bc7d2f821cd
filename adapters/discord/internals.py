"""Every use of discord.py's private parts, each with its reason. Check them when upgrading the library."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import discord
from discord.backoff import ExponentialBackoff
from discord.gateway import DiscordWebSocket
from discord.http import Route, handle_message_parameters
from yarl import URL

from adapters.discord.settings import DiscordSettings

log = logging.getLogger(__name__)


def set_addresses(settings: DiscordSettings) -> None:
    """The library has no option for them. They are class attributes, so they hold for the whole process."""
    Route.BASE = settings.discord_api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord_gateway_url)


def shorten_reconnect_pauses() -> None:
    """The library's pauses grow to 17 minutes, even across outages, so a session would expire unresumed.

    It has no option for them. With this base they grow to 16 s, and start again after 32 s of calm.
    """
    vars(discord.client)["ExponentialBackoff"] = partial(ExponentialBackoff, base=1 / 64)  # type: ignore[arg-type]


def skip_unreadable_events(client: discord.Client) -> None:
    """An event that the library cannot parse would end the session, and lose the messages behind it."""

    def guarded(event: str, parse: Callable[[Any], None], data: Any) -> None:
        try:
            parse(data)
        except Exception as error:
            log.warning("Skipped an unreadable %s event (%s)", event, type(error).__name__)

    parsers = client._connection.parsers
    parsers.update({event: partial(guarded, event, parse) for event, parse in parsers.items()})


async def reset_http(client: discord.Client) -> None:
    """A failed login leaves its HTTP session open, and after `Client.close` no login works."""
    await client.http.close()
    client.http.connector = discord.utils.MISSING


def lift_global_rate_limit(client: discord.Client) -> None:
    """A call that is cancelled while it waits out this limit would leave all others waiting for ever."""
    client.http._global_over.set()


async def login_allowance(client: discord.Client) -> discord.SessionStartLimits:
    """Only AutoShardedClient has a method for it."""
    _, _, limits = await client.http.get_bot_gateway()
    return discord.SessionStartLimits(**limits)


async def permissions_by_server(client: discord.Client) -> list[tuple[str, str, discord.Permissions]]:
    """Id, name and the bot's permissions, which `fetch_guilds` drops."""
    servers: list[Any] = await client.http.get_guilds(200)
    return [(s["id"], s["name"], discord.Permissions(int(s["permissions"]))) for s in servers]


async def edit_response(interaction: discord.Interaction, **fields: Any) -> None:
    """`edit_original_response` cannot switch link previews off."""
    client, flags = interaction.client, discord.MessageFlags(suppress_embeds=True)
    path = "/webhooks/{webhook_id}/{webhook_token}/messages/@original"
    route = Route("PATCH", path, webhook_id=interaction.application_id, webhook_token=interaction.token)
    with handle_message_parameters(flags=flags, allowed_mentions=client.allowed_mentions, **fields) as sent:
        body: dict[str, Any] = {"form": sent.multipart} if sent.files else {"json": sent.payload}
        await client.http.request(route, files=sent.files, **body)
