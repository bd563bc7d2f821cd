"""Uses a release as a team would, stops it with work unfinished, and prints what Redis and Slack then hold.

    git archive 4f28b1a | tar -x -C RELEASE
    RELEASE/scripts/test --version    # sets up its environment
    PYTHONPATH=RELEASE RELEASE/.venv/bin/python tests/store/save_store.py > tests/store/format_1.json

The bot and the stand-ins both come from RELEASE. saved_store.py loads the result.
"""

import asyncio
import base64
import itertools
import json
import signal
import tempfile
import time
from pathlib import Path

from tests.contract.support import WITH_EXAMPLES, reply_with
from tests.fakes.model import Call, FakeModel, prompt_text
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisServer
from tests.fakes.slack import FakeSlack
from tests.harness import Replica, environment, threadhand

SETTINGS = """\
/config set retention 60 days
/vars set team Platform
/config set instructions Answer as {team}.
/tools set wikipedia language de
/tools disable podcasts --workspace
/budget set 900000 tokens month
/attach stock.csv
/data add stock
/agents add clerk description="Counts" instructions="Count." tools=["stock"]
/chains add shout description="Loud" steps=[{transform="upper"}]
"""
EXCHANGES_FOR_A_SUMMARY = 31


async def use_the_terminal(variables, folder, model):
    async def chat(typed):
        finished = await threadhand("chat", variables=variables, folder=folder, typed=typed)
        assert finished.status == 0, finished

    (folder / "stock.csv").write_text("item,count\nbolt,3\n")
    (folder / "todo.txt").write_text("Order more hinges")
    model.respond = lambda request: (
        "They talked about stock." if "Summary so far" in prompt_text(request) else "OK."
    )
    await chat(SETTINGS + "The spare key is under the geranium\n" + "Hi\n" * EXCHANGES_FOR_A_SUMMARY)
    model.script(
        Call("remember", fact="Deploys are on Thursdays"), Call("calculator", expression="6 * 7"), "It is 42."
    )
    await chat("/attach todo.txt\nSix sevens?\n")


async def leave_work_unfinished(variables, folder, model, slack, redis):
    def turns_with(field):
        return [key for key in redis.command("KEYS", "*:turn:*") if redis.command("HEXISTS", key, field)]

    variables = environment(variables, slack.env(), concurrency=1, drain_seconds=0.1, **WITH_EXAMPLES)
    replica = await Replica.start(variables, folder)
    try:
        await eventually(lambda: slack.delivery.connections or replica.process.returncode is not None, 60)
        assert replica.process.returncode is None, replica.log
        parts = "part,count\n" + "".join(f"part {number},{number}\n" for number in range(200))
        await slack.command("data add", name="parts", direct=True, files={"parts.csv": parts.encode()})
        await slack.command("run", user="bob", tool="book_appointment", input='{"day":"Monday","time":"9"}')

        model.script(Call("book_appointment", day="Tuesday", time="10"), Call("parts"))
        parked = await slack.say("Book me in")
        await reply_with(slack, parked, button="Approve")
        await slack.say("Thanks", thread=parked)
        await eventually(lambda: not turns_with("token"))

        slack.fail("post", "server_error", times=1000)
        await slack.say("List the parts")
        await eventually(lambda: turns_with("outcome"))
        await slack.say("Anyone there?")  # waits, since the undelivered answer has the only slot
    finally:
        await replica.end(signal.SIGTERM)


def commands_that_rebuild(redis):
    for key in sorted(redis.command("KEYS", "*")):
        match redis.command("TYPE", key):
            case b"string":
                yield ["SET", key, redis.command("GET", key)]
            case b"hash":
                yield ["HSET", key, *redis.command("HGETALL", key)]
            case b"list":
                yield ["RPUSH", key, *redis.command("LRANGE", key, 0, -1)]
            case b"set":
                yield ["SADD", key, *redis.command("SMEMBERS", key)]
            case b"zset":
                yield ["ZADD", key, *reversed(redis.command("ZRANGE", key, 0, -1, "WITHSCORES"))]
            case b"stream":
                for entry, fields in redis.command("XRANGE", key, "-", "+"):
                    yield ["XADD", key, entry, *fields]
            case kind:
                raise NotImplementedError(kind)
        if (milliseconds := redis.command("PTTL", key)) > 0:
            yield ["PEXPIRE", key, milliseconds]


def readable(data):
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def one_a_line(rows):
    return "[\n" + ",\n".join(json.dumps(row, default=readable) for row in rows) + "\n]"


async def main(folder):
    with RedisServer(folder / "redis") as redis:
        async with FakeModel() as model, FakeSlack() as slack:
            # Slack's ids look like times. These lie far from today, so that loading leaves them alone.
            ids = itertools.count(1)
            slack.state.new_ts = lambda: f"1700000000.{next(ids):06d}"
            variables = environment({"REDIS_URL": redis.url, "LOGNAME": "operator"}, model.env())
            await use_the_terminal(variables, folder, model)
            await leave_work_unfinished(variables, folder, model, slack, redis)
        messages = [
            {
                "thread": posted.thread,
                "private": bool(posted.seen and posted.seen.private),
                "data": posted.data,
            }
            for posted in slack.state.messages.values()
            if "files" not in posted.data  # whose links die with the stand-in
        ]
        print(f'{{"saved_at": {int(time.time())},')
        print(f'"slack": {one_a_line(messages)},')
        print(f'"redis": {one_a_line(commands_that_rebuild(redis))}}}')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
