"""A worker dies, freezes or is told to stop at each point of a turn, on both platforms at once."""

import asyncio
import signal

from tests.fakes.model import Say, Stall
from tests.reliability.stage import answer_to, get, readiness_becomes, until

UNKNOWN = "\n\n⚠️ It is unknown whether `book` took effect. Check before you ask again."


async def replace(stage, victim):
    """Kills the replica, and lets the model and the tools work freely for its successor."""
    await victim.end()
    stage.reply = answer_to
    (stage.folder / "hold").unlink(missing_ok=True)
    await stage.start_here()


async def test_killed_after_accepting(stage):
    victim = await stage.start(concurrency=1)
    stage.reply = lambda _: Stall()
    await stage.slack.say("say slack/blocker")
    await until(lambda: stage.asked)
    threads = await stage.ask()
    await until(lambda: stage.waiting() == 3)
    assert not any(platform.replies(sent) for platform, sent in threads.items())

    await replace(stage, victim)

    await stage.expect(threads, "a")


async def test_killed_after_a_post_whose_id_it_never_learnt(stage):
    victim = await stage.start()
    for platform in stage.platforms:
        platform.fail("post", "hang_after")
    stage.reply = lambda _: Stall()
    threads = await stage.ask()
    await stage.shows(threads, lambda message: "Stop" in message.buttons)

    await replace(stage, victim)

    await stage.expect(threads, "a")


async def test_killed_while_a_long_answer_streams_with_a_question_behind_it(stage):
    victim = await stage.start()
    stage.reply = lambda _: Stall("A draft that never ends. " * 600)
    threads = await stage.ask()
    await until(lambda: all(len(platform.replies(sent)) > 1 for platform, sent in threads.items()))
    await stage.ask(name="b", after=threads)
    await until(lambda: stage.waiting() == 4)

    await replace(stage, victim)

    await stage.expect(threads, "a", "b")


async def test_killed_after_the_models_reply_repeats_only_the_read(stage):
    victim = await stage.start()
    stage.hold_tools()
    threads = await stage.ask("look_up")
    await until(lambda: stage.journal == stage.subjects())

    await replace(stage, victim)

    await stage.expect(threads, "a")
    assert stage.journal == sorted(stage.subjects() * 2)
    assert stage.asked == dict.fromkeys(stage.subjects(), 2)  # once for the call, once for the answer


async def test_killed_during_a_side_effect_reports_it_and_does_not_repeat_it(stage):
    victim = await stage.start()
    stage.hold_tools()
    threads = await stage.ask("book")
    await until(lambda: stage.journal == stage.subjects())

    await replace(stage, victim)

    await stage.expect(threads, "a", notice=UNKNOWN)
    assert stage.journal == stage.subjects()


async def test_killed_after_a_side_effect_keeps_its_result(stage):
    victim = await stage.start()
    stage.reply = lambda _: Stall()
    threads = await stage.ask("book")
    await until(lambda: stage.asked == dict.fromkeys(stage.subjects(), 2))

    await replace(stage, victim)

    await stage.expect(threads, "a")
    assert stage.journal == stage.subjects()


async def test_killed_after_the_final_edit(stage):
    victim, gate = await stage.start(), asyncio.Event()
    stage.reply = lambda subject: Say(answer_to(subject), chunks=1, gate=gate)
    threads = await stage.ask()
    await stage.shows(threads, lambda message: message.text)
    for platform in stage.platforms:
        platform.fail("edit", "hang_after")
    gate.set()
    await stage.shows(threads, lambda message: "Steps" in message.buttons)

    await replace(stage, victim)

    await stage.expect(threads, "a")
    assert stage.asked == dict.fromkeys(stage.subjects(), 1)


async def test_a_frozen_worker_says_nothing_more_when_it_thaws(stage):
    frozen, gate = await stage.start(), asyncio.Event()
    stage.reply = lambda _: Say("Stale words from before the freeze.", gate=gate)
    threads = await stage.ask("book")
    await stage.shows(threads, lambda message: message.text == "Stale")
    frozen.process.send_signal(signal.SIGSTOP)
    gate.set()  # the rest of its answer now waits in its socket
    stage.reply = answer_to
    await stage.start_here(replicas=2)
    await stage.expect(threads, "a")

    frozen.process.send_signal(signal.SIGCONT)
    await until(lambda: frozen.log.count("took this turn over") >= 2)
    assert await frozen.end(signal.SIGTERM) == 0

    await stage.expect(threads, "a")
    assert stage.journal == stage.subjects()


async def test_a_message_that_kills_workers_gets_an_apology_and_harms_no_other(stage, platform):
    replica = await stage.start()
    stage.reply = lambda _: Stall()
    bystander = await stage.ask(name="bystander")
    await until(lambda: stage.asked)
    [thread] = (await stage.ask("explode", "poison")).values()
    await replica.process.wait()
    # Slower than the poison, so that the two cannot both live through a try that they share.
    stage.reply = lambda subject: Say(answer_to(subject), chunks=1, delay=1.5)

    def apologised():
        return any("Steps" in message.buttons for message in platform.replies(thread))

    while not apologised():
        replica = await stage.spawn()
        await until(lambda process=replica.process: process.returncode is not None or apologised())
    await stage.expect(bystander, "bystander")
    await stage.ask(name="next", after={platform: thread})
    await platform.answer(thread, 2)

    apology, following = platform.replies(thread)
    assert apology.text.startswith("Sorry, I was interrupted every time")
    assert following.text == answer_to(f"{platform.name}/next")
    assert 1 < len(stage.journal) <= 4


async def test_sigterm_lets_running_turns_finish(stage):
    replica = await stage.start(drain_seconds=60)
    stage.hold_tools()
    threads = await stage.ask("book")
    await until(lambda: stage.journal == stage.subjects())

    replica.process.terminate()
    assert '"running": false' in await readiness_becomes(replica, 503)
    assert await get(replica, "/healthz") == (200, "ok\n")
    late = await stage.ask(name="late")
    await until(lambda: stage.waiting() == 4)
    stage.release_tools()
    assert await replica.process.wait() == 0

    assert stage.waiting() == 2
    await stage.start_here()
    await stage.expect(threads, "a")
    await stage.expect(late, "late")


async def test_sigterm_hands_slow_turns_over_without_waiting_for_their_lease(stage):
    replica = await stage.start(drain_seconds=0.1, lease_seconds=3600)
    stage.reply = lambda _: Stall("Half an ans")
    threads = await stage.ask("book")
    await stage.shows(threads, lambda message: message.text)
    stage.reply = answer_to
    await stage.start_here(replicas=2)

    assert await replica.end(signal.SIGTERM) == 0

    await stage.expect(threads, "a")
    assert stage.journal == stage.subjects()


async def test_an_approval_outlives_the_process_that_asked_for_it(stage):
    victim = await stage.start()
    threads = await stage.ask("order")
    await stage.shows(threads, lambda message: "Approve" in message.buttons)
    await stage.ask(name="b", after=threads)
    await until(lambda: stage.waiting() == 4)

    await replace(stage, victim)
    assert stage.journal == []
    for platform, sent in threads.items():
        [request] = platform.replies(sent)
        await until(lambda request=request: "Approve" in request.buttons)
        assert (await platform.press(request, "Approve")).text == "Approved."

    await stage.expect(threads, "a", "b")
    assert stage.journal == stage.subjects()
