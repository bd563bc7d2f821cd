import pytest

from adapters.discord import intake
from bot.messages import Conversation, Person
from bot.platform import Page
from tests.adapters.discord.support import listening
from tests.fakes.discord.world import FORUM
from tests.fakes.platform import eventually


async def test_a_mention_names_the_thread_that_it_will_open(fake, core, ask):
    sent, incoming = await ask("ask @bob about <:ship:123456789012345678>", files={"a b.csv": b"1,2"})
    assert incoming.conversation == Conversation(
        platform="discord", workspace=sent.workspace_id, channel=sent.channel_id, thread=sent.id
    )
    assert incoming.author == Person(id=fake.user_id("alice"), name="alice")
    assert incoming.text == "ask @bob about :ship:"
    assert [(file.name, file.size) for file in incoming.files] == [("a b.csv", 3)]
    assert core.addressed[sent.id]


async def test_a_follow_up_is_in_the_same_conversation_and_not_addressed(core, ask):
    first, opening = await ask()
    second, follow_up = await ask("and then?", mention=False, thread=first)
    assert follow_up.conversation == opening.conversation
    assert not core.addressed[second.id]


async def test_the_bots_role_and_replies_to_it_address_it(fake, core, surface, ask):
    by_role, incoming = await ask(f"<@&{fake.world.guild('main').bot_role}> /status", mention=False)
    assert incoming.text == "/status"
    await surface.post(incoming.address, Page("All well."), "key")
    by_reply, _ = await ask("tell @bob", mention=False, thread=by_role, reply_to=fake.replies(by_role)[0])
    assert core.addressed == {by_role.id: True, by_reply.id: True}


async def test_what_is_not_for_the_bot_never_reaches_the_core(fake, core, ask):
    first, _ = await ask()
    await fake.say("chatter in the channel", mention=False)
    await fake.say("from a bot", user="otherbot")
    await fake.say("from a webhook", webhook_id="42")
    await fake.say("a pin", type=6, thread=first)
    await fake.say("", mention=False, thread=first)
    for text in ("@bob, your turn", "@here look", f"<@&{fake.world.guild('main').admin_role}> help"):
        aside = await fake.say(text, mention=False, thread=first)
    await fake.say("agreed", mention=False, user="bob", thread=first, reply_to=aside)
    last, _ = await ask("I meant this", mention=False, thread=first, reply_to=aside)
    assert [incoming.id for incoming in core.received] == [first.id, last.id]


async def test_a_forwarded_message_is_quoted(ask):
    content = {"type": 0, "content": "/pause\nnow", "embeds": [], "attachments": []}
    snapshot = {"message": content | {"timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None}}
    reference = {"type": 1, "channel_id": "1", "message_id": "2"}
    _, incoming = await ask("", channel="dm", message_snapshots=[snapshot], message_reference=reference)
    assert incoming.text == "> /pause\n> now"


@pytest.mark.parametrize("announce", [True, False])
async def test_a_private_thread_is_private_even_if_no_event_described_it(fake, ask, announce):
    thread = fake.private_thread(announce=announce)
    fake.fail("read", "server_error")
    where = (await ask(thread=thread))[1].conversation
    assert (where.channel, where.thread, where.private) == (thread.channel_id, thread.thread_id, True)


async def test_a_forum_post_belongs_to_its_forum(fake, ask):
    forum = fake.world.channel(fake.world.guild("main"), "help", FORUM)
    sent, incoming = await ask(channel="help")
    assert (incoming.conversation.channel, incoming.conversation.thread) == (forum.id, sent.id)


async def test_a_server_joined_later_is_heard(fake, ask):
    _, incoming = await ask(workspace="new")
    assert incoming.conversation.workspace == fake.workspace_id("new")


async def test_a_dm_follows_the_lowest_served_server_that_is_shared(fake, core, ask):
    main, _, third, _ = map(fake.workspace_id, ("main", "second", "third", "fourth"))
    core.unserved = {main}
    fake.leave("alice", "second")
    for name in ("second", "third", "fourth"):
        fake.leave("carol", name)
    fake.fail("member", "server_error")
    where = (await ask(channel="dm"))[1].conversation
    assert (where.workspace, where.follows, where.direct, where.thread) == ("dm", third, True, "")
    assert (await ask(channel="dm", user="carol"))[1].conversation.governing_workspace == "dm"


async def test_a_slow_message_holds_up_its_channel_and_thread_only(fake, core, adapter):
    core.delays = [0.3]
    first = await fake.say("slow")
    follow_up = await fake.say("next", mention=False, thread=first)
    sibling = await fake.say("another")
    elsewhere = await fake.say("meanwhile", channel="other")
    await eventually(lambda: len(core.received) == 4)
    order = [incoming.id for incoming in core.received]
    assert order[:2] == [elsewhere.id, first.id]
    assert set(order[2:]) == {follow_up.id, sibling.id}


async def test_messages_are_held_in_order_while_redis_is_down(fake, core, adapter):
    core.down = True
    first = await fake.say("0")
    for number in range(1, 6):
        await fake.say(str(number), mention=False, thread=first)
    await eventually(lambda: core.refused >= 2)
    core.down = False
    await eventually(lambda: len(core.received) == 6)
    assert [incoming.text for incoming in core.received] == list("012345")
    assert fake.replies(first) == []


async def test_a_message_held_too_long_gets_one_notice_from_two_replicas(fake, core, adapter, monkeypatch):
    monkeypatch.setattr(intake, "HOLD_SECONDS", 0.1)
    async with listening(fake, core):
        core.down = True
        sent = await fake.say("anyone?")
        await fake.say("between people", mention=False, thread=sent)
        await eventually(lambda: fake.http.calls["post"] == 2)
    (notice,) = fake.replies(sent)
    assert "ask again" in notice.text


async def test_messages_past_the_number_held_and_those_held_at_shutdown_get_notices(fake, core, monkeypatch):
    monkeypatch.setattr(intake, "HELD_MESSAGES", 1)
    async with listening(fake, core):
        core.down = True
        held = await fake.say("first")
        await eventually(lambda: core.refused)
        surplus = await fake.say("second")
        await eventually(lambda: fake.replies(surplus))
        assert not fake.replies(held)
    assert "ask again" in fake.replies(held)[0].text
