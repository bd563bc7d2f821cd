"""What the user sees while waiting for the model. It goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import Progress


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def readable_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that shows a fraction: as a bar in a terminal, and a line for each tenth in a log."""
    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
            task = bar.add_task(label, total=1)
            yield lambda fraction: bar.update(task, completed=fraction)
    else:
        say_once = cache(say)
        yield lambda fraction: say_once(f"{label}: {int(fraction * 10) * 10}%")
