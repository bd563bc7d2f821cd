"""One folder per platform, each translating to and from the core. Private."""

__all__: list[str] = []
