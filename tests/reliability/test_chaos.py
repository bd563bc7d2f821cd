"""A small chaos run, and proof that its tally notices what it looks for."""

from types import SimpleNamespace

import pytest

from benchmarks.chaos.run import Plan, run
from benchmarks.chaos.tally import Tally, reference
from benchmarks.chaos.traffic import Question, Thread
from tests.fakes.platform import BotMessage, Sent


async def test_a_small_chaos_run_keeps_the_promise(tmp_path):
    plan = Plan(
        messages=80,
        threads=10,
        schedules=9,
        seconds=8,
        kill_every=2,
        redis_restarts=1,
        outage_seconds=1,
        lease_seconds=3,
        patience=90,
    )

    report = await run(plan, tmp_path)

    assert report.tally.promise_kept, report
    assert report.tally.answered >= 75, report
    assert report.tally.schedules_run == 9, report
    assert report.kills and report.redis_restarts and report.model_failures and report.tally.side_effects


A, B = (Question(f"t0q{n}", 0, books=False, long=False, sent=Sent(str(n), "W", "C", "0")) for n in range(2))
DRAFT = BotMessage("", "Line 0", buttons={"Stop": ""})


def reply(question, text=None):
    return BotMessage(
        "", text or question.answer, buttons={"Steps": f"steps --ref {reference('slack', question)}"}
    )


@pytest.mark.parametrize(
    ("seen", "expected", "kept"),
    [
        ([reply(A), reply(B)], Tally(answered=2), True),
        ([reply(A, "Sorry, I was interrupted."), reply(B)], Tally(answered=1, apologies=1), True),
        ([reply(A, "No model. (Reference 1)"), reply(B)], Tally(answered=1, failure_notices=1), True),
        ([reply(B)], Tally(answered=1, lost=1), False),
        ([reply(A), reply(B), reply(A)], Tally(answered=2, doubled=1), False),
        ([reply(B), reply(A)], Tally(answered=2, out_of_order=1), False),
        ([DRAFT, reply(A), reply(B)], Tally(answered=2, stale_placeholders=1), False),
        ([reply(A, A.answer[:-5]), reply(B)], Tally(answered=1, garbled=1), False),
        ([reply(A), BotMessage("", "A spare page"), reply(B)], Tally(answered=1, garbled=1), False),
    ],
)
def test_the_tally_sees_each_fault(seen, expected, kept):
    tally = Tally()
    tally.add_thread(Thread(SimpleNamespace(name="slack", replies=lambda _: seen), "general", [A, B]))
    assert (tally, tally.promise_kept) == (expected, kept)


def test_the_tally_sees_a_repeated_side_effect():
    tally = Tally()
    tally.add_side_effects(["a", "b", "a"])
    assert (tally.side_effects, tally.side_effects_repeated, tally.promise_kept) == (2, 1, False)
