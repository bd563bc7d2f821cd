"""A strict stand-in for Discord on loopback: REST, the gateway, interactions and attachments."""

from tests.fakes.discord.platform import FakeDiscord

__all__ = ["FakeDiscord"]
