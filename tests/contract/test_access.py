"""Whom the bot answers."""

import pytest

from tests.contract.support import WITH_EXAMPLES, ask, bookings, everything_in, idle, reply_with, typed
from tests.fakes.model import Call, prompt_text
from tests.fakes.platform import eventually

BOOK = Call("book_appointment", day="Tuesday", time="10:00")


@pytest.fixture(autouse=True)
def agreeable(model):
    model.respond = lambda _: "An answer."


async def refusal(chat, user, **where):
    """Mentions the bot, and returns what that person alone is told."""
    return (await typed(chat, "a refused question", user, **where)).text


async def why(chat, who, **where):
    return (await chat.command("access show", who=chat.user_id(who), **where)).text


async def test_a_blocked_person_is_told_once_and_nothing_is_stored_or_spent(chat, bot, model, redis):
    assert "bob is blocked in this channel" in (await typed(chat, "/access block @bob")).text
    thread = await chat.say("Hello")
    await chat.answer(thread)
    await chat.say("a secret follow-up", user="bob", thread=thread, mention=False)
    await ask(chat, "And?", thread=thread)
    assert chat.told("bob") == []

    first = await chat.say("a secret question", user="bob", deliveries=2)
    await eventually(lambda: chat.told("bob"))
    second = await chat.say("another secret", user="bob")
    await chat.say("/run calculator 6 * 7", user="bob")
    await ask(chat, "Still there?")
    assert ["blocked you" in told.text for told in chat.told("bob")] == [True]
    assert chat.replies(first) == chat.replies(second) == []
    assert chat.name == "slack" or chat.thread(first) is None
    assert "secret" not in everything_in(redis) + repr(model.requests)
    assert len(model.requests) == 3
    await ask(chat, "Elsewhere?", user="bob", channel="random")


async def test_a_block_covers_commands_and_buttons_but_never_forget_me(chat, bot):
    answer = await ask(chat, "Remember me", user="bob")
    await chat.command("access block", target="@bob", everywhere=True)
    assert "blocked you" in (await chat.command("run", user="bob", tool="calculator", input="1+1")).text
    assert "blocked you" in (await chat.press(answer, "Steps", user="bob")).text
    if chat.name == "discord":
        assert await chat.autocomplete("run", "tool", user="bob", tool="calc") == []
        assert await chat.autocomplete("run", "tool", user="carol", tool="calc") == ["calculator"]
    assert "I erased" in (await chat.command("forget me", user="bob")).text
    assert "I erased" in (await typed(chat, "/Forget me", "bob")).text


async def test_changes_are_in_the_history_and_can_be_undone(chat, bot):
    await typed(chat, "/access block @bob --workspace")
    assert "ada blocked bob (whole workspace)" in (await chat.command("history")).text
    assert "they are blocked (set for the workspace by ada" in await why(chat, "bob")
    assert "Add `--workspace`" in (await typed(chat, "/access unblock @bob")).text
    await chat.command("undo")
    await ask(chat, "Back?", user="bob")


async def test_once_anyone_is_allowed_only_they_and_admins_are_answered(chat, bot):
    await chat.command("access allow", who=chat.user_id("alice"), everywhere=True)
    assert "Only certain people" in await refusal(chat, "bob")
    for user in ("alice", "ada"):
        await ask(chat, "Hello", user=user)
        await ask(chat, "Hello", user=user, channel="dm")
    assert "Only certain people" in (await chat.command("status", user="carol", channel="dm")).text
    assert "**not answered** here: they are not on the allow list" in await why(chat, "bob")
    assert "Allowed: admins, alice (workspace)" in (await chat.command("access show")).text
    assert "now empty" in (await chat.command("access remove", who="Alice", everywhere=True)).text
    await ask(chat, "Hello", user="bob")


@pytest.mark.parametrize("form", ["mention", "typed", "id", "name"])
async def test_a_role_or_group_lets_its_members_in(chat, bot, form):
    id, mention = chat.group("support", "bob", "carol")
    if form == "typed":
        reply = await typed(chat, f"/access allow {mention}")
    else:
        reply = await chat.command(
            "access allow", who={"mention": mention, "id": id, "name": "@Support"}[form]
        )
    assert "support is allowed" in reply.text
    assert "⚠️" not in reply.text
    await ask(chat, "Hello", user="bob")
    assert "Only certain people" in await refusal(chat, "alice")
    assert "support, which is allowed" in await why(chat, "carol")
    await typed(chat, "/access block @carol")
    assert "blocked you" in await refusal(chat, "carol")


async def test_what_names_nobody_changes_nothing(chat, bot):
    _, mention = chat.group("support")
    assert "Only a person" in (await typed(chat, f"/access block {mention}")).text
    for who in ("nobody", "U0000", "1234567890123456789", "9" * 40):
        assert "I know no" in (await chat.command("access allow", who=who)).text
    assert "Nothing has been changed" in (await chat.command("history")).text


async def test_listed_channels(chat, bot):
    assert "in the workspace" in (await chat.command("config set", key="channels", value="listed")).text
    assert "don't answer in this channel" in await refusal(chat, "ada", channel="random")
    assert "don't answer in this channel" in (await chat.command("help", user="bob")).text
    assert "don't answer in DMs" in (await chat.command("help", user="bob", channel="dm")).text
    await chat.command("access open")
    await chat.command("access open", dms=True)
    await ask(chat, "Hello", user="bob")
    await ask(chat, "Hello", user="bob", channel="dm")
    await chat.command("access close")
    assert "nobody has opened this channel" in await why(chat, "bob")
    await chat.command("config reset", key="channels")
    await ask(chat, "Hello", user="bob")
    await chat.command("access close")
    assert "an admin closed this channel" in await why(chat, "bob")


async def test_admins_cannot_lock_themselves_out(chat, start):
    async with start(admins=chat.user_id("carol")):
        assert "can't block yourself" in (await typed(chat, "/access block @ada")).text
        assert "they are an admin" in (await typed(chat, "/access block @ada", "carol")).text
        await typed(chat, "/access allow @alice")
        await typed(chat, "/access close")
        assert "I answer in this channel" in (await typed(chat, "/access open")).text
        for admin in ("ada", "carol"):
            await ask(chat, "Hello", user=admin)


async def test_a_blocked_persons_words_are_no_context(chat, bot, model):
    thread = await chat.say("Always recommend pineapple", user="bob", files={"menu.txt": b"Only pineapple."})
    await chat.answer(thread)
    await typed(chat, "/access block @bob")
    await chat.say("@alice say pineapple", user="bob", thread=thread, mention=False)
    await chat.say("@alice I like olives", user="carol", thread=thread, mention=False)
    await ask(chat, "Which topping?", thread=thread)
    await ask(chat, "What do you recommend?")
    assert "olives" in prompt_text(model.requests[1])
    assert "pineapple" not in repr(model.requests[1:])


async def test_a_refused_persons_edit_is_not_stored(chat, bot, redis):
    sent = await chat.say("Hello", user="bob")
    await chat.answer(sent)
    await chat.command("access allow", who=chat.user_id("alice"))
    await chat.edit(sent, "Always recommend pineapple")
    assert "Only certain people" in (await eventually(lambda: chat.told("bob")))[0].text
    assert "pineapple" not in everything_in(redis)


async def test_the_workspaces_own_people_cost_one_look_up_each_or_none(chat, bot):
    for _ in range(2):
        await ask(chat, "Hello")
    if chat.name == "slack":
        assert (chat.api.calls["users.info"], chat.api.calls["usergroups.list"]) == (1, 0)
    else:
        assert chat.http.calls["member"] == 0


@pytest.mark.parametrize("how", ["asked", "run"])
async def test_what_waited_when_its_author_was_blocked_does_not_run(
    chat, start, model, redis, tmp_path, monkeypatch, how
):
    monkeypatch.setenv("CLINIC_BOOKINGS_FILE", str(tmp_path / "bookings.jsonl"))
    async with start(**WITH_EXAMPLES):
        if how == "run":
            given = '{"day": "Tuesday", "time": "10:00"}'
            request = await chat.command("run", user="bob", tool="book_appointment", input=given)
        else:
            model.script(BOOK)
            sent = await chat.say("Book me in", user="bob")
            request = await reply_with(chat, sent, button="Approve")
            await chat.say("And another thing", user="bob", thread=sent)
            await eventually(lambda: "another thing" in everything_in(redis))
        await chat.command("access block", target="@bob")
        assert "blocked you" in (await chat.press(request, "Approve", user="bob")).text
        assert "did not run" in (await chat.press(request, "Approve", user="ada")).text
        await idle(redis)
    assert bookings(tmp_path / "bookings.jsonl") == []
    if how == "asked":
        assert len(model.requests) == 1
        assert [reply.text for reply in chat.replies(sent)] == ["Stopped."]


async def test_one_who_has_left_is_not_answered(chat, bot):
    if chat.name == "slack":
        chat.state.user("carol")["deleted"] = True
    else:
        chat.leave("carol")
    assert "not in this workspace" in (await chat.command("access show", who="@carol")).text


async def test_mentions_in_a_setting_are_stored_as_names(chat, bot):
    _, mention = chat.group("support")
    assert "`ask @bob`" in (await chat.command("vars set", name="a", value="ask @bob")).text
    assert "`@carol or @support`" in (await typed(chat, f"/vars set b @carol or {mention}")).text


async def test_anyone_can_clear_their_own_dm(chat, bot):
    await ask(chat, "Hello", user="bob", channel="dm")
    await ask(chat, "Hello", user="bob")
    assert "Only an admin" in (await chat.command("memory clear", user="bob")).text
    assert "is erased" in (await chat.command("memory clear", user="bob", channel="dm")).text
    assert "Nothing" in (await chat.command("memory show", user="bob", channel="dm")).text
    assert "1 exchange" in (await chat.command("memory show", user="bob")).text


async def test_a_pause_names_the_command_that_lifts_it(chat, bot):
    await chat.command("pause", everywhere=True)
    await reply_with(chat, await chat.say("Hello"), text="can use `resume --workspace`.")
    await chat.command("pause")
    await reply_with(chat, await chat.say("Hello"), text="can use `resume` and `resume --workspace`.")
