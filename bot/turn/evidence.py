"""Decides whether a turn's answer is checked, and gathers what may vouch for it."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.agent.prompt import Prompt
from bot.agent.state import Answer, Step, TurnState
from bot.common.redaction import redact
from bot.common.threads import in_thread
from bot.common.wording import NOT_IN_FILE, one_line
from bot.messages import Attachment
from bot.search.terms import language_of, terms
from bot.verify.check import MARK_WORDS, Evidence, check

_SHARED_TERMS = 0.3  # of an answer's, for it to rest on a file from earlier in the thread
_ECHOED_CHARACTERS = 60  # of its query, by `read_channel`
_WHOLE_PROMPT = 1_000_000  # tokens


async def checked(answer: Answer, state: TurnState, prompt: Prompt, message_id: str, timezone: str) -> Answer:
    """The answer with its marks. It is left alone if it may come from a picture, or no model wrote it."""
    if prompt.images or _is_a_tools_output(state):
        return answer
    if not prompt.text:  # resumed with its answer written
        prompt.opening(_WHOLE_PROMPT)
    shown = prompt.text.replace(prompt.clock, "")
    files = [file for file in prompt.attachments if file.kind == "text"]
    rests_on_sources = (
        state.has_evidence
        or any(step.evidence and step.status == "done" for step in state.steps.values())
        or any(file.message_id == message_id for file in files)
        or (bool(files) and await in_thread(_draws_on, answer.text, files))
    )
    if not rests_on_sources and MARK_WORDS not in shown:
        return answer
    sources = [Evidence(shown), *_results(state)]
    today = datetime.now(ZoneInfo(timezone)).date()
    # Masked first, since a mark in the middle of a secret would disguise it.
    text, unverified = await in_thread(
        lambda: check(redact(answer.text), sources, today, only_repeats=not rests_on_sources)
    )
    return answer.model_copy(update={"text": text, "unverified": unverified})


def _is_a_tools_output(state: TurnState) -> bool:
    last = [message for transcript in state.transcripts.values() for message in transcript.messages[-1:]]
    return len(state.transcripts) == 1 and any(message.tool_calls for message in last)


def _draws_on(answer: str, files: Sequence[Attachment]) -> bool:
    language = language_of(answer)
    used = set(terms(answer, language))
    held = {term for file in files for term in terms(file.preview, language)}
    return len(used & held) >= len(used) * _SHARED_TERMS


def _results(state: TurnState) -> Iterator[Evidence]:
    """What tools found. An agent's reply is a model's claim, so only the steps inside it count."""
    for path, step in state.steps.items():
        if step.status == "done" and not any(
            f"{inner}/".startswith(f"{path}/") for inner in state.transcripts
        ):
            yield _result(step)


def _result(step: Step) -> Evidence:
    first, _, rest = step.output.partition("\n")
    if first.startswith(NOT_IN_FILE):  # a result's first line may repeat its query
        first = ""
    first = first.replace(f"“{one_line(str(step.input.get('query', '')), _ECHOED_CHARACTERS)}”", "")
    text = "\n".join([first, rest, *(source.title for source in step.sources)])
    if step.evidence:  # a page that holds what was searched for does hold it
        return Evidence(text)
    typed = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in step.input.values()
    )
    return Evidence(text, "\n".join(typed))
