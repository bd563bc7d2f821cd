"""Finds markers such as <think> in text that arrives in pieces."""

import re
from collections.abc import Collection


class Markers:
    def __init__(self, markers: Collection[str]) -> None:
        self.pattern = re.compile("|".join(map(re.escape, sorted(markers, key=len, reverse=True))))
        self._starts = {marker[:length] for marker in markers for length in range(1, len(marker))}
        self._longest = max(map(len, markers))
        self._initials = re.compile("|".join({re.escape(marker[0]) for marker in markers}))

    def unfinished(self, text: str) -> str:
        """The end of the text, if the next piece could make a marker of it."""
        for initial in self._initials.finditer(text, max(len(text) - self._longest, 0)):
            if text[initial.start() :] in self._starts:
                return text[initial.start() :]
        return ""
