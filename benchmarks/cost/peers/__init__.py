"""The agent libraries that Threadhand is measured beside. Each runs in a process of its own."""

from collections.abc import AsyncIterator, Callable
from importlib.metadata import version
from importlib.util import find_spec

# By the name under which each is imported.
DISTRIBUTIONS = {"langchain": "langchain", "agents": "openai-agents", "pydantic_ai": "pydantic-ai-slim"}

Turn = Callable[[], AsyncIterator[str]]  # streams the answer's text
History = list[tuple[str, str]]


def installed() -> list[str]:
    return [name for name in DISTRIBUTIONS if find_spec(name)]


def label(name: str) -> str:
    return f"{DISTRIBUTIONS[name]} {version(DISTRIBUTIONS[name])}"


def as_messages(history: History, question: str) -> list[dict[str, str]]:
    messages = []
    for asked, answered in history:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": question}]
