"""Pages through a text, and finds the passages that speak of a few words."""

import math
import re
from collections.abc import Iterator

from bot.common.threads import checkpoint
from bot.common.wording import NOT_IN_FILE
from bot.tool import ToolError, ToolResult
from tools.data.limits import MODEL_CHARACTERS
from tools.data.words import stem, telling, words
from tools.files.names import fold

_PASSAGE_CHARACTERS, _PASSAGES_SHOWN = 800, 5
_PLACE = re.compile(r"^\[(Page(?= \d)|Slide(?= \d)|File) (.{1,200})\]$", re.MULTILINE)


def split(text: str, length: int) -> Iterator[str]:
    """Pieces that together are the text, cut after a line or else a word where there is one."""
    start = 0
    while start < len(text):
        end = start + length
        if end < len(text):
            middle = start + length // 2
            end = text.rfind("\n", middle, end) + 1 or text.rfind(" ", middle, end) + 1 or end
        yield text[start:end]
        start = end


def check_part(part: int, parts: int) -> None:
    if part > parts:
        raise ToolError(f"There is no part {part}: the last is {parts}.")


def read_part(text: str, part: int) -> ToolResult:
    parts = list(split(text, MODEL_CHARACTERS))
    check_part(part, len(parts))
    return ToolResult(f"Part {part} of {len(parts)}:\n{parts[part - 1]}", evidence=True)


def search_text(text: str, query: str) -> ToolResult:
    wanted = telling(words(query))
    spellings = {word: {word, stem(word)} for word in wanted}
    passages: list[tuple[str, str, set[str], bool]] = []
    line, page, phrase = 1, "", fold(query)
    for number, part in enumerate(split(text, MODEL_CHARACTERS), 1):
        checkpoint()
        for passage in split(part, _PASSAGE_CHARACTERS):
            folded = fold(passage)
            if found := {word for word in wanted if any(form in folded for form in spellings[word])}:
                place = f"Part {number}, from {page or f'line {line}'}:"
                passages.append((place, passage, found, phrase in folded))
            line += passage.count("\n")
            page = next((f"{noun.lower()} {which}" for noun, which in _PLACE.findall(passage)[::-1]), page)
    if not passages:
        return ToolResult(f'Nothing in the file matches "{query}". Try other words, or a part.', empty=True)

    counts = {word: sum(word in found for _, _, found, _ in passages) for word in wanted}
    rarity = {word: math.log(1 + len(passages) / count) for word, count in counts.items() if count}
    passages.sort(key=lambda hit: (hit[3], sum(rarity[word] for word in hit[2])), reverse=True)
    blocks = [f"{place}\n{passage.strip()}" for place, passage, _, _ in passages[:_PASSAGES_SHOWN]]
    if len(passages) > _PASSAGES_SHOWN:
        blocks.append(f"These are the best {_PASSAGES_SHOWN} of {len(passages):,} passages.")
    if absent := [word for word in wanted if not counts[word]]:
        blocks.insert(0, f"{NOT_IN_FILE} {', '.join(absent)}.")
    return ToolResult("\n\n".join(blocks), evidence=True)
