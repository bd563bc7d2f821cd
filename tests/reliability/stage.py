"""Both platforms, the model and a Redis, around replicas that a test can kill."""

import asyncio
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp

from tests.fakes.model import Call, tool_results
from tests.fakes.model_rules import entries, text_of
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisSentinel
from tests.harness import Replica, environment, running_bot

SHORT_LEASE = 1
PATIENCE = 60

_TOOLS = Path(__file__).parent / "operator_tools"
_QUESTION = re.compile(r"(\w+) (\w+/\w+)$")
_COUNT_WAITING = """
local waiting = 0
for _, queue in ipairs(redis.call('KEYS', 'th:*:queue:*')) do
  waiting = waiting + redis.call('XLEN', queue)
end
return waiting
"""


class Stage:
    """A question is "VERB platform/name". A tool's name as the verb has the model call that tool first.

    The model's answer is "Answer to platform/name.", unless `reply` is given a function that makes another.
    """

    def __init__(self, slack, discord, model, redis, folder):
        self.slack, self.discord, self.model, self.redis = slack, discord, model, redis
        self.platforms = [slack, discord]
        self.folder = folder
        self.asked = Counter()  # model calls, by question
        self.reply = answer_to
        self.stack = AsyncExitStack()
        self._started = 0
        model.respond = self._respond
        discord.rest.nonce_seconds = 0  # as after a long wait, so that only looking can prevent a second post

    def _respond(self, request):
        last = [text_of(entry) for entry in entries(request) if entry.get("role") == "user"][-1]
        verb, subject = _QUESTION.search(last).groups()
        self.asked[subject] += 1
        return self.reply(subject) if verb == "say" or tool_results(request) else Call(verb, what=subject)

    def _variables(self, platforms):
        variables = {"REDIS_URL": self.redis.url, "THREADHAND_TOOLS_DIR": str(_TOOLS), **self.model.env()}
        for platform in platforms:
            variables |= platform.env()
        return variables | {"THREADHAND_QUESTIONS_PER_MINUTE": "0"}

    async def spawn(self, **settings):
        self._started += 1
        variables = environment(self._variables(self.platforms), **{"lease_seconds": SHORT_LEASE, **settings})
        replica = await Replica.start(variables, self.folder, f"replica-{self._started}")
        self.stack.push_async_callback(replica.end)
        return replica

    async def start(self, **settings):
        """A process of its own with a short lease, ready to work."""
        replica = await self.spawn(**settings)
        await until(lambda: '"listening"' in replica.log or replica.process.returncode is not None)
        assert replica.process.returncode is None, replica.log
        await readiness_becomes(replica, 200)
        return replica

    async def start_here(self, replicas=1, **settings):
        """The same program in the test's process, which starts much faster. Its lease is the default."""
        bot = running_bot(self.platforms[0], self._variables(self.platforms), replicas=replicas, **settings)
        core = await self.stack.enter_async_context(bot)
        await self.platforms[-1].connected(replicas)
        return core

    async def ask(self, verb="say", name="a", after=None, **how):
        """Asks on each platform, and returns the threads. `after` is such a result, to go on in."""
        threads = {}
        for platform in self.platforms:
            thread = after and after[platform]
            threads[platform] = await platform.say(f"{verb} {platform.name}/{name}", thread=thread, **how)
        return threads

    def subjects(self, name="a"):
        return sorted(f"{platform.name}/{name}" for platform in self.platforms)

    @property
    def journal(self):
        path = self.folder / "journal"
        return sorted(path.read_text().splitlines()) if path.exists() else []

    def hold_tools(self):
        (self.folder / "hold").touch()

    def release_tools(self):
        (self.folder / "hold").unlink()

    async def shows(self, threads, check):
        """Waits until the newest reply in each thread passes the check."""
        await until(lambda: all(any(map(check, p.replies(sent)[-1:])) for p, sent in threads.items()))

    async def settled(self):
        """Waits until no message is unfinished, after which no living worker has anything to send."""
        await until(lambda: not self.waiting())

    def waiting(self):
        """The number of messages in the inbox."""
        servers = getattr(self.redis, "nodes", [self.redis])
        if isinstance(self.redis, RedisSentinel):
            servers = [self.redis.master]
        return sum(server.command("EVAL", _COUNT_WAITING, 0) for server in servers)

    def leases_end(self):
        """The time at which the leases now held end, unless they are renewed."""
        latest = (
            self.redis.command("ZRANGE", due, -1, -1, "WITHSCORES")
            for due in self.redis.command("KEYS", "*:due")
        )
        return max(float(milliseconds) for _, milliseconds in latest) / 1000

    async def expect(self, threads, *names, notice=""):
        """Each thread ends up with just the answers to these questions, in this order, and no placeholder."""
        for platform, sent in threads.items():
            await platform.answer(sent, len(names), PATIENCE)
        await self.settled()
        for platform, sent in threads.items():
            seen = [(message.text, list(message.buttons)) for message in platform.replies(sent)]
            assert seen == [
                (answer_to(f"{platform.name}/{name}") + notice, ["Steps", "👍", "👎"]) for name in names
            ]
        await until(
            lambda: "processing" not in [self.slack.state.statuses.get(s.thread_id) for s in threads.values()]
        )


def answer_to(subject):
    return f"Answer to {subject}."


async def until(check):
    return await eventually(check, PATIENCE)


async def until_past(moment):
    await until(lambda: time.time() > moment)


async def get(replica, path):
    async with aiohttp.request("GET", replica.url + path) as response:
        return response.status, await response.text()


async def readiness_becomes(replica, status):
    async with asyncio.timeout(PATIENCE):
        while (reply := await get(replica, "/readyz"))[0] != status:
            await asyncio.sleep(0.05)
    return reply[1]
