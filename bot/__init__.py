"""Threadhand's core. The public Python API is `bot.tool.__all__`; every other name is private."""

__all__: list[str] = []
