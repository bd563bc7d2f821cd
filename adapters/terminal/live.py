"""Prints replies as live Markdown on a terminal."""

import logging
import sys

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.text import Text

from adapters.terminal.screen import PlainScreen, printable


class LiveScreen(PlainScreen):
    def __init__(self) -> None:
        self._console = Console()
        self._live: Live | None = None

    def draft(self, text: str, footer: str) -> None:
        if self._live is None:
            self._live = Live(
                console=self._console, transient=True, auto_refresh=False, redirect_stderr=sys.stderr.isatty()
            )
            self._live.start()
            _log_to_stderr()
        self._live.update(_Tail(self._render(text, footer)), refresh=True)

    def clear_draft(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
            _log_to_stderr()

    def show(self, text: str, footer: str = "") -> None:
        self.clear_draft()
        self._console.print(self._render(text, footer))

    def _render(self, text: str, footer: str) -> RenderableType:
        body = [_markdown(text)] if text else []
        return Group(*body, *([Text(printable(footer), style="dim")] if footer else []))


def _log_to_stderr() -> None:
    """While a draft is up, rich stands in for standard error, and prints its lines above the draft."""
    for handler in logging.root.handlers:
        if type(handler) is logging.StreamHandler:
            handler.setStream(sys.stderr)


def _markdown(text: str) -> RenderableType:
    """As a chat shows it. By itself, rich joins lines and drops what looks like HTML, such as List<int>."""
    markdown = Markdown("", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    markdown.parsed = parser.parse(printable(text))
    for block in markdown.parsed:
        for token in block.children or ():
            token.content = printable(token.content)  # again, now that entities such as &#x202e; are decoded
            if token.type == "softbreak":
                token.type = "hardbreak"
    return markdown


class _Tail:
    """The last screenful, since a live region cannot scroll."""

    def __init__(self, content: RenderableType) -> None:
        self._content = content

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(self._content, options.update(height=None), pad=False)
        yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)
