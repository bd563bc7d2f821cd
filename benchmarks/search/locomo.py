"""How much of the evidence for a question about a long conversation reaches the first prompt.

Each line of a LoCoMo conversation is stored as an exchange, and each session is a thread. The question is
then put in a new thread, and its prompt is built as a turn builds it.
"""

import json
import re
import time
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from adapters.terminal.screen import SilentScreen
from adapters.terminal.surface import TerminalSurface
from benchmarks.cost.figures import Figure, at_most
from bot.agent.fitting import fit
from bot.agent.state import TurnState
from bot.channel.rules import TERMINAL
from bot.cli.environment import settings_from
from bot.cli.wiring import open_core
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.store.memory import MemoryWrite
from bot.turn.context import PromptBuilder
from bot.turn.services import Services
from tests.fakes.redis_servers import RedisServer
from tests.harness import environment

_TARGET = 0.75
_PROMPT_CHARACTERS = 7_000
_WINDOW_TOKENS = 100_000
_RETENTION_DAYS = 3650
_UNANSWERABLE = 5  # a category


async def measure(path: Path) -> AsyncIterator[Figure]:
    shares: list[float] = []
    longest = 0
    with TemporaryDirectory() as folder, RedisServer(Path(folder), options=("--appendonly", "no")) as redis:
        variables = environment({"REDIS_URL": redis.url}, retention_days=_RETENTION_DAYS)
        async with open_core(settings_from(variables)) as core:
            for sample in json.loads(path.read_bytes()):
                where = Conversation(platform=TERMINAL, workspace="locomo", channel=sample["sample_id"])
                lines = await _store(core.services, where, sample["conversation"])
                for asked in sample["qa"]:
                    ids = re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))
                    evidence = [lines[line_id] for line_id in ids if line_id in lines]
                    if evidence and asked["category"] != _UNANSWERABLE:
                        prompt = await _prompt(core.services, where, asked["question"])
                        shares.append(mean(line in prompt for line in evidence))
                        longest = max(longest, len(prompt))
    name = f"evidence in the first prompt, mean of {len(shares)} questions"
    yield Figure(name, f"{mean(shares):.3f}", f"≥ {_TARGET}", mean(shares) >= _TARGET)
    yield at_most("longest prompt", longest, _PROMPT_CHARACTERS, "characters")


async def _store(services: Services, where: Conversation, conversation: dict[str, Any]) -> dict[str, str]:
    """Returns each line's text by its id."""
    lines = {}
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        began = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").timestamp()
        thread = where.model_copy(update={"thread": session})
        for number, line in enumerate(conversation[session]):
            speaker = Person(id=line["speaker"], name=line["speaker"])
            said = Incoming(id=line["dia_id"], conversation=thread, author=speaker, text=line["text"])
            write = MemoryWrite(said, round((began + number) * 1000), _RETENTION_DAYS * 86_400)
            write.add_exchange(Outcome(status="answered", answer="Noted."))
            await services.store.memory.keep(thread, write)
            lines[line["dia_id"]] = " ".join(line["text"].split())
    return lines


async def _prompt(services: Services, where: Conversation, question: str) -> str:
    where = where.model_copy(update={"thread": "question"})
    incoming = Incoming(id="question", conversation=where, author=Person(id="Sam"), text=question)
    surface, rules = TerminalSurface(SilentScreen()), await services.rules(where)
    builder = PromptBuilder(services, surface, incoming, rules, TurnState())
    prompt, *_ = await builder.build(round(time.time() * 1000))
    return "\n".join(message.content for message in fit(prompt, (), _WINDOW_TOKENS))
