"""A turn's timeline, as `steps` shows it."""

from collections.abc import Iterator, Sequence

from bot.common.wording import one_line
from bot.messages import Span

_MOST_LINES = 30
_SHORTEST_GAP_MS = 100
_STAGES = {
    "queue": "waiting in the queue",
    "approval": "waiting for approval",
    "takeover": "waiting after an interruption",
    "context": "reading memory and files",
    "budget": "waiting for the budget",
    "load model": "loading the model",
}


def timeline_table(spans: Sequence[Span]) -> str:
    rows = list(_rows(spans))
    longest = sorted(range(len(rows)), key=lambda position: -rows[position][1])[:_MOST_LINES]
    lines = [f"{'at':>8} {'took':>8}"]
    for start_ms, ms, what in (rows[position] for position in sorted(longest)):
        lines.append(f"{seconds(start_ms):>8} {seconds(ms):>8}  {what}")
    if len(rows) > _MOST_LINES:
        lines.append(f"and {len(rows) - _MOST_LINES:,} shorter ones")
    return "\n".join(lines)


def seconds(ms: int) -> str:
    return f"{ms / 1000:.{2 if ms < 100_000 else 0}f} s"


def _rows(spans: Sequence[Span]) -> Iterator[tuple[int, int, str]]:
    """Each span, followed by those inside it. Time that none of them covers gets a row too."""
    children: dict[int | None, list[int]] = {}
    for position, span in enumerate(spans):
        children.setdefault(span.parent, []).append(position)

    def inside(parent: int | None, indent: str) -> Iterator[tuple[int, int, str]]:
        covered_ms, failed = 0 if parent is None else spans[parent].start_ms, None
        for position in children.get(parent, ()):
            span = spans[position]
            is_retry = failed is not None and span.kind == "model" and span.name == failed.name
            if (gap := span.start_ms - covered_ms) >= _SHORTEST_GAP_MS:
                yield covered_ms, gap, indent + ("pause before the retry" if is_retry else "other work")
            yield span.start_ms, span.ms, indent + _describe(span, is_retry)
            yield from inside(position, indent + "  ")
            covered_ms = max(covered_ms, span.end_ms)
            failed = span if span.kind == "model" and span.error else None

    return inside(None, "")


def _describe(span: Span, is_retry: bool) -> str:
    name = _STAGES.get(span.name, span.name) if span.kind == "stage" else f"{span.kind} {span.name}"
    remarks = ["retry"] if is_retry else []
    if span.first_token_ms is not None:
        remarks.append(f"first token {seconds(span.first_token_ms)}")
    if span.error:
        remarks.append("asked for approval" if span.error == "ApprovalNeeded" else span.error)
    return one_line(name, 64) + (f" ({', '.join(remarks)})" if remarks else "")
