"""Where a turn's time goes. This one record feeds `steps`, the metrics and the traces."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from bot.messages import Incoming, Span, SpanKind

# The timeline being recorded, and the position of the span that the running task is inside.
_current: ContextVar[tuple["Timeline", int | None] | None] = ContextVar("timeline", default=None)


@dataclass
class Timeline:
    """One try at a turn, or a summary. Its times count from when the message was accepted."""

    incoming: Incoming | None  # None for a summary
    keeps_content: bool = False
    spans: list[Span] = field(default_factory=list)
    first: int = 0  # the spans before this position are of earlier tries
    outcome: str = ""
    _origin: float = field(default_factory=time.monotonic)

    @property
    def now_ms(self) -> int:
        return round((time.monotonic() - self._origin) * 1000)

    @contextmanager
    def recording(self, report: Callable[["Timeline"], None], accepted_ms: int = 0) -> Iterator["Timeline"]:
        if accepted_ms:
            self._origin -= max(time.time() - accepted_ms / 1000, 0)
        token = _current.set((self, None))
        try:
            yield self
        finally:
            _current.reset(token)
            report(self)

    def resume(self, spans: list[Span], waited_for: str = "") -> None:
        """Goes on in the turn's own list, which is saved with its state."""
        last_ms = max((span.end_ms for span in spans), default=0)
        self._origin -= max(last_ms - self.now_ms, 0) / 1000  # another replica's clock may be ahead
        self.spans, self.first = spans, len(spans)
        if waited_for:
            spans.append(Span(kind="stage", name=waited_for, start_ms=last_ms, ms=self.now_ms - last_ms))


class Exporter(Protocol):
    with_content: bool

    def export(self, timeline: Timeline) -> None: ...


@contextmanager
def timed(kind: SpanKind, name: str, *, shortest_ms: int = 0) -> Iterator[Span]:
    """Adds a span to the timeline, if one is being recorded. With `shortest_ms`, it can hold no others."""
    timeline, parent = _current.get() or (Timeline(None), None)
    # The error stands in a saved state, should the process die before the span ends.
    span = Span(kind=kind, name=name, start_ms=timeline.now_ms, parent=parent, error="interrupted")
    token = _current.set((timeline, parent if shortest_ms else len(timeline.spans)))
    if not shortest_ms:
        timeline.spans.append(span)
    error = ""
    try:
        yield span
    except BaseException as raised:
        error = "cancelled" if isinstance(raised, asyncio.CancelledError) else type(raised).__name__
        raise
    finally:
        _current.reset(token)
        span.ms = timeline.now_ms - span.start_ms
        if span.error == "interrupted":
            span.error = error
        if not timeline.keeps_content:
            span.input = span.output = None
        if 0 < shortest_ms <= span.ms:
            timeline.spans.append(span)


def rename_span(name: str) -> None:
    timeline, position = _current.get() or (None, None)
    if timeline and position is not None:
        timeline.spans[position].name = name
