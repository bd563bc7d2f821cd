"""One turn: admit, gather context, run the loop or one tool, conclude, write memory, count."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from bot.agent.context import Approval, ApprovalNeeded, Decision, LoopContext, Policy
from bot.agent.loop import converse, direct_answer
from bot.agent.prompt import Prompt, said
from bot.agent.scope import Scope
from bot.agent.state import Answer, TurnState
from bot.channel.rules import Rules
from bot.common.fair_queue import work_for
from bot.common.tasks import being_cancelled, first_of
from bot.messages import Incoming, Outcome, Status, Usage
from bot.platform import DELIVERY, Surface, is_passing
from bot.reply.markdown import code_block
from bot.reply.render import Draft
from bot.reply.silence import MUST_ANSWER, spoken
from bot.schedules.asking import asks_for_reminder
from bot.store.ledger import Payer
from bot.store.memory import MemoryWrite, Recollection
from bot.telemetry.timeline import timed
from bot.tool import ToolError
from bot.turn.admission import Admission, refuse_if_paused
from bot.turn.conclusion import build_outcome, storable, without_invented_links
from bot.turn.context import PromptBuilder, asker_zone, complete
from bot.turn.documents import TurnDocuments
from bot.turn.evidence import checked
from bot.turn.failures import Ending, attempt
from bot.turn.gaps import leaves_gap, look_up
from bot.turn.gate import admits
from bot.turn.history import read_history
from bot.turn.metering import metered_model
from bot.turn.scheduling import Scheduling
from bot.turn.services import Services
from bot.turn.summary import SUMMARISE_AT, summarise
from bot.turn.thread_files import ThreadFiles

Decide = Callable[[Approval], Awaitable[Decision]]

_ERASED = "I stopped, because memory here was erased meanwhile. Please ask again."
_NOTHING_TO_SAY = "I have nothing to add to that."


@dataclass
class Turn:
    """A caller hands `answer(...)` or `call_tool(...)` to `run`. Given an earlier `state`, it resumes."""

    services: Services
    surface: Surface
    incoming: Incoming
    rules: Rules
    state: TurnState
    began_ms: int  # by Redis's clock; an erase after this moment covers the turn
    decisions: dict[str, Decision]  # by approval id
    commit: Callable[[Outcome, MemoryWrite], Awaitable[None]]  # stores the turn's result
    checkpoint: Callable[[str], Awaitable[None]] | None = None  # stores its state, for resuming
    show_progress: Callable[[], None] = lambda: None
    is_question: bool = True  # False for `/run`, whose steps are kept for `steps` but enter no prompt
    hidden: bool = False  # nothing of it shows until the model writes words, since it may be mere chatter
    _thread_files: ThreadFiles | None = field(default=None, init=False)
    _summary_due: bool = field(default=False, init=False)
    _zone: str = field(default="UTC", init=False)
    _is_gap: bool = field(default=False, init=False)

    @cached_property
    def draft(self) -> Draft:
        # An overheard question's answer comes whole or not at all, since a person may get there first.
        show = (lambda: None) if self.incoming.overheard else self.show_progress
        return Draft(self.incoming.ref, self.state, show, self.hidden)

    async def run(self, work: Awaitable[Ending], stop: Awaitable[object]) -> Outcome:
        """Cancels `work` if `stop` ends first. Raises ApprovalNeeded where a person must decide."""
        where = self.incoming.conversation
        work_for(where.platform, where.channel, self.incoming.author.id)
        try:
            ending = await first_of(work, stop)
        except asyncio.CancelledError:
            if being_cancelled():
                raise
            ending = None  # a tool let a cancellation of its own escape
        return await self.conclude(*(ending if isinstance(ending, tuple) else self.stopped()))

    async def answer(self, decide: Decide | None = None) -> Ending:
        """Has the model answer. With `decide`, approvals are asked for on the spot."""
        while True:
            try:
                return await self._attempt(self._converse())
            except ApprovalNeeded as needed:
                memory = self.services.store.memory
                if await memory.erased_since(self.incoming, self.began_ms, self.state.recalled_ms):
                    return "stopped", Answer(text=_ERASED)  # a waiting turn would keep the erased text stored
                if decide is None:
                    raise
                with timed("stage", "approval"):
                    self.decisions[needed.approval.id] = await decide(needed.approval)

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> Ending:
        """Calls one tool with no model in front of it."""
        return await self._attempt(self._call(name, arguments))

    async def _admit(self) -> None:
        refuse_if_paused(self.rules)
        if self.state.transcripts or self.state.steps:  # being resumed, so admitted before
            return
        await self._admission.count_against_rate(is_question=self.is_question)
        if self.is_question:
            await self._admission.refuse_if_spent()

    async def _converse(self) -> Ending:
        surface = self.surface
        # The rules may have changed while the question waited.
        if not await DELIVERY.call(
            lambda: admits(self.services, surface, self.incoming, self.rules), is_passing
        ):
            return "refused", Answer(text="")
        if self.hidden and not self.state.steps and await self._admission.is_muted():  # since it was accepted
            return "declined", Answer(text="")
        await self._admit()
        self.draft.show()  # not before admission, so that a refusal is a single post
        with timed("stage", "context"):
            self.incoming = await surface.resolve_names(await complete(self.services, surface, self.incoming))
            self.draft.speaker = said(self.incoming.author.label, "")
            self._zone = await asker_zone(self.surface, self.incoming, self.rules)
            builder = PromptBuilder(self.services, surface, self.incoming, self.rules, self.state, self._zone)
            prompt, memory, self._thread_files = await builder.build(self.began_ms)
            if self.incoming.overheard or not asks_for_reminder(self.incoming.text):
                await self._documents.add_to(prompt, self.rules, await self._query())
        self._summary_due = memory.unsummarised >= SUMMARISE_AT
        answer = await self._ask(memory, prompt)
        if answer is None and self._may_decline:
            return self._decline()
        if answer is None:
            answer = await self._ask_again(memory, prompt) or Answer(text=_NOTHING_TO_SAY)
        answer.text = without_invented_links(answer.text, self.state, prompt.text)
        answer.text = await self._documents.cite(answer.text, prompt, self.rules)
        if self.incoming.overheard and self.state.covered is False:  # it said in words that it does not know
            return self._decline()
        answer = await checked(answer, self.state, prompt, self.incoming.id, self.rules.timezone)
        if self.rules.listen == "questions" and self._may_decline and await self._admission.is_muted():
            return "declined", Answer(text="")  # a person has answered meanwhile
        self._is_gap = leaves_gap(self.incoming, self.state, declined=False)
        return "answered", answer

    def _decline(self) -> Ending:
        self._is_gap = leaves_gap(self.incoming, self.state, declined=True)
        return "declined", Answer(text="")

    async def _query(self) -> str:
        """What the documents are searched for. In a help channel, the words that passed the gate."""
        text = self.incoming.text
        return (self.incoming.overheard and (await look_up(self.services, self.rules, text)).wording) or text

    async def _ask(self, memory: Recollection, prompt: Prompt) -> Answer | None:
        """None if the model declines."""
        answer = await converse(self._scope(memory), prompt, self.draft)
        text = spoken(answer.text, self.draft.speaker)
        return None if answer.text and not text else answer.model_copy(update={"text": text})

    async def _ask_again(self, memory: Recollection, prompt: Prompt) -> Answer | None:
        self.state.transcripts[self._scope(memory).path].answer = None
        self.draft.reset()
        return await self._ask(memory, prompt.adding(MUST_ANSWER))

    @property
    def _may_decline(self) -> bool:
        """Not once it has done something, or had somebody decide: they must learn what came of it."""
        acted = (
            self.state.notes
            or self.state.schedules
            or any(step.began_side_effect or step.files for step in self.state.steps.values())
        )
        return not (self.incoming.addressed or acted or self.decisions)

    async def _call(self, name: str, arguments: Mapping[str, Any]) -> Ending:
        await self._admit()
        self._zone = await asker_zone(self.surface, self.incoming, self.rules)
        memory = await self.services.store.memory.recall(self.incoming.conversation, self.rules.retention)
        self.state.recalled_ms = memory.at_ms
        step = await self._scope(memory).call(name, arguments, key="run")
        if step.status == "denied":
            return "refused", Answer(text=f"Denied. `{step.tool}` did not run.")
        if not step.ok:
            return "failed", Answer(text=f"`{step.tool}` failed:\n{code_block(step.output)}")
        return "answered", direct_answer([step])

    async def _attempt(self, work: Awaitable[Ending]) -> Ending:
        return await attempt(work, self.services.turn_seconds(self.rules), self.incoming.ref)

    def stopped(self) -> Ending:
        if text := self.draft.text.strip():
            self.state.notices.append("Stopped before the answer was complete.")
        return "stopped", Answer(text=text or "Stopped.")

    async def conclude(self, status: Status, answer: Answer) -> Outcome:
        """Memory is written before the answer is shown, so whoever has read it can rely on it."""
        services, state = self.services, self.state
        outcome = build_outcome(state, self.incoming.ref, status, answer)
        # A message that the model never set to work on may be mere chatter, which gets no notice.
        unseen = self.incoming.overheard or (self.draft.hidden and not state.steps)
        if status == "declined" or (outcome.status != "answered" and unseen):
            outcome = outcome.model_copy(update={"answer": "", "files": ()})
            await self._admission.refund()

        outcome = await self._scheduling.confirm(outcome, self.began_ms)
        await self._reload_rules()  # the retention may have changed meanwhile
        asked = self.incoming
        if (later := services.later_copies.get(asked.ref)) and later.edited:
            asked = asked.model_copy(update={"text": later.text, "edited": True})
        kept = storable(outcome, state)
        write = MemoryWrite(asked, self.began_ms, self.rules.retention, state.recalled_ms)
        write.add_notes(state.notes, state.replaced_notes)
        if not outcome.silent and (outcome.steps or (self.is_question and outcome.status != "refused")):
            (write.add_exchange if self.is_question else write.add_trace)(kept)
        if self._is_gap:
            write.add_gap((await look_up(services, self.rules, asked.text)).passage)
        await self.commit(outcome.model_copy(update={"steps": kept.steps}), write)

        services.metrics.count_steps(outcome, self.rules.tools)
        if outcome.usage.tokens or not (outcome.silent or outcome.status == "refused" or asked.scheduled):
            if result := self._result(outcome):
                services.metrics.questions.labels(asked.conversation.platform, result).inc()
            await services.store.ledger.count(self._payer, outcome, self.rules.tools, result)
        if self._summary_due and outcome.status == "answered":
            services.background.start(summarise(services, self._payer))
        return outcome

    def _result(self, outcome: Outcome) -> str:
        """For the share answered. Empty for what is neither, such as a question that was stopped."""
        if self._is_gap or (self.is_question and outcome.status == "failed"):
            return "unanswered"
        return "answered" if self.is_question and outcome.status == "answered" else ""

    async def save(self) -> None:
        if self.checkpoint and self.state.may_be_saved:
            await self.checkpoint(self.state.model_dump_json(exclude_defaults=True))

    # What the agent loop is given.

    def _scope(self, memory: Recollection) -> Scope:
        context = LoopContext(
            incoming=self.incoming,
            asked_at=self.began_ms / 1000,
            asker_zone=self._zone,
            state=self.state,
            policy=self._policy,
            model=lambda: metered_model(self.services, self.rules, self._payer, self._add_usage),
            max_output_tokens=self.services.settings.max_output_tokens,
            save=self.save,
            show_progress=self.draft.show,
            load_attachment=self._load_attachment,
            read_history=partial(read_history, self.services, self.surface, self.incoming),
            plan_schedule=self._scheduling.plan,
            attachments=self._thread_files.prompt.attachments if self._thread_files else memory.attachments,
            decisions=self.decisions,
            search_documents=lambda query: self._documents.search(query, self.rules),
            memory=self.services.memory_search(self.incoming.conversation, self.rules),
            in_prompt=lambda: self._thread_files.prompt.recalled_ids if self._thread_files else (),
        )
        return Scope(context)

    @cached_property
    def _documents(self) -> TurnDocuments:
        return TurnDocuments(self.services, self.incoming, self.state)

    @property
    def _scheduling(self) -> Scheduling:
        return Scheduling(self.services.store, self.surface, self.incoming, self.state)

    @property
    def _admission(self) -> Admission:
        return Admission(self.services.store, self.incoming, self.rules)

    @property
    def _payer(self) -> Payer:
        return Payer(self.incoming.conversation, self.incoming.author)

    async def _load_attachment(self, name: str) -> bytes:
        if self._thread_files and name in self._thread_files.listed:
            return await self._thread_files.load(name)
        memory = self.services.store.memory
        content = await memory.attachment_content(self.incoming.conversation, name, self.rules.retention)
        if content is None:
            raise ToolError(f"{name} is no longer stored. It can be attached again.")
        return content

    async def _reload_rules(self) -> None:
        self.rules = await self.services.rules(self.incoming.conversation, self.rules)

    async def _policy(self) -> Policy:
        await self._reload_rules()
        policy = self.rules.policy()
        if not self.incoming.overheard:
            return policy
        # Nobody asked the bot to act, or to put buttons in their thread.
        quiet = {
            name: each for name, each in policy.grants.items() if not (each.ask or each.tool.side_effects)
        }
        return replace(policy, grants=quiet)

    def _add_usage(self, usage: Usage) -> None:
        self.state.usage += usage
