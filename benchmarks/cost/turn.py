"""The standard turn: 20 messages of history, six tools, one calculator call and an answer in 200 chunks."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from tests.fakes.model import Call, Say, tool_results

MODEL = "scripted"
CHUNKS = 200
AT_A_TIME = 10
EXCHANGES = 10
TOOLS = 6
EXPRESSION = "1250 * 12"
QUESTION = "What does the hosting come to over a year, at 1250 a month?"
_SENTENCE = "The hosting comes to 15000 over a year at that monthly price, before any tax or discount."
CHUNK_TEXTS = [f" {word}" if n else word for n, word in enumerate((_SENTENCE.split() * CHUNKS)[:CHUNKS])]
ANSWER = "".join(CHUNK_TEXTS)

_TOPICS = (
    "hosting travel payroll training catering insurance hardware licences marketing recruiting "
    "shipping storage support cleaning security research printing events consulting furniture"
)

Body = dict[str, Any]
T = TypeVar("T")


def history(seed: int) -> list[tuple[str, str]]:
    """Questions and their answers."""
    draw = random.Random(seed)
    return [
        (
            f"How much did we plan for {topic} in week {draw.randint(1, 52)}?",
            f"The plan has {draw.randint(100, 999)} for {topic}, which is rather more than we spent before. "
            "It is in the budget sheet, and it has not been approved yet.",
        )
        for topic in draw.sample(_TOPICS.split(), EXCHANGES)
    ]


def answer(pause: float = 0) -> Say:
    """With `pause` seconds before each chunk."""
    return Say(ANSWER, chunks=CHUNK_TEXTS, delay=pause)


def script(final: Callable[[], Say] = answer) -> Callable[[Body], Say | Call]:
    """What the scripted server replies to each request."""

    def respond(body: Body) -> Say | Call:
        if not body.get("tools"):
            return Say("The team went through its budget.")  # a channel's rolling summary
        if len(body["tools"]) < TOOLS or not body.get("stream"):
            raise ValueError(f"the standard turn is streamed, with at least {TOOLS} tools")
        if not (results := tool_results(body)):
            return Call("calculator", expression=EXPRESSION)
        if "15000" not in results[-1].replace(",", ""):
            raise ValueError(f"the calculator did not run: {results[-1]}")
        return final()

    return respond


async def ten_at_a_time(work: Callable[[T], Awaitable[object]], items: Iterable[T]) -> None:
    waiting = iter(items)

    async def lane() -> None:
        for item in waiting:
            await work(item)

    await asyncio.gather(*(lane() for _ in range(AT_A_TIME)))
