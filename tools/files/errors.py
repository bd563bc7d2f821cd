"""Errors of the code that runs in a child process, which starts faster without `bot.tool` and pydantic."""


class BadInput(Exception):
    """A file or query that cannot be used. The message names the cause, and reaches people as a ToolError."""
