"""One chaos run, from starting the servers to the tally."""

import asyncio
import contextlib
import itertools
import random
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.chaos.fleet import Fleet
from benchmarks.chaos.schedules import Request, plan_requests, with_schedules
from benchmarks.chaos.tally import Tally
from benchmarks.chaos.traffic import FlakyModel, Thread, plan_threads
from bot.store import keys
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel
from tests.fakes.redis_servers import RedisCluster, RedisServer
from tests.fakes.slack import FakeSlack
from tests.harness import environment

_TOOLS = Path(__file__).parent / "operator_tools"


@dataclass(frozen=True)
class Plan:
    """Each field is also an option of the command."""

    seed: int = 1
    cluster: bool = False
    messages: int = 2000
    threads: int = 200
    schedules: int = 150  # asked for in the first half of the run
    replicas: int = 3  # for Discord and the first Slack workspace
    other_replicas: int = 2  # for a second Slack workspace on the same Redis
    seconds: float = 150.0  # over which the messages are sent
    kill_every: float = 3.0  # on average, but no sooner than the last victim is back
    redis_restarts: int = 2
    outage_seconds: float = 3.0
    move_every: float = 3.0  # with --cluster, the pause between moves of a slot
    half_moved_seconds: float = 1.0
    failure_share: float = 0.05
    lease_seconds: float = 5.0
    patience: float = 300.0  # beyond `seconds`. What is unanswered by then counts as lost


@dataclass(frozen=True)
class Report:
    tally: Tally
    kills: int
    own_exits: int
    redis_restarts: int
    slots_moved: int
    model_calls: int
    model_failures: int
    seconds: float


async def run(plan: Plan, folder: Path) -> Report:
    """The servers' files and the replicas' logs go in `folder`."""
    async with contextlib.AsyncExitStack() as stack:
        redis = stack.enter_context((RedisCluster if plan.cluster else RedisServer)(folder / "redis"))
        slack, other_slack, discord, model = [
            await stack.enter_async_context(server)
            for server in (FakeSlack(), FakeSlack(), FakeDiscord(), FakeModel())
        ]
        other_slack.state.teams["main"] = "TSECOND"
        platforms = [slack, discord, other_slack]
        threads = plan_threads(platforms, plan.messages, plan.threads, plan.seconds, plan.seed)
        requests = plan_requests(platforms, plan.schedules, plan.seconds, plan.seed)
        flaky = FlakyModel(threads, plan.failure_share, plan.seed)
        model.respond = with_schedules(requests, flaky)
        for platform in platforms:
            platform.fail_at_random(plan.failure_share, plan.seed)
        variables = environment(
            {"REDIS_URL": redis.url, **model.env()},
            lease_seconds=plan.lease_seconds,
            questions_per_minute=0,
            tools_dir=_TOOLS,
        )
        fleets = [
            Fleet("first", plan.replicas, variables | slack.env() | discord.env(), folder),
            Fleet("second", plan.other_replicas, variables | other_slack.env(), folder),
        ]
        storm = _Storm(plan, fleets, redis)

        async with fleets[0].running(), fleets[1].running():
            await asyncio.wait_for(asyncio.gather(*(fleet.complete() for fleet in fleets)), plan.patience)
            began = asyncio.get_running_loop().time()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(plan.seconds + plan.patience):
                    await storm.blow([*threads, *requests], began)
                    while not all(request.runs for request in requests):
                        await asyncio.sleep(0.25)
                    while not _all_replied(threads) or any([await fleet.backlog() for fleet in fleets]):
                        await asyncio.sleep(0.25)
            seconds = round(asyncio.get_running_loop().time() - began, 1)

        tally, bookings = Tally(), folder / "bookings"
        for thread in threads:
            tally.add_thread(thread)
        for request in requests:
            tally.add_schedule(request)
        tally.add_side_effects(bookings.read_text().split() if bookings.exists() else ())
        return Report(
            tally,
            sum(fleet.kills for fleet in fleets),
            sum(fleet.own_exits for fleet in fleets),
            storm.restarts,
            storm.moves,
            flaky.calls.total(),
            flaky.failures,
            seconds,
        )


class _Storm:
    """Sends the messages, and breaks things until the last is sent."""

    def __init__(self, plan: Plan, fleets: list[Fleet], redis: RedisServer | RedisCluster) -> None:
        self.restarts = 0
        self.moves = 0
        self._plan = plan
        self._fleets = fleets
        self._redis = redis
        self._nodes = redis.nodes if isinstance(redis, RedisCluster) else [redis]
        self._sending = True
        self._maintenance = asyncio.Lock()  # an operator would have to resume a move that a restart cut short

    async def blow(self, traffic: list[Thread | Request], began: float) -> None:
        async with asyncio.TaskGroup() as group:
            killing = group.create_task(self._kill_replicas())
            group.create_task(self._restart_redis(began))
            if isinstance(self._redis, RedisCluster):
                group.create_task(self._reshard(self._redis))
            await asyncio.gather(*(each.send(began) for each in traffic))
            self._sending = False
            killing.cancel()

    async def _kill_replicas(self) -> None:
        dice = random.Random(f"kills {self._plan.seed}")
        for fleet in itertools.cycle(self._fleets):
            await asyncio.sleep(self._plan.kill_every * dice.uniform(0.5, 1.5))
            await fleet.kill_one(dice)

    async def _restart_redis(self, began: float) -> None:
        plan, dice = self._plan, random.Random(f"redis {self._plan.seed}")
        for number in range(1, plan.redis_restarts + 1):
            due = began + plan.seconds * number / (plan.redis_restarts + 1)
            await asyncio.sleep(due - asyncio.get_running_loop().time())
            node = dice.choice(self._nodes)
            async with self._maintenance:
                node.stop()
                await asyncio.sleep(plan.outage_seconds)
                await asyncio.to_thread(self._redis.start)
            self.restarts += 1

    async def _reshard(self, cluster: RedisCluster) -> None:
        dice = random.Random(f"slots {self._plan.seed}")
        while self._sending:
            await asyncio.sleep(self._plan.move_every)
            async with self._maintenance:
                await asyncio.to_thread(self._move_slot, cluster, dice)
            self.moves += 1

    def _move_slot(self, cluster: RedisCluster, dice: random.Random) -> None:
        """Picks the slot of an inbox with waiting messages, or of a workspace's ledger."""
        patterns = ("th:*:due", "th:*:rooms")
        busy = [
            key for node in cluster.nodes for pattern in patterns for key in node.command("KEYS", pattern)
        ]
        slot = cluster.slot(dice.choice(sorted(busy)).decode() if busy else keys.FORMAT)
        source = cluster.owner(slot)
        with cluster.moving(slot, dice.choice([node for node in cluster.nodes if node is not source])):
            time.sleep(self._plan.half_moved_seconds)


def _all_replied(threads: list[Thread]) -> bool:
    return all(
        sum("Steps" in message.buttons for message in thread.platform.replies(first)) >= len(thread.questions)
        for thread in threads
        if (first := thread.questions[0].sent)
    )
