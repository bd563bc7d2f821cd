"""Tells a column of yes and no, in any spelling."""

from collections.abc import Mapping

from tools.files.contents import Value
from tools.files.grid import is_missing
from tools.files.names import fold

_YES = (
    "true yes y t on ja j wahr oui vrai sí verdadero sim verdadeiro vero waar tak ano igen evet kyllä da да "
    "истина 是 はい 예 نعم כן x ✓ ✔ ✅ ☑ ☒ √ ○ checked 1"
)
_NO = (
    "false no n f off nein falsch non faux falso não nee onwaar nej nei nie ne nem hayır ei nu нет ложь 否 "
    "いいえ 아니요 아니오 لا לא ✗ ✘ ✕ × ❌ ✖ ☐ unchecked 0"
)
_TRUTH = {fold(word): truth for truth, words in enumerate((_NO, _YES)) for word in words.split()}
_TICKS = set("✓✔✅☑√○")
_LETTERS = [set("yn"), set("jn"), set("tf"), set("x")]
_UNMARKED = ("", "-", "–", "—")
MOST_SPELLINGS = 30


def truth_of(text: str) -> int | None:
    return _TRUTH.get(_word(text))


def read_booleans(counts: Mapping[Value, int]) -> dict[Value, int | None]:
    """What each cell means, or nothing for another kind of column. A stray such as "Maybe" is left out.

    Where only yes is ever marked, a blank is no. Otherwise it is unknown.
    """
    if len(counts) > MOST_SPELLINGS:
        return {}
    words: dict[Value, str] = {
        cell: _word(str(cell)) for cell in counts if cell is not None and not is_missing(cell)
    }
    truths: dict[Value, int | None] = {cell: _TRUTH[word] for cell, word in words.items() if word in _TRUTH}
    known = {words[cell] for cell in truths}
    if known & _TICKS:  # beside a tick, an x is a cross
        truths |= {cell: 0 for cell in truths if words[cell] == "x"}
    letters = {word for word in known if len(word) == 1 and "a" <= word <= "z"}
    if not any(letters <= pair for pair in _LETTERS):
        return {}
    answers = set(truths.values())
    if strays := sum(counts[cell] for cell in words if cell not in truths):
        # With one answer only, "NO" is as likely Norway, and "N" north.
        if len(answers) < 2 or known <= {"0", "1"} or strays > sum(counts[cell] for cell in truths):
            return {}
    elif not truths:
        return {}
    for cell in counts.keys() - words.keys():
        truths[cell] = 0 if answers == {1} and (cell or "") in _UNMARKED else None
    return truths


def _word(text: str) -> str:
    return fold(text).strip().rstrip(".\ufe0f")  # the second makes a tick an emoji
