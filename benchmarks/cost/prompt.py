"""The size of the fixed prompt, and whether it is the same bytes in every request."""

import json
from collections.abc import AsyncIterator
from importlib.util import find_spec

from benchmarks.cost import turn
from benchmarks.cost.figures import Figure
from benchmarks.cost.rig import running, scripted_model
from bot.model.tokens import estimate_tokens

_MOST_TOKENS = 800
_TOKENIZER = "HuggingFaceTB/SmolLM3-3B"


async def measure(size: float) -> AsyncIterator[Figure]:
    async with scripted_model() as model:
        for user in ("alice", "ada"):  # a process each, since the order of a set differs between processes
            async with running(model.url) as rig:
                await rig.warm_up(2)
                await rig.answer(await rig.slack.say(turn.QUESTION, user=user, channel="dm"))
    forms = {_fixed_part(body) for body in model.requests}
    tokens, counter = _count(max(forms, key=len))
    yield Figure(
        f"system prompt and tool schemas, by {counter}",
        f"{tokens} tokens",
        f"≤ {_MOST_TOKENS} tokens",
        tokens <= _MOST_TOKENS,
    )
    name = f"distinct forms in {len(model.requests)} requests from 2 processes"
    yield Figure(name, str(len(forms)), "1", len(forms) == 1)


def _fixed_part(body: turn.Body) -> str:
    """Parsing keeps the order of keys, so this differs whenever the bytes that were sent do."""
    return f"{body['messages'][0]['content']}\n{json.dumps(body['tools'], separators=(',', ':'))}"


def _count(text: str) -> tuple[int, str]:
    """The tokenizer comes with the peers. Its vocabulary is a download of 17 MB."""
    if not find_spec("tokenizers"):
        return estimate_tokens(text), "the cautious estimate"
    from tokenizers import Tokenizer

    return len(Tokenizer.from_pretrained(_TOKENIZER).compile().encode(text).ids), "SmolLM3's tokenizer"
