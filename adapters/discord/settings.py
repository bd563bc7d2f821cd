"""Discord's settings."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, SecretStr

from bot.config import Listed, Positive, Settings, Url, address


class DiscordSettings(Settings):
    discord_token: SecretStr | None = Field(None, alias="DISCORD_TOKEN")
    discord_shard_count: Positive | None = None
    discord_shard_ids: Annotated[tuple[int, ...], Listed] = ()
    discord_api_url: Url = "https://discord.com/api/v10"
    discord_gateway_url: Annotated[str, address("ws", "wss")] = "wss://gateway.discord.gg/"


def conflicts(settings: DiscordSettings) -> Iterator[str]:
    if any(not 0 <= shard < (settings.discord_shard_count or 0) for shard in settings.discord_shard_ids):
        yield "THREADHAND_DISCORD_SHARD_IDS must be from 0 to one less than THREADHAND_DISCORD_SHARD_COUNT."
