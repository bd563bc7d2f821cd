"""How often the answer check marks a faithful answer, and how often it misses an invention.

Answers are built from XQuAD with their formats varied, or are model-written. Each has an altered twin.
"""

import json
import random
import re
import tomllib
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from benchmarks.cost.figures import Figure
from bot.verify.check import Evidence, check

_TARGET = 2  # percent of faithful answers marked
_SOURCE_CHARACTERS = 6000
_TODAY = date(2027, 1, 15)
_CHOICE = re.compile(r"\{([^|{}]*)\|([^{}]*)\}")
_SENTENCE = re.compile(r".+?(?:(?<=[a-zäöüß)]{3})\.(?= [A-ZÄÖÜ])|。|$)", re.DOTALL)
_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[,.]\d{3})+|[1-9]\d{4,})(?![.,]?\d)")
_QUOTE_SIGNS = {"en": ['""', "“”"], "de": ["„“", "»«", '""'], "zh": ["“”", "「」"]}
_LEADS = {
    "en": "The article says (page 3): ",
    "de": "Im Artikel steht (Seite 3): ",
    "zh": "文中写道（第3页）：",
}
_PERCENT = {"en": " percent", "de": " Prozent", "zh": "％"}
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


class Case(NamedTuple):
    kind: str  # "faithful", or what was altered
    answer: str
    source: str

    @property
    def marked(self) -> bool:
        return bool(check(self.answer, [Evidence(self.source)], _TODAY).unverified)


async def measure(data: Path) -> AsyncIterator[Figure]:
    for path in sorted(data.glob("xquad*.json")) if data.is_dir() else [data]:
        if (language := path.stem.rpartition(".")[2]) in _LEADS:
            for figure in _figures(f"XQuAD {language}", list(xquad_cases(path, language))):
                yield figure
    for figure in _figures("model-written", list(worded_cases())):
        yield figure


def _figures(name: str, cases: Sequence[Case]) -> Iterator[Figure]:
    for kind in sorted({case.kind for case in cases}):
        marked = [case.marked for case in cases if case.kind == kind]
        wrong = marked.count(kind == "faithful")
        share = 100 * wrong / len(marked)
        value = f"{share:.1f}% ({wrong} of {len(marked)})"
        if kind == "faithful":
            yield Figure(f"{name}: faithful answers marked", value, f"< {_TARGET}%", share < _TARGET)
        else:
            yield Figure(f"{name}: {kind} missed", value)


def worded_cases() -> Iterator[Case]:
    for source in tomllib.loads(Path(__file__).with_name("worded_answers.toml").read_text("utf-8"))["source"]:
        for answer in source["answers"]:
            yield Case("faithful", _CHOICE.sub(r"\1", answer), source["text"])
            yield Case("inventions", _CHOICE.sub(r"\2", answer), source["text"])


def xquad_cases(path: Path, language: str) -> Iterator[Case]:
    chance = random.Random(1)
    for article in json.loads(path.read_bytes())["data"]:
        contexts = [paragraph["context"] for paragraph in article["paragraphs"]]
        for paragraph in article["paragraphs"]:
            context = paragraph["context"]
            source = "\n\n".join(dict.fromkeys([context, *contexts]))[:_SOURCE_CHARACTERS]
            for question in paragraph["qas"]:
                answer = question["answers"][0]
                sentence = next(s[0] for s in _SENTENCE.finditer(context) if s.end() > answer["answer_start"])
                for kind, text in _answers(answer["text"], sentence.strip(), context, language, chance):
                    yield Case(kind, text, source)


def _answers(
    short: str, sentence: str, context: str, language: str, chance: random.Random
) -> Iterator[tuple[str, str]]:
    space = "" if language == "zh" else " "

    def stated(text: str) -> str:
        return chance.choice(["", "1. ", "- "]) + _reformatted(text, language, chance)

    def quoted(words: Sequence[str]) -> str:
        opening, closing = chance.choice(_QUOTE_SIGNS[language])
        text = _reformatted(space.join(words), language, chance)
        return f"{_LEADS[language]}{opening}{chance.choice([text, text.lower()])}{closing}"

    def words_of(text: str) -> list[str]:
        text = re.sub('["“”„«»「」]', "", text)
        return text.split() if space else re.findall(r"[\d.,]+|[A-Za-z]+|.", text)

    words = words_of(sentence)
    third = len(words) // 3
    shortened = [*words[:third], chance.choice(["…", "...", "[…]"]), *words[-third:]] if third > 2 else words
    yield "faithful", f"**{_reformatted(short, language, chance)}**\n\n{stated(sentence)}"
    yield "faithful", quoted(chance.choice([words, shortened]))

    if numbers := list(_NUMBER.finditer(sentence)):
        number = chance.choice(numbers)
        at = chance.choice([at for at in range(*number.span()) if sentence[at].isdigit()])
        digit = chance.choice([digit for digit in "123456789" if digit != sentence[at]])
        yield "altered figures", stated(sentence[:at] + digit + sentence[at + 1 :])
    if places := [at for at, word in enumerate(words) if word.isalpha()]:
        at = chance.choice(places)
        others = [word for word in words_of(context) if word.isalpha() and word.lower() != words[at].lower()]
        yield "altered quotations", quoted([*words[:at], chance.choice(others), *words[at + 1 :]])


def _reformatted(text: str, language: str, chance: random.Random) -> str:
    def regrouped(number: re.Match[str]) -> str:
        value = int(re.sub(r"\D", "", number[0]))
        forms = [f"{value:,}".replace(",", sign) for sign in (",", ".", " ", "")]
        if value % 100 == 0:
            forms.append(f"{value / 10_000:.10g}万" if language == "zh" else f"{value / 1000:.10g}k")
        return chance.choice(forms)

    text = _THOUSANDS.sub(regrouped, text)
    if chance.random() < 0.5:
        text = re.sub(r"\s?%", _PERCENT[language], text).replace("–", "-").replace("'", "’")
        text = re.sub(r"\b([A-Z][a-z]+) (\d{1,2}), (\d{4})", r"\2 \1 \3", text)
        text = re.sub(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日", r"\1-\2-\3", text)
    return text.translate(_FULL_WIDTH) if language == "zh" and chance.random() < 0.3 else text
