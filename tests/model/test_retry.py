import asyncio

import pytest

from bot.common.errors import Refused
from bot.common.retry import Retry
from bot.messages import Usage
from bot.model.metering import MeteredModel
from bot.model.retry import FallbackModel, RetryingModel
from tests.fakes.model import Cut, HttpError, Say
from tests.model.support import connected


class Account:
    has_budget = False
    spent = Usage()

    async def settle(self, hold_id, usage):
        self.spent += usage


@pytest.fixture
async def rig():
    async with connected(other_models=["spare"], prices=(1, 1)) as rig:
        rig.account = Account()
        rig.primary, rig.spare = (
            RetryingModel(MeteredModel(model, rig.account), Retry(first=0, tries=3, seconds=60))
            for model in (rig.model, await rig.endpoint.model("spare", prices=(3, 3)))
        )
        rig.model = FallbackModel(rig.primary, rig.spare)
        yield rig


def asked(rig):
    return [body["model"] for body in rig.server.requests]


async def test_a_retry_starts_the_answer_afresh_and_counts_both_attempts(rig):
    reply = await rig.ask(Cut("Half"), HttpError(500), Say("Whole", usage=(1000, 1)))
    assert rig.sink.text == reply.message.content == "Whole"
    assert asked(rig) == ["fake-model"] * 3
    assert rig.account.spent.input_tokens > 1000


async def test_retries_are_bounded_for_both_models(rig):
    error = await rig.failure(*[Cut("Half")] * 6)
    assert asked(rig) == ["fake-model"] * 3 + ["spare"] * 3
    assert (error.fault, rig.sink.text) == ("unavailable", "")
    assert rig.account.spent.output_tokens >= 6


@pytest.mark.parametrize(
    "refusal",
    [
        HttpError(429, type="insufficient_quota"),
        HttpError(401),
        HttpError(400),
        HttpError(429, retry_after=600),
    ],
)
async def test_what_waiting_cannot_mend_goes_straight_to_the_fallback(rig, refusal):
    assert (await rig.ask(refusal, "42")).message.content == "42"
    assert asked(rig) == ["fake-model", "spare"]


async def test_with_no_fallback_the_fault_is_raised(rig):
    rig.model = rig.primary
    assert (await rig.failure(HttpError(429, type="insufficient_quota"))).fault == "quota"


async def test_overflow_is_left_to_the_caller(rig):
    rig.server.context_tokens = 5
    assert (await rig.failure()).fault == "overflow"
    assert asked(rig) == ["fake-model"]


@pytest.fixture
def pauses(monkeypatch):
    pauses, sleep = [], asyncio.sleep

    async def note(seconds):
        pauses.append(seconds)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return pauses


async def test_retry_after_is_obeyed(rig, pauses):
    rig.model = RetryingModel(rig.primary.model)
    await rig.ask(HttpError(429, retry_after=7), "42")
    assert 7 <= max(pauses) <= 7 * 1.25


@pytest.mark.parametrize("failure", [HttpError(503), HttpError(429, retry_after=0.02)])
async def test_the_retries_outlast_an_outage_of_five_seconds(rig, pauses, failure):
    rig.model = RetryingModel(rig.primary.model)
    assert (await rig.ask(failure, failure, failure, "42")).message.content == "42"
    assert 5 < sum(pauses) < 7


async def test_other_exceptions_pass_through(rig):
    class OverBudget:
        async def complete(self, request, sink):
            raise Refused("No budget is left.")

    rig.model = FallbackModel(RetryingModel(OverBudget()), rig.spare)
    with pytest.raises(Refused):
        await rig.ask()
    assert asked(rig) == []


async def test_the_cost_is_that_of_the_dearer_model(rig):
    assert (rig.model.name, rig.model.cost(500_000, 500_000)) == ("fake-model", 3)
