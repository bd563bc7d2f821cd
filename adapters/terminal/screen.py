"""Prints replies: as live Markdown on a terminal, and as plain text into a pipe."""

import logging
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
    from rich.live import Live

# Control characters could move the cursor or set the title; the bidirectional ones could reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE_OR_ESCAPE = re.compile(r"(?s)(```.*?```|`[^`\n]*`)|\\([#*_~\[\]<>&.)+=-])")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


class PlainScreen:
    def draft(self, text: str, footer: str) -> None:
        """What is written to a pipe cannot be taken back, so drafts are not."""

    def clear_draft(self) -> None:
        pass

    def show(self, text: str, footer: str = "") -> None:
        text = _CODE_OR_ESCAPE.sub(lambda match: match[1] or match[2], text)
        with suppress(BrokenPipeError):  # a reader such as `head` has had enough, and the turn must still end
            print(printable("\n\n".join(filter(None, (text, footer)))), flush=True)

    def remark(self, text: str) -> None:
        """Something that is not part of the answer."""
        print(printable(text), file=sys.stderr, flush=True)


class SilentScreen(PlainScreen):
    """For `--json`, which prints one object at the end."""

    def show(self, text: str, footer: str = "") -> None:
        pass


class LiveScreen(PlainScreen):
    def __init__(self) -> None:
        from rich.console import Console

        self._console = Console()
        self._live: Live | None = None

    def draft(self, text: str, footer: str) -> None:
        from rich.live import Live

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

    def _render(self, text: str, footer: str) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        body = [_markdown(text)] if text else []
        return Group(*body, *([Text(printable(footer), style="dim")] if footer else []))


def _log_to_stderr() -> None:
    """While a draft is up, rich stands in for standard error, and prints its lines above the draft."""
    for handler in logging.root.handlers:
        if type(handler) is logging.StreamHandler:
            handler.setStream(sys.stderr)


def _markdown(text: str) -> "RenderableType":
    """As a chat shows it. By itself, rich joins lines and drops what looks like HTML, such as List<int>."""
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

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

    def __init__(self, content: "RenderableType") -> None:
        self._content = content

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich.segment import SegmentLines

        lines = console.render_lines(self._content, options.update(height=None), pad=False)
        yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)
