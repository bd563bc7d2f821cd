"""Pages of made-up words, which are as uneven in frequency as real ones."""

import random
import string
from itertools import accumulate

PAGES_PER_FILE = 20
_VOCABULARY = 60_000
_COMMONEST = ("the", "of", "and", "to", "a", "in", "is", "that", "for", "it")  # so that it passes for English
_PARAGRAPHS, _PARAGRAPH_WORDS = 5, 100  # about 3,000 characters a page


class Filler:
    def __init__(self) -> None:
        self._random = chance = random.Random(0)
        lengths = (chance.randint(2, 4 if rank < 100 else 11) for rank in range(_VOCABULARY))
        self._words = ["".join(chance.choices(string.ascii_lowercase, k=length)) for length in lengths]
        self._words[: len(_COMMONEST)] = _COMMONEST
        self._weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))  # Zipf's law

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))

    def page(self) -> str:
        return "\n\n".join(f"{self.words(_PARAGRAPH_WORDS)}." for _ in range(_PARAGRAPHS))

    def file(self) -> str:
        return "\n\n".join(f"# {self.words(3)}\n\n{self.page()}" for _ in range(PAGES_PER_FILE))
