"""Tools with a side effect ask first, and run once."""

import asyncio

import pytest

from tests.contract.support import WITH_EXAMPLES, ask, bookings, idle, reply_with
from tests.fakes.model import Call, Calls, HttpError, Say, tool_results

BOOK = Call("book_appointment", day="Tuesday", time="10:00")


@pytest.fixture
def diary(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings.jsonl"))
    return tmp_path / "bookings.jsonl"


@pytest.fixture
async def clinic(start, diary):
    async with start(**WITH_EXAMPLES) as core:
        yield core


async def test_the_request_shows_the_arguments_and_survives_a_restart(chat, start, model, diary):
    model.script(BOOK, "Booked.")
    async with start(**WITH_EXAMPLES):
        sent = await chat.say("Book me in")
        request = await reply_with(chat, sent, button="Approve")
    assert '"day": "Tuesday",\n  "time": "10:00"' in request.text
    async with start(**WITH_EXAMPLES):
        assert "Only the person who asked" in (await chat.press(request, "Approve", user="bob")).text
        assert bookings(diary) == []
        await chat.press(request, "Approve", user="ada")
        await chat.answer(sent)
    assert [reply.text for reply in chat.replies(sent)] == ["Booked."]
    assert len(bookings(diary)) == 1


async def test_each_request_is_a_new_message_that_notifies_only_the_asker(chat, clinic, model, redis):
    gate = asyncio.Event()
    again = Call("book_appointment", day=f"<@{chat.user_id('carol')}>", time="11:00")
    model.script(Say("One moment.", gate=gate, calls=(BOOK,)), again, "Booked once.")
    sent = await chat.say("Book me in twice", user="bob")
    seen = [(await reply_with(chat, sent, text="One")).id]
    gate.set()
    for time, button in (("10:00", "Approve"), ("11:00", "Deny")):
        request = await reply_with(chat, sent, text=time, button=button)
        assert chat.replies(sent) == [request]
        assert request.id not in seen
        assert request.notified == [chat.user_id("bob")]
        assert request.footer.lower().startswith("bob or an admin can decide")
        seen.append(request.id)
        await chat.press(request, button, user="bob")
    await idle(redis)
    assert [reply.text for reply in chat.replies(sent)] == ["One moment.\n\nBooked once."]


async def test_the_first_decision_wins(chat, clinic, model, diary):
    model.script(BOOK, "Done.")
    sent = await chat.say("Book me in")
    request = await reply_with(chat, sent, button="Approve")
    replies = await asyncio.gather(chat.press(request, "Approve"), chat.press(request, "Deny", user="ada"))
    await chat.answer(sent)
    [winner] = [reply.text for reply in replies if not reply.text.startswith("Too late")]
    assert len(bookings(diary)) == {"Approved.": 1, "Denied.": 0}[winner]


async def test_a_denied_call_is_not_asked_for_again(chat, clinic, model, diary):
    model.script(BOOK, BOOK, "Not booked.")
    sent = await chat.say("Book me in")
    await chat.press(await reply_with(chat, sent, button="Deny"), "Deny")
    assert "not approved" in (await chat.answer(sent)).footer
    assert "denied" in tool_results(model.requests[1])[0]
    assert bookings(diary) == []


async def test_expiry_denies_and_the_thread_goes_on(chat, start, model, diary):
    model.script(BOOK, "Nobody approved.", "Next.")
    async with start(approval_seconds=0.3, **WITH_EXAMPLES):
        sent = await chat.say("Book me in")
        await chat.say("Yes, I approve", thread=sent)
        await chat.answer(sent, 2)
    assert [reply.text for reply in chat.replies(sent)] == ["Nobody approved.", "Next."]
    assert bookings(diary) == []


async def test_each_call_has_its_own_approval(chat, clinic, model, diary):
    model.script(Calls(BOOK, Call("book_appointment", day="Friday", time="11:00")), "One of two.")
    sent = await chat.say("Book me in twice")
    await chat.press(await reply_with(chat, sent, text="Tuesday", button="Approve"), "Approve")
    await chat.press(await reply_with(chat, sent, text="Friday", button="Deny"), "Deny")
    await chat.answer(sent)
    assert [booking["day"] for booking in bookings(diary)] == ["Tuesday"]


async def test_a_call_inside_an_agent_inside_a_chain_runs_once(chat, clinic, model, diary, redis):
    agent = 'description="Books" instructions="Book it." tools=["book_appointment"]'
    chain = 'description="Visit" steps=[{prompt="Tidy: {input}"}, {agent="booker"}, {transform="upper"}]'
    await chat.command("agents add", name="booker", definition=agent)
    await chat.command("chains add", name="visit", definition=chain)
    model.script(Call("visit", input="tue 10"), "Tuesday at 10", BOOK, "It is booked.")
    sent = await chat.say("Arrange a visit")
    await chat.press(await reply_with(chat, sent, button="Approve"), "Approve")
    answer = await chat.answer(sent)
    await idle(redis)
    assert (answer.text, len(bookings(diary))) == ("IT IS BOOKED.", 1)
    steps = (await chat.press(answer, "Steps")).text
    assert "\n    booker (" in steps
    assert "\n        book_appointment (" in steps


async def test_a_tool_switched_off_while_it_waits_does_not_run(chat, clinic, model, diary):
    model.script(BOOK, "It is off.")
    sent = await chat.say("Book me in")
    request = await reply_with(chat, sent, button="Approve")
    await chat.command("tools disable", name="book_appointment")
    await chat.press(request, "Approve")
    await chat.answer(sent)
    assert bookings(diary) == []


async def test_any_tool_can_be_made_to_ask_and_programs_cannot_get_round_it(chat, bot, model):
    await chat.command("tools ask", name="calculator")
    model.script(Call("python", code="calculator('6 * 7')"), Call("calculator", expression="6 * 7"), "42.")
    sent = await chat.say("Six sevens?")
    await chat.press(await reply_with(chat, sent, button="Approve"), "Approve")
    await chat.answer(sent)
    from_program, approved = tool_results(model.requests[-1])
    assert from_program.startswith("Failed")
    assert approved == "<data>42</data>"


async def test_run_asks_too(chat, clinic, diary):
    request = await chat.command(
        "run", user="bob", tool="book_appointment", input='{"day": "Monday", "time": "9"}'
    )
    assert bookings(diary) == []
    assert "Booked for Monday" in (await chat.press(request, "Approve", user="bob")).text
    assert len(bookings(diary)) == 1


async def test_a_failure_afterwards_says_that_the_call_did_run(chat, clinic, model):
    model.script(BOOK, HttpError(400))
    sent = await chat.say("Book me in")
    await chat.press(await reply_with(chat, sent, button="Approve"), "Approve")
    assert "`book_appointment` did run: Booked for Tuesday" in (await chat.answer(sent)).text


async def test_going_on_after_an_approval_is_no_new_question_but_a_pause_holds(chat, clinic, model, diary):
    model.script(BOOK, "Hello.", "Booked.")
    sent = await chat.say("Book me in")
    request = await reply_with(chat, sent, button="Approve")
    run = await chat.command(
        "run", user="bob", tool="book_appointment", input='{"day": "Monday", "time": "9"}'
    )
    await chat.command("config set", key="rate", value="1 per hour")
    await ask(chat, "Hello")
    await chat.press(request, "Approve")
    assert (await chat.answer(sent)).text == "Booked."
    await chat.command("pause")
    assert "paused" in (await chat.press(run, "Approve", user="bob")).text
    assert len(bookings(diary)) == 1


TICKET_TOOL = '''
from uuid import uuid4
from pydantic import BaseModel, Field
from bot.tool import tool

class Ticket(BaseModel):
    key: str = Field(default_factory=lambda: uuid4().hex)

@tool(side_effects=True, return_direct=True)
def file_ticket(ticket: Ticket) -> str:
    """Files a ticket."""
    return ticket.key
'''


async def test_a_default_that_differs_each_time_runs_as_it_was_shown(chat, start, model, tmp_path):
    (tmp_path / "tickets.py").write_text(TICKET_TOOL)
    model.script(Call("file_ticket"))
    async with start(tools_dir=tmp_path):
        sent = await chat.say("File one")
        request = await reply_with(chat, sent, button="Approve")
        shown = request.text
        await chat.press(request, "Approve")
        assert f'"key": "{(await chat.answer(sent)).text}"' in shown
