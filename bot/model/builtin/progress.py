"""What the user sees while waiting for the model. It goes to standard error."""

import sys
from types import TracebackType
from typing import Self


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def readable_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


class Progress:
    """One line redrawn in a terminal, and a line for each tenth in a log."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._redraw = sys.stderr.isatty()
        self._shown: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._redraw and self._shown is not None:
            say("")

    def show(self, fraction: float) -> None:
        percent = int(fraction * 100) if self._redraw else int(fraction * 10) * 10
        if percent == self._shown:
            return
        self._shown = percent
        if self._redraw:
            bar = "#" * (percent // 4)
            print(f"\r{self._label} [{bar:<25}] {percent}%", end="", file=sys.stderr, flush=True)
        else:
            say(f"{self._label}: {percent}%")
