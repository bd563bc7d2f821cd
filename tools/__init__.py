"""The built-in tools and the ways of adding more. Private."""

__all__: list[str] = []
