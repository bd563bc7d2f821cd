"""The real core, with Redis and the example tools. Every web service is a stand-in on loopback."""

import os
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from adapters.terminal.screen import SilentScreen
from adapters.terminal.surface import TerminalSurface
from benchmarks.answers.case import MODEL_CALLS, OUTPUT_TOKENS, WAIT_SECONDS, Attempt, Case, Contender, Server
from benchmarks.answers.schedules import ZONE
from benchmarks.search.session import add_documents
from bot.agent.context import Approval, Decision
from bot.commands.table import CommandCall
from bot.core import Core
from bot.messages import Conversation, Incoming, Message, Person
from bot.model.protocol import Model, ModelReply, ModelRequest, TextSink
from tests.fakes.redis_servers import RedisServer
from tests.fakes.web import FakeWeb
from tests.harness import ROOT, running_core

DEFAULT_TOOLS = ("calculator", "date", "python", "wikipedia", "podcasts", "remember", "attachment")
_ASKER = Person(id="sam", name="Sam")


class _ChatSurface(TerminalSurface):
    """For tools that the terminal does not offer."""

    platform = "chat"


@asynccontextmanager
async def contender(server: Server) -> AsyncIterator[Contender]:
    model = {"OPENAI_BASE_URL": server.base_url, "OPENAI_API_KEY": server.api_key}

    async def attempt(case: Case) -> Attempt:
        """A core of its own, so that no fault, cached lookup or pause reaches another case."""
        async with FakeWeb() as web:
            for service, fault in case.faults.items():
                {"fail": web.fail, "empty": web.empty}[fault](service)
            async with running_core(
                model,
                web.env(search="searxng"),
                {"REDIS_URL": redis_url},
                model=server.model,
                config=ROOT / "examples/threadhand.toml",
                tools_dir=ROOT / "examples/tools",
                word_problem_programs=os.environ.get("THREADHAND_WORD_PROBLEM_PROGRAMS", ""),
                max_output_tokens=OUTPUT_TOKENS,
                model_stall_seconds=WAIT_SECONDS,
                turn_seconds=WAIT_SECONDS,
            ) as core:
                return await _converse(core, case)

    with (
        TemporaryDirectory() as folder,
        RedisServer(Path(folder)) as redis,
        patch.dict(os.environ, CLINIC_BOOKINGS_FILE=f"{folder}/bookings.jsonl"),
    ):
        redis_url = redis.url
        yield attempt


async def _converse(core: Core, case: Case) -> Attempt:
    schedules = "schedule" in case.extra_tools
    surface = (_ChatSurface if schedules else TerminalSurface)(SilentScreen())
    core.surfaces[surface.platform] = surface  # not attached, so that no worker claims a question
    where = Conversation(
        platform=surface.platform, workspace=secrets.token_hex(8), channel=secrets.token_hex(8)
    )
    offered = (*DEFAULT_TOOLS, *case.extra_tools)
    rules = await core.services.rules(where)
    on = rules.policy().grants
    commands = [f"tools enable {name}" for name in case.extra_tools if name not in on]
    commands += [f"tools disable {name}" for name in on if name not in offered]
    commands += [f"config set timezone {ZONE}"] if schedules else []
    steps = MODEL_CALLS - 2  # the answer takes a call, and so may a reminder
    for command in (*commands, f"config set steps {steps}"):
        reply = await core.command(CommandCall(secrets.token_hex(8), where, _ASKER, command))
        if not reply.ok:
            raise RuntimeError(f"{command}: {reply.text}")
    if case.documents:
        await add_documents(core, where, case.documents)
    earlier = [await _ask(core, where, question) for question in case.earlier]
    return (await _ask(core, where, case.question)).model_copy(update={"earlier": earlier})


async def _ask(core: Core, where: Conversation, question: str) -> Attempt:
    approvals = []

    async def approve(approval: Approval) -> Decision:
        approvals.append(approval)
        return "approved"

    incoming = Incoming(id=secrets.token_hex(8), conversation=where, author=_ASKER, text=question)
    asked_at = time.time()
    with _recording(await core.services.models.get(core.settings.model_name)) as calls:
        outcome = await core.attend(incoming, approve)
    if not (calls and calls[-1]):  # the server failed, which says nothing of the model
        raise RuntimeError(outcome.answer)
    return Attempt(
        answer=outcome.answer,
        error="" if outcome.status == "answered" else f"the turn {outcome.status}",
        steps=outcome.steps,
        sources=[source.url or source.title for source in outcome.sources],
        schedules=[
            stored.schedule.timing for stored in await core.services.store.schedules.in_channel(where)
        ],
        asked_at=asked_at,
        approvals=len(approvals),
        model_calls=sum(map(bool, calls)),
        input_tokens=outcome.usage.input_tokens,
        output_tokens=outcome.usage.output_tokens,
        transcript=[
            message.model_dump(mode="json", exclude_defaults=True) for call in calls for message in call
        ],
    )


@contextmanager
def _recording(model: Model) -> Iterator[list[list[Message]]]:
    """For each call of the model, what it had not been shown before, and its reply. Nothing if it failed."""
    calls: list[list[Message]] = []
    complete = model.complete

    async def record(request: ModelRequest, sink: TextSink) -> ModelReply:
        seen = [message for earlier in calls for message in earlier]
        call: list[Message] = []
        calls.append(call)
        reply = await complete(request, sink)
        call += [*(message for message in request.messages if message not in seen), reply.message]
        return reply

    with patch.object(model, "complete", record):
        yield calls
