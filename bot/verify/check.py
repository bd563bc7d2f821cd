"""Marks the quotations and figures of an answer that no source holds."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from bot.verify.amounts import fractions_in, unit_end
from bot.verify.claims import find_claims, ids_in_links, simplified, source_figures
from bot.verify.figure import Figure
from bot.verify.quotations import Wording

MARK_WORDS = "not in the sources"
MARK = f" (⚠️ {MARK_WORDS})"
QUOTATIONS_CHECKED = 200  # each costs a pass over the sources

_MARK = re.compile(rf" ?\((?:⚠️? ?|:warning: ?)?{MARK_WORDS}\)")  # Slack gives the sign back by its name
_REST_OF_WORD = re.compile(r"(?:[-/']?[a-zäöüß°²³]){0,30}\+?")
_EMPHASIS = re.compile(r"(\*{1,3}|~~)(?=[^\s*])[^*~\n]++(\1)")
_LONGEST_UNIT = 30  # characters between a figure and its mark


class Evidence(NamedTuple):
    text: str
    typed: str = ""  # what the model gave the tool, and which is no evidence when it comes back


class Checked(NamedTuple):
    text: str
    unverified: tuple[str, ...]


def check(answer: str, sources: Iterable[Evidence], today: date, *, only_repeats: bool = False) -> Checked:
    """With `only_repeats`, marks only what an earlier answer among the sources has a mark on."""
    answer = _MARK.sub("", answer)  # the model may have copied one
    figures, quotations = find_claims(answer)
    if not (figures or quotations):
        return Checked(answer, ())
    parted = [(*split_marked(source.text), source.typed) for source in sources]
    held = _Sources([Evidence(text, typed) for text, _, typed in parted])
    doubted = _Sources([Evidence(claim) for _, claims, _ in parted for claim in claims])
    days = [today + timedelta(days) for days in (-1, 0, 1)]
    current = {("year", today.year), *(("date", day.month, day.day) for day in days)}

    ends = {
        start: end
        for start, end in quotations[:QUOTATIONS_CHECKED]
        if (not only_repeats or doubted.quotes(answer[start:end])) and not held.quotes(answer[start:end])
    }
    quoted = {position for start, end in ends.items() for position in range(start, end)}
    plain = simplified(answer)
    for figure in figures:
        if figure.start in quoted or current.intersection(figure.meanings):
            continue
        if (not only_repeats or doubted.hold(figure)) and not held.hold(figure):
            rest = _REST_OF_WORD.match(plain, unit_end(plain, figure.end))
            ends[figure.start] = rest.end() if rest else figure.end
    return _marked(answer, sorted(ends.items()))


def split_marked(text: str) -> tuple[str, list[str]]:
    """The text without the claims that bear a mark, and those claims."""
    *stretches, last = _MARK.split(text)
    kept, claims = [], []
    for stretch in stretches:
        head, newline, line = stretch.rpartition("\n")
        figures, quotations = find_claims(line)
        starts = [start for start, end in quotations if not line[end:].strip("*~ ")]
        starts += [figure.start for figure in figures[-1:] if len(line) - figure.end <= _LONGEST_UNIT]
        start = starts[0] if starts else line.rfind("> ") + 1  # a block quotation, recalled on one line
        kept.append(head + newline + line[:start])
        claims.append(line[start:])
    return "…".join([*kept, last]), claims


class _Sources:
    """Reads the sources when first asked, and once."""

    def __init__(self, sources: Sequence[Evidence]) -> None:
        self._sources = sources
        self._wording = Wording([source.text for source in sources if not source.typed])
        self._results = Wording([source.text for source in sources if source.typed])
        self._typed = Wording([source.typed for source in sources])

    def quotes(self, quotation: str) -> bool:
        if self._wording.holds(quotation):
            return True
        return self._results.holds(quotation) and not self._typed.holds(quotation)

    def hold(self, figure: Figure) -> bool:
        if not self._meanings.isdisjoint([*figure.meanings, *figure.implied_by]):
            return True
        values = self._values
        return any(
            (above := bisect_right(values, low)) < len(values) and values[above] < high
            for low, high in figure.rounded_from
        )

    @cached_property
    def _meanings(self) -> set[Hashable]:
        meanings: set[Hashable] = set()
        for source in self._sources:
            typed = {figure.meanings[0] for figure in source_figures(source.typed)}
            for figure in source_figures(source.text):
                if figure.meanings[0] not in typed:
                    meanings.update(figure.meanings, figure.implies)
            meanings.update(
                fractions_in(source.text.lower()), ids_in_links(source.text) - ids_in_links(source.typed)
            )
        return meanings

    @cached_property
    def _values(self) -> list[Decimal]:
        return sorted(meaning for meaning in self._meanings if isinstance(meaning, Decimal))


def _marked(answer: str, spans: Sequence[tuple[int, int]]) -> Checked:
    # A mark just inside "**" would keep it from closing where a letter follows, as it does in Chinese.
    closers = dict(found.span(2) for found in _EMPHASIS.finditer(answer))
    pieces, claims, position = [], [], 0
    for start, end in spans:
        if start >= position:
            claims.append(answer[start:end].replace("*", ""))
            end = closers.get(end, end)
            pieces += [answer[position:end], MARK]
            position = end
    return Checked("".join([*pieces, answer[position:]]), tuple(dict.fromkeys(claims)))
