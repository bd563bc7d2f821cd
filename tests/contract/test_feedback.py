"""Votes, and the report of gaps."""

import re

import pytest

from tests.contract.support import VIEW_AND_READ, ask, everything_in, idle, make_private, reply_with
from tests.fakes.model import Call, HttpError
from tests.fakes.platform import eventually

HANDBOOK = {"handbook.md": b"# VPN\n\nReset your VPN password in the account portal.\n"}


@pytest.fixture
async def documents(chat, bot):
    await chat.command("docs add", files=HANDBOOK, everywhere=True)


async def gaps(chat, **how):
    return (await chat.command("gaps", **how)).text


async def overheard(chat, redis, text, **how):
    sent = await chat.say(text, mention=False, **how)
    await eventually(lambda: text in everything_in(redis), what="the gap")
    return sent


async def test_a_person_has_one_vote_and_can_change_it(chat, bot, model):
    model.script("Lyon.")
    answer = await ask(chat, "Capital of France?")
    await chat.command("access block", target="@carol")
    for user, label, expected in [
        ("alice", "👍", "is counted"),
        ("alice", "👍", "already"),
        ("bob", "👍", "is counted"),
        ("bob", "👎", "is changed"),
        ("carol", "👎", "blocked you"),
    ]:
        reply = await chat.press(answer, label, user=user)
        assert reply.private
        assert expected in reply.text
    assert "Answered: 100% (1 of 1 question). Votes: 1 up, 1 down." in (await chat.command("usage")).text
    assert (
        f'threadhand_votes_total{{platform="{chat.name}",vote="down"}} 1'
        in bot.services.metrics.render().decode()
    )
    assert "Capital of France? · 1 vote down" in await gaps(chat)

    await chat.command("forget me", user="bob")
    assert "no gaps" in await gaps(chat)
    await chat.press(answer, "👎", user="ada")
    await chat.command("forget me", user="alice")
    assert "no gaps" in await gaps(chat)
    assert "no longer remember" in (await chat.press(answer, "👍")).text


async def test_a_failure_or_a_refusal_takes_no_vote(chat, bot, model):
    model.script(HttpError(400))
    assert list((await ask(chat, "Hello")).buttons) == ["Steps"]
    await chat.command("pause")
    assert not (await reply_with(chat, await chat.say("Hello"), text="paused")).buttons


async def test_gaps_are_grouped_linked_and_closed_by_a_document(chat, documents, model):
    model.script("Fine.", "In the portal.", Call("calculator", expression="3 * 4"), "12.", *["No idea."] * 3)
    for text in ("How are you?", "How do I reset my VPN password?", "How many eggs are in 3 boxes of 4?"):
        await ask(chat, text)
    await ask(chat, "How do I book a meeting room?")
    await chat.answer(sent := await chat.say("how to book meeting rooms", user="bob"))
    await ask(chat, "Where is the *bike* shed?")

    first, second = re.findall(r"^- .*", await gaps(chat), re.MULTILINE)
    assert first.startswith("- **2×** how to book meeting rooms (also: How do I book a meeting room?)")
    assert re.search(rf"https://\S+/{sent.channel_id}/p?{sent.id.replace('.', '')}", first)
    assert "bike" in second
    assert "Answered: 50% (3 of 6 questions)" in (await chat.command("usage")).text
    assert "Only an admin" in await gaps(chat, user="bob")
    assert "DAYS must be" in await gaps(chat, days="soon")

    await chat.command("docs add", files={"rooms.md": b"Book a meeting room in the calendar."})
    assert re.findall("meeting|bike", await gaps(chat)) == ["bike"]


async def test_every_erase_reaches_a_gap(chat, documents, model, redis):
    await chat.command("config set", key="listen", value="questions", everywhere=True)
    model.script("No idea.")
    await ask(chat, "Where is the sauna?")
    await idle(redis)
    edited = await overheard(chat, redis, "Where is the aquarium?")
    await overheard(chat, redis, "Who feeds the llamas?", user="bob", channel="farm")
    await overheard(chat, redis, "Who repairs the kayaks?", user="carol")

    await chat.edit(edited, "Where is the terrarium?", mention=False)
    await eventually(lambda: "terrarium" in everything_in(redis))
    await chat.command("config set", key="retention", value="1 day")
    assert all(
        0 < redis.command("TTL", key) <= 86_400 for key in redis.command("KEYS", f"*{edited.channel_id}*-gap")
    )
    for word, command, how in [
        ("sauna", "memory forget", {"what": "sauna", "user": "alice"}),
        ("terrarium", "memory forget", {"what": "terrarium", "user": "alice"}),
        ("llamas", "forget me", {"user": "bob"}),
        ("kayaks", "memory clear", {}),
    ]:
        assert word in everything_in(redis)
        await chat.command(command, **how)
        assert word not in everything_in(redis)
    assert "aquarium" not in everything_in(redis)


async def test_private_text_shows_only_where_it_was_said(chat, documents, model):
    if chat.name == "discord":
        guild = chat.world.guild("main")
        everyone = {"id": guild.id, "name": "@everyone", "permissions": VIEW_AND_READ}
        chat.world.publish("GUILD_ROLE_UPDATE", {"guild_id": guild.id, "role": everyone}, guild)
    among_few = {"thread": chat.private_thread()} if chat.name == "discord" else {"channel": "group-dm"}
    model.script(*["No idea."] * 4)
    await ask(chat, "Where is the sauna?", channel="random")
    await chat.answer(board := await chat.say("When is the merger?", channel="board"))
    await ask(chat, "How big is my bonus?", channel="dm")
    await ask(chat, "Who gets the promotion?", **among_few)

    async def shown(**how):
        return set(re.findall("sauna|merger|bonus|promotion", await gaps(chat, **how)))

    assert await shown() == set()
    assert await shown(everywhere=True) == {"sauna", "merger"}
    await make_private(chat, board)
    assert await shown(everywhere=True) == {"sauna"}
    assert await shown(channel="board") == {"merger"}
    assert await shown(**among_few) == {"promotion"}
