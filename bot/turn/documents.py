"""Documents in a turn: looks the question up for the prompt, serves the `docs` tool, and cites."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from bot.agent.prompt import Prompt, as_data, system_prompt
from bot.agent.state import TurnState
from bot.channel.rules import DOCS_TOOL, Rules
from bot.common.errors import Refused
from bot.common.threads import in_thread
from bot.messages import Exchange, Incoming, Usage
from bot.model.protocol import ModelError
from bot.reply.split import close_fence
from bot.search.asking import asks
from bot.search.citing import cited, was_said
from bot.search.documents import Collection, DocumentSearch, Excerpt, Findings, embed_texts
from bot.search.questions import is_follow_up, is_no_answer, is_task, topic, without_greeting
from bot.search.terms import language_of, terms
from bot.store import keys
from bot.store.ledger import Payer
from bot.turn.metering import metered_embed
from bot.turn.services import Services

log = logging.getLogger(__name__)

NOT_FOUND = "I found nothing on this in the documents."
_TELL_NOT_FOUND = (
    "A search of this channel's documents found nothing for these words. "
    "If neither this conversation nor a tool has the answer, say so. Do not guess what the documents say."
)
_TOOL_CHARACTERS = 6000
_QUERY_CHARACTERS = 1000
_FEW_WORDS = 2
_EMBEDDING_SECONDS = 5


async def covering(services: Services, rules: Rules, question: str) -> Excerpt | None:
    """The passage that seems to hold the answer. It calls no model, and Redis only after a change."""
    if not (rules.looks_up_documents and topic(question)):
        return None
    found = await (await _search_for(services, rules)).find(without_greeting(question))
    return next(iter(found.excerpts), None) if found.coverage >= services.settings.docs_coverage else None


async def _search_for(services: Services, rules: Rules) -> DocumentSearch:
    where, collections = rules.where, []
    for workspace in (False, True):
        if blobs := [keys.blob(where, setting.blob) for setting in rules.documents(workspace).values()]:
            channel = "" if workspace else keys.part(where.channel)
            collections.append(Collection(f"documents:{keys.workspace(where)}{channel}", blobs))
    if rules.reaches_folders:
        collections.append(await services.folders.collection())
    model = services.settings.embedding_model or ""
    return DocumentSearch(services.store.documents, services.indexes, collections, model)


@dataclass
class TurnDocuments:
    services: Services
    incoming: Incoming
    state: TurnState
    _for_prompt: list[Excerpt] = field(default_factory=list)
    _for_tool: dict[str, list[Excerpt]] = field(default_factory=dict)  # by query

    async def add_to(self, prompt: Prompt, rules: Rules, question: str) -> None:
        """Gives the prompt the best passages, or word that there are none. Sets `state.covered`."""
        if not (rules.looks_up_documents and topic(question)):
            return
        search = await _search_for(self.services, rules)
        earlier = [each.question if isinstance(each, Exchange) else each.text for each in prompt.dialogue]
        query, excerpts = await self._look_up(search, without_greeting(question[:_QUERY_CHARACTERS]), earlier)
        if excerpts:
            if vector := await self._embedded(query, rules):
                excerpts = (await search.find(query, vector)).excerpts
            self._for_prompt = excerpts[: rules.profile.most_passages]
            prompt.passages = [excerpt.text for excerpt in self._for_prompt]
            self.state.covered = self.state.has_evidence = True
            if (role := rules.profile.reading_instructions) and _needs_only_reading(self.incoming, prompt):
                prompt.system, prompt.with_tools = system_prompt(role, rules.instructions), False
        elif asks(question) and not (is_task(question) or prompt.attachments):
            prompt.no_passages = _TELL_NOT_FOUND
            self.state.covered = False

    async def search(self, query: str, rules: Rules) -> list[Excerpt]:
        """For the tool, which gives whatever matches at all: the model can judge it."""
        search = await _search_for(self.services, rules)
        found = await search.find(query, await self._embedded(query[:_QUERY_CHARACTERS], rules))
        excerpts, room = found.excerpts[:1], _TOOL_CHARACTERS - sum(len(e.text) for e in found.excerpts[:1])
        for excerpt in found.excerpts[1:]:
            if (room := room - len(excerpt.text) - 2) >= 0:
                excerpts.append(excerpt)
        self._for_tool[query] = excerpts
        if found.coverage >= self.services.settings.docs_coverage:
            self.state.covered = True
        return excerpts

    async def cite(self, answer: str, prompt: Prompt, rules: Rules) -> str:
        """Sets `state.sources`, and returns the answer, which says so if the documents had nothing."""
        state = self.state
        searches = [step for step in state.steps.values() if step.tool == DOCS_TOOL and step.evidence]
        if not (rules.has_documents and (searches or state.covered is not None)):
            return answer
        shown = [excerpt for excerpt in self._for_prompt if as_data(excerpt.text) in prompt.text]
        for step in searches:  # a resumed turn has to search again
            query = str(step.input.get("query", ""))
            shown += self._for_tool.get(query) or await self.search(query, rules)
            step.sources = ()
        used_others = any(step.tool != DOCS_TOOL and step.status == "done" for step in state.steps.values())
        question, no_answer = self.incoming.text, is_no_answer(answer)
        # Beside passages, the bot's earlier answers may well have come from the same ones.
        messages = [rules.instructions, *_messages(prompt, with_answers=not shown)]
        if not no_answer and await in_thread(was_said, answer, question, messages, shown):
            state.covered = None
        elif no_answer and state.covered and not prompt.attachments:  # the question's words, but no answer
            state.covered = False
        sure = bool(state.covered) and not (used_others or prompt.attachments)
        excerpts = await in_thread(lambda: cited(answer, question, shown, at_least_one=sure))
        state.sources = tuple(dict.fromkeys(excerpt.source for excerpt in excerpts))
        state.covered = bool(excerpts) or state.covered
        if state.covered is False and not (used_others or NOT_FOUND in answer):
            return f"{close_fence(answer)}\n\n{NOT_FOUND}"
        return answer

    async def _look_up(
        self, search: DocumentSearch, question: str, earlier: Sequence[str]
    ) -> tuple[str, list[Excerpt]]:
        """The query that the documents cover and its passages, or no passages."""

        def covered(found: Findings) -> list[Excerpt]:
            return found.excerpts if found.coverage >= self.services.settings.docs_coverage else []

        alone, words, leans = covered(await search.find(question)), topic(question), is_follow_up(question)
        before = next((text for text in reversed(earlier) if topic(text) and not is_follow_up(text)), "")
        if before and (leans or not alone or len(words) <= _FEW_WORDS):
            query = f"{question} {without_greeting(before[:_QUERY_CHARACTERS])}"
            if both := covered(await search.find(query)):
                held = terms(both[0].text, language_of(both[0].text))
                # Else it is a new subject, and only the earlier question matched.
                if leans or 2 * sum(not word.isdisjoint(held) for word in words) >= len(words):
                    merged = chain.from_iterable(zip_longest(both, alone))
                    return query, list(dict.fromkeys(filter(None, merged)))
        return question, alone

    async def _embedded(self, query: str, rules: Rules) -> bytes:
        """Empty where there is no embedding model, or it fails."""

        def count(usage: Usage) -> None:
            self.state.usage += usage

        payer = Payer(self.incoming.conversation, self.incoming.author)
        if query.strip() and (embed := metered_embed(self.services, rules, payer, count)):
            try:
                async with asyncio.timeout(_EMBEDDING_SECONDS):
                    return await embed_texts([query], embed)
            except (ModelError, Refused, TimeoutError) as error:
                log.warning("searching by words alone: %r", error)
        return b""


def _needs_only_reading(incoming: Incoming, prompt: Prompt) -> bool:
    text = incoming.text
    return (asks(text) or is_follow_up(text)) and not (is_task(text) or prompt.attachments)


def _messages(prompt: Prompt, *, with_answers: bool) -> Iterator[str]:
    """What the thread and memory gave the model. Not answers that rested on nothing."""
    yield prompt.summary
    for each in (*prompt.dialogue, *prompt.notes, *prompt.recent, *prompt.related):
        yield f"{each.author.label}: {each.question if isinstance(each, Exchange) else each.text}"
        if with_answers and isinstance(each, Exchange) and NOT_FOUND not in each.answer:
            yield each.answer
