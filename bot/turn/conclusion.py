"""Turns what a turn did into its outcome: the answer, the steps as a tree, and the sources."""

import re
from collections.abc import Collection, Mapping
from itertools import zip_longest

from bot.agent.files import files_to_send
from bot.agent.scope import OUTCOME_UNKNOWN
from bot.agent.state import Answer, Step, TurnState
from bot.common.limits import ANSWER_CHARACTERS
from bot.common.redaction import redact
from bot.common.wording import one_line
from bot.messages import File, Outcome, Source, Status, TracedStep
from bot.reply.markdown import escape_markdown, outside_code
from bot.reply.split import close_fence

_NOT_STORED = "(This tool's results are not stored.)"
_CUT_SHORT = "This answer was cut short at the model's output limit."
_LINK = re.compile(r"\[([^\]\n]{0,300})\]\((https?://(?:[^\s()]|\([^\s()]*\))+)\)|<?(https?://[^\s<>`]+)>?")
_PREVIEW_CHARACTERS = 1500


def build_outcome(state: TurnState, ref: str, status: Status, answer: Answer) -> Outcome:
    for step in state.steps.values():
        if not step.settled and step.began_side_effect:
            step.end("unknown", OUTCOME_UNKNOWN)
        elif not step.settled:
            step.end("failed", "The turn ended before this call did.")

    text = redact(answer.text)
    files = files_to_send(answer, state.steps.values())
    notices = list(dict.fromkeys(state.notices))
    notices += [
        f"It is unknown whether `{step.tool}` took effect. Check before you ask again."
        for step in state.steps.values()
        if step.status == "unknown"
    ]
    if status != "answered":  # else the asker would try again, and have it done twice
        notices += [
            f"`{step.tool}` did run: {escape_markdown(one_line(step.output, 300))}"
            for step in state.steps.values()
            if step.began_side_effect and step.ok
        ]
    if answer.cut_short:
        status = "failed"
        notices.append(_CUT_SHORT)
    if len(text) > ANSWER_CHARACTERS:
        whole = File("answer.md", text.encode(errors="replace"), "text/markdown")
        text, files = text[:_PREVIEW_CHARACTERS], (whole, *files)
        notices.append(f"That is only the start. The whole of it is in {whole.name}.")
    footnotes = dict.fromkeys(state.footnotes if status == "answered" else ())
    beneath = [*(f"_{footnote}_" for footnote in footnotes), *(f"⚠️ {notice}" for notice in notices)]
    return Outcome(
        status=status,
        answer="\n\n".join([close_fence(text) if beneath else text, *beneath]),
        steps=_step_tree(state.steps),
        sources=(*state.sources, *_sources(state.steps.values())),
        usage=state.usage,
        ref=ref,
        spans=tuple(state.spans),
        unverified=answer.unverified,
        files=files,
    )


def storable(outcome: Outcome, state: TurnState) -> Outcome:
    """The outcome as it may be kept for `steps`."""
    restricted = {path.split("/")[1] for path, step in state.steps.items() if not step.storable}
    steps = dict(state.steps)
    for path, step in state.steps.items():
        _, call, *inner = path.split("/")
        if call in restricted:  # a program, agent or chain may have passed such a result on
            given = {} if inner and step.storable else step.input
            steps[path] = step.model_copy(update={"input": given, "output": _NOT_STORED, "sources": ()})
            if not inner and (step.direct or not state.transcripts):
                outcome = outcome.model_copy(update={"answer": _NOT_STORED})  # the result was the answer
    sources = (*state.sources, *_sources(steps.values()))
    return outcome.model_copy(update={"steps": _step_tree(steps), "sources": sources, "files": ()})


def _step_tree(steps: Mapping[str, Step]) -> tuple[TracedStep, ...]:
    children: dict[str, list[str]] = {}
    for path in steps:
        children.setdefault(path.rpartition("/")[0], []).append(path)

    def under(parent: str) -> tuple[TracedStep, ...]:
        return tuple(
            TracedStep(
                tool=step.tool,
                input=step.input,
                output=step.output,
                ok=step.ok,
                ms=step.ms,
                status=step.status,
                steps=under(path),
            )
            for path in children.get(parent, ())
            for step in [steps[path]]
        )

    return under("")


def without_invented_links(text: str, state: TurnState, given: str) -> str:
    """After a lookup came to nothing, a link that no tool and no person gave is the model's invention."""
    last_by_tool = {step.tool: step for step in state.steps.values()}
    if all(step.status == "done" for step in last_by_tool.values()):
        return text
    known = given + "".join(
        step.output + " ".join(source.url for source in step.sources) for step in state.steps.values()
    )

    def check(link: re.Match[str]) -> str:
        if (link[2] or link[3]).rstrip(".,;:!?)*_'\"") in known:
            return link[0]
        return f"{link[1] or ''} (unverified link removed)".strip()

    return outside_code(text, lambda prose: _LINK.sub(check, prose))


def _sources(steps: Collection[Step]) -> tuple[Source, ...]:
    """Every step's best comes before any step's second, in case the list is cut.

    A link that several tools gave is listed as the last gave it. One tool may give it under several
    titles, as the weather does for each place.
    """
    done = [step for step in steps if step.ok]
    givers = {source.url or source.title: step.tool for step in done for source in step.sources}
    ranks = zip_longest(
        *([s for s in step.sources if givers[s.url or s.title] == step.tool] for step in done)
    )
    return tuple({(source.url, source.title): source for rank in ranks for source in rank if source}.values())
