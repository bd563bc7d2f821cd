"""`threadhand run` as a process of its own, with its Redis and a stand-in for Slack."""

import itertools
import signal
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.cost import turn
from bot.cli.environment import settings_from
from bot.cli.wiring import open_store
from bot.messages import Conversation, Incoming, Outcome, Person
from bot.store.memory import MemoryWrite
from bot.store.store import Store
from tests.fakes.model import FakeModel, Say
from tests.fakes.platform import BotMessage, Sent
from tests.fakes.redis_servers import RedisServer
from tests.fakes.slack import FakeSlack
from tests.harness import Replica, environment

_ANSWER_SECONDS = 120
_RETENTION_SECONDS = 90 * 86_400


@dataclass
class Rig:
    slack: FakeSlack
    store: Store
    bot: Replica
    redis: RedisServer
    _serial: "itertools.count[int]" = field(default_factory=itertools.count)

    @property
    def bot_pid(self) -> int:
        return int(self.bot.process.pid)

    @property
    def redis_pid(self) -> int:
        return int(self.redis.process.pid)

    async def thread(self, channel: str = "") -> Sent:
        """A thread with the standard history, on Slack and in memory. By default, alone in its channel."""
        number, root = next(self._serial), None
        author = Person(id=self.slack.user_id("alice"), name="alice")
        for question, answer in turn.history(number):
            sent, _ = self.slack.write(question, channel=channel or f"channel-{number}", thread=root)
            root = root or sent
            self.slack.state.add_from_bot(
                self.slack.state.channels[root.channel_id], root.thread_id, {"text": answer}
            )
            incoming = Incoming(id=sent.id, conversation=conversation(root), author=author, text=question)
            write = MemoryWrite(incoming, int(float(sent.id) * 1000), _RETENTION_SECONDS)
            write.add_exchange(Outcome(status="answered", answer=answer, ref=incoming.ref))
            await self.store.memory.keep(incoming.conversation, write)
        assert root
        return root

    async def threads(self, count: int) -> list[Sent]:
        return [await self.thread() for _ in range(count)]

    async def summarise(self, thread: Sent) -> None:
        """Brings the summary of the thread's channel up to date, as the bot would have kept it."""
        where = conversation(thread)
        if work := await self.store.memory.begin_summary(where):
            await self.store.memory.end_summary(where, work, work.exchanges, "Budgets.", _RETENTION_SECONDS)

    async def ask(self, thread: Sent) -> BotMessage:
        await self.slack.say(turn.QUESTION, thread=thread)
        return await self.answer(thread)

    async def answer(self, thread: Sent, nth: int = 1) -> BotMessage:
        message: BotMessage = await self.slack.answer(thread, nth, _ANSWER_SECONDS)
        if message.text != turn.ANSWER:
            raise RuntimeError(f"the bot did not give the scripted answer: {message.text[:200]}")
        return message

    async def warm_up(self, turns: int = turn.AT_A_TIME) -> None:
        await turn.ten_at_a_time(self.ask, await self.threads(turns))


def conversation(thread: Sent) -> Conversation:
    return Conversation(
        platform="slack", workspace=thread.workspace_id, channel=thread.channel_id, thread=thread.thread_id
    )


async def milliseconds(work: Awaitable[object]) -> float:
    began = time.monotonic()
    await work
    return (time.monotonic() - began) * 1000


@asynccontextmanager
async def scripted_model(final: Callable[[], Say] = turn.answer) -> AsyncIterator[FakeModel]:
    async with FakeModel(name=turn.MODEL, api_key=None) as model:
        model.respond = turn.script(final)
        yield model


def model_variables(url: str) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": url,
        "OPENAI_API_KEY": "unused",
        "THREADHAND_MODEL": turn.MODEL,
        "THREADHAND_CONTEXT_TOKENS": "128000",
    }


@asynccontextmanager
async def running(
    model_url: str, *more_variables: Mapping[str, str], rate_limits: bool = False
) -> AsyncIterator[Rig]:
    """Without `rate_limits`, both Slack's limits and the bot's own pacing for them are lifted."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = stack.enter_context(RedisServer(folder / "redis", options=("--appendfsync", "everysec")))
        slack = await stack.enter_async_context(FakeSlack(rate_limits=rate_limits))
        slack.delivery.ack_seconds = _ANSWER_SECONDS  # a late event is timed, not sent again
        pacing: Mapping[str, int] = {} if rate_limits else {"slack_edits_per_minute": 10_000_000}
        variables = environment(
            slack.env(),
            model_variables(model_url),
            {"REDIS_URL": redis.url},
            *more_variables,
            questions_per_minute=0,
            drain_seconds=1,
            **pacing,
        )
        bot = await Replica.start(variables, folder)
        stack.push_async_callback(bot.end, signal.SIGTERM)
        store = await open_store(settings_from(variables), stack)
        try:
            await slack.connected()
            yield Rig(slack, store, bot, redis)
        except Exception as error:
            error.add_note(f"The bot's log ends:\n{bot.log[-2000:]}")
            raise
