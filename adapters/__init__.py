"""One folder per platform, each translating to and from the core. Private."""

__all__: list[str] = []

# The folders that `run`, `setup` and `doctor` know. docs/platforms.md shows how to add one.
PLATFORM_NAMES = ("slack", "discord")
