"""Several replicas on one Redis behave as one bot."""

import asyncio

import pytest

from tests.fakes.model import Say, Stall
from tests.fakes.redis_servers import RedisCluster, RedisSentinel, RedisServer, TlsUnsupported
from tests.reliability.stage import SHORT_LEASE, answer_to, readiness_becomes, until, until_past

KINDS = {
    "standalone": RedisServer,
    "tls": lambda folder: RedisServer(folder, tls=True),
    "sentinel": RedisSentinel,
    "cluster": RedisCluster,
}


async def use(stage, kind):
    stage.redis = await asyncio.to_thread(KINDS[kind], stage.folder / "redis")
    stage.stack.callback(stage.redis.stop)
    try:
        await asyncio.to_thread(stage.redis.start)
    except TlsUnsupported as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("kind", KINDS)
async def test_replicas_share_the_work_and_survive_a_death(stage, kind):
    await use(stage, kind)
    victim = await stage.start()
    stage.reply = lambda _: Stall("Half an ans")
    channels = [await stage.ask("book", f"first{n}", channel=f"c{n}", deliveries=2) for n in range(4)]
    for threads in channels:
        await stage.shows(threads, lambda message: message.text)
    stage.reply = answer_to
    await stage.start_here(replicas=2)
    await stage.start_here(replicas=3)
    for threads in channels:
        await stage.ask(name="second", after=threads, deliveries=2)

    await victim.end()

    for n, threads in enumerate(channels):
        await stage.expect(threads, f"first{n}", "second")
    assert stage.journal == sorted(subject for n in range(4) for subject in stage.subjects(f"first{n}"))


async def test_turns_go_on_through_a_sentinel_failover(stage):
    await use(stage, "sentinel")
    replica, gate = await stage.start(), asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    threads = await stage.ask("book")
    await stage.shows(threads, lambda message: message.text)

    await asyncio.to_thread(stage.redis.failover)
    gate.set()
    await readiness_becomes(replica, 200)
    await stage.ask(name="b", after=threads, deliveries=2)

    await stage.expect(threads, "a", "b")
    assert stage.journal == stage.subjects()


async def test_every_replica_hears_discord_and_one_answers(stage):
    discord = stage.discord
    stage.platforms = [discord]
    await asyncio.gather(stage.start(lease_seconds=30), stage.start(lease_seconds=30))
    await stage.start_here(replicas=3)

    threads = await stage.ask("order")
    await stage.shows(threads, lambda message: "Approve" in message.buttons)
    assert (await discord.press(discord.replies(threads[discord])[0], "Approve")).text == "Approved."
    await stage.expect(threads, "a")
    await discord.command("run", tool="look_up", input="once")

    assert stage.journal == ["discord/a", "once"]
    assert stage.asked == {"discord/a": 2}
    assert len(discord.told("alice")) == len(discord.told("ada")) == 1


async def test_a_turn_that_outlives_its_lease_is_neither_overtaken_nor_repeated(stage):
    # Long enough that a loaded machine still renews in time.
    lease, gate, began = 3 * SHORT_LEASE, asyncio.Event(), []
    await stage.start(lease_seconds=lease)
    await stage.start_here(replicas=2, lease_seconds=lease)

    def reply(subject):
        platform = getattr(stage, subject.partition("/")[0])
        began.append((subject, [m.text for m in platform.replies(threads[platform]) if "Steps" in m.buttons]))
        return answer_to(subject)

    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    threads = await stage.ask()
    await stage.shows(threads, lambda message: message.text)
    stage.reply = reply
    await stage.ask(name="b", after=threads)
    await until_past(stage.leases_end())
    stage.reply = answer_to
    # Begun turns are claimed first, so whoever takes this one has passed over the one that is running.
    for platform, sent in (await stage.ask(name="later")).items():
        await platform.answer(sent)
    stage.reply = reply
    gate.set()
    await stage.ask(name="c", after=threads)

    await stage.expect(threads, "a", "b", "c")
    for name in ("slack", "discord"):
        a, b = answer_to(f"{name}/a"), answer_to(f"{name}/b")
        assert dict(began)[f"{name}/b"] == [a]
        assert dict(began)[f"{name}/c"] == [a, b]
    assert set(stage.asked.values()) == {1}


async def test_a_stop_reaches_the_replica_that_runs_the_tool(stage):
    worker = await stage.start(lease_seconds=30, drain_seconds=100)
    stage.hold_tools()
    threads = await stage.ask("look_up")
    await until(lambda: stage.journal == stage.subjects())
    await stage.shows(threads, lambda message: "Stop" in message.buttons)
    # The platforms stop sending to the worker, so only the other replica can hear the stop.
    await stage.start_here(replicas=2)
    stage.slack.delivery.connections.pop(0)
    stage.discord.gateway.listening[0].connection = None

    await stage.slack.press_native_stop(threads[stage.slack])
    await stage.discord.press(stage.discord.replies(threads[stage.discord])[0], "Stop")

    await stage.shows(threads, lambda message: message.text == "Stopped.")
    await stage.settled()
    assert stage.journal == [f"cancelled {subject}" for subject in stage.subjects()] + stage.subjects()
    await until(lambda: worker.log.count("turn stopped") == 2)
    assert stage.slack.state.statuses[threads[stage.slack].thread_id] == "active"
    await stage.ask(name="b", after=threads)
    for platform, sent in threads.items():
        assert (await platform.answer(sent, 2)).text == answer_to(f"{platform.name}/b")


async def test_a_busy_channel_leaves_room_for_a_quiet_one(stage, platform):
    await stage.start_here(concurrency=4)
    gate = asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=None if "quiet" in subject else gate)
    busy = [await stage.ask(name=f"busy{n}", channel="busy") for n in range(8)]
    await until(lambda: stage.waiting() == 8)

    [quiet] = (await stage.ask(name="quiet", channel="quiet")).values()

    assert (await platform.answer(quiet)).text == answer_to(f"{platform.name}/quiet")
    gate.set()
    for n, threads in enumerate(busy):
        await stage.expect(threads, f"busy{n}")


@pytest.mark.parametrize(
    ("channels", "busy_turns_first"),
    [(["busy"] * 3, 1), (["quiet"], 2)],
    ids=["in its channel", "in another channel"],
)
async def test_a_busy_thread_does_not_keep_the_only_slot(stage, platform, channels, busy_turns_first):
    await stage.start_here(concurrency=1)
    gate, unfinished = asyncio.Event(), []

    def reply(subject):
        unfinished.append(stage.waiting())
        return Say(answer_to(subject), gate=gate)

    stage.reply = reply
    busy = await stage.ask(name="busy0", channel="busy")
    await stage.shows(busy, lambda message: message.text)
    for n in range(1, 6):
        await stage.ask(name=f"busy{n}", after=busy)
    quiet = [await stage.ask(name=f"quiet{n}", channel=channel) for n, channel in enumerate(channels)]
    await until(lambda: stage.waiting() == 6 + len(quiet))

    gate.set()

    await stage.expect(busy, *(f"busy{n}" for n in range(6)))
    for n, threads in enumerate(quiet):
        await stage.expect(threads, f"quiet{n}")
    order = [subject.partition("/")[2] for subject in stage.asked]
    assert max(order.index(f"quiet{n}") for n in range(len(quiet))) < order.index(
        f"busy{busy_turns_first}"
    ), order
    assert unfinished[1:] == list(range(5 + len(quiet), 0, -1)), "two turns ran at once"


async def test_a_full_inbox_refuses_once_and_takes_messages_again_later(stage):
    await stage.start_here(inbox_limit=1)
    await stage.start_here(replicas=2, inbox_limit=1)
    gate = asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), gate=gate)
    taken = await stage.ask()
    await stage.shows(taken, lambda message: message.text)

    refused = await stage.ask(name="refused", deliveries=2)
    await stage.shows(refused, lambda message: "too many messages waiting" in message.text)
    gate.set()
    await stage.expect(taken, "a")
    await stage.expect(await stage.ask(name="later"), "later")

    assert [len(platform.replies(sent)) for platform, sent in refused.items()] == [1, 1]
    assert sorted(stage.asked) == sorted(stage.subjects() + stage.subjects("later"))


def delay_intake(core, gate):
    """Makes a replica a slow one: what it hears reaches Redis only once the gate opens."""
    receive, handed_in = core.receive, []

    async def slowly(incoming, **how):
        await gate.wait()
        await receive(incoming, **how)
        handed_in.append(incoming)

    core.receive = slowly
    return handed_in


async def test_a_replica_that_has_just_connected_does_not_jump_the_queue(stage):
    stage.platforms, gate = [stage.discord], asyncio.Event()
    delay_intake(await stage.start_here(), gate)
    threads = await stage.ask()
    await stage.start_here(replicas=2)
    await stage.ask(name="b", after=threads)

    # A new thread has no queue to jump, so its answer shows that the newcomer has heard what came before.
    await stage.discord.answer(await stage.discord.say("say discord/later"))
    gate.set()

    await stage.expect(threads, "a", "b")


async def test_a_slow_replica_does_not_answer_what_was_said_before_the_bot_was_called_in(stage):
    stage.platforms, gate = [stage.discord], asyncio.Event()
    await stage.start_here()
    handed_in = delay_intake(await stage.start_here(replicas=2), gate)
    threads = await stage.ask(name="root", mention=False)
    await stage.ask(name="remark", after=threads, mention=False)
    await stage.ask(after=threads)
    await stage.expect(threads, "a")

    gate.set()
    await until(lambda: len(handed_in) == 2)
    await stage.ask(name="b", after=threads, mention=False)

    await stage.expect(threads, "a", "b")
