"""Discord, as the command line sees it."""

from adapters.discord.settings import DiscordSettings, conflicts
from bot.platform import Platform

PLATFORM = Platform(
    token_variable="DISCORD_TOKEN",
    settings=DiscordSettings,
    conflicts=conflicts,
    adapter="adapters.discord.adapter:DiscordAdapter",
    check="adapters.discord.doctor:check",
    setup="adapters.discord.setup:print_setup",
)
