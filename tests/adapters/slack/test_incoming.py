import asyncio
import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.slack.content import decode
from tests.fakes.platform import eventually
from tests.fakes.slack.state import BOT_USER


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &lt; b &amp;&amp; c &gt; d", "a < b && c > d"),
        ("&amp;lt;", "&lt;"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<http://example.com|example.com>", "example.com"),
        ("<https://example.com/a|the plan>", "[the plan](https://example.com/a)"),
        ("<mailto:ada@example.com|ada@example.com>", "ada@example.com"),
        ("<tel:5550100|555-0100>", "555-0100"),
        ("<#C123|general> <#C456|> <#C789>", "#general #C456 #C789"),
        ("<!here> <!subteam^S1|@oncall>", "@here @oncall"),
        ("<!date^1700000000^{date}|14 November>", "14 November"),
        ("<@U123|bob> <@U456>", "<@U123> <@U456>"),
    ],
)
def test_markup_reads_as_it_was_typed(sent, typed):
    assert decode(sent) == typed


@given(st.lists(st.sampled_from(["<", ">", "&", "|", "&lt;", "&amp;", "@", "!", "é", " "])).map("".join))
def test_decoding_undoes_slacks_escaping(text):
    assert decode(html.escape(text, quote=False)) == text


async def test_a_mention_reaches_the_core_with_no_api_call(adapter, slack, core):
    calls = slack.api.calls.copy()
    sent = await slack.say("is 1 < 2 at https://example.com?", files={"a.csv": b"x"}, workspace="other")
    [(incoming, addressed)] = core.received
    where = incoming.conversation
    assert addressed
    assert (incoming.id, incoming.author.id) == (sent.id, slack.user_id("alice"))
    assert incoming.text == "is 1 < 2 at https://example.com?"
    assert (where.workspace, where.channel, where.thread) == (sent.workspace_id, sent.channel_id, sent.id)
    assert slack.api.calls == calls
    assert [(file.name, file.size) for file in (await core.surface.complete(incoming)).files] == [
        ("a.csv", 1)
    ]


async def test_a_dm_needs_no_mention_but_a_group_dm_does(adapter, slack, core):
    await slack.say("ask @bob", channel="dm")
    await slack.say("lunch?", channel="group-dm", mention=False)
    await slack.say("2+2?", channel="group-dm")
    assert [(i.text, i.conversation.direct, addressed) for i, addressed in core.received] == [
        ("ask <@UBOB>", True, True),
        ("2+2?", False, True),
    ]


async def test_only_follow_ups_that_address_nobody_else_are_offered(adapter, slack, core):
    thread = await slack.say("just chatting", mention=False)
    await slack.say("@bob can you look?", mention=False, thread=thread)
    await slack.say("and in euros?", mention=False, thread=thread)
    await slack.say("what did @bob mean?", thread=thread)
    assert [(incoming.text, addressed) for incoming, addressed in core.received] == [
        ("and in euros?", False),
        ("what did <@UBOB> mean?", True),
    ]


@pytest.mark.parametrize("http", [False, True])
async def test_bots_previews_and_notices_are_acknowledged_and_dropped(start, slack, core, http):
    await start(http=http)
    await slack.say("ping", user="otherbot")
    await slack.say("ping", user="otherbot", channel="dm")
    said = {"user": "UALICE", "text": f"<@{BOT_USER}> hi", "ts": "1.000001", "channel": "D1"}
    for event in [
        {"type": "message", "subtype": "message_changed", "channel": "D1", "ts": "2.0", "message": said},
        {"type": "message", "subtype": "message_deleted", "channel": "D1", "ts": "2.0"},
        {**said, "type": "message", "subtype": "channel_join"},
        {**said, "type": "message", "user": "USLACKBOT"},
        {**said, "type": "message", "user": "USLACK"},
        {"type": "app_home_opened", "user": "UALICE", "channel": "D1", "tab": "messages"},
        {"type": "an_event_of_the_future"},
    ]:
        await asyncio.wait_for(slack.emit(event), 10)
    assert core.received == core.edits == []


async def test_a_threads_messages_enter_in_order_while_other_threads_go_on(adapter, slack, core):
    thread = await slack.say("root")
    entered, release = asyncio.Event(), asyncio.Event()

    async def hold_the_first(incoming):
        if incoming.text == "first":
            entered.set()
            await release.wait()

    core.before_receive = hold_the_first
    first = asyncio.create_task(slack.say("first", thread=thread, mention=False))
    await entered.wait()
    second = asyncio.create_task(slack.say("second", thread=thread, mention=False))
    await eventually(lambda: len(slack.delivery.connections[0].unacknowledged) == 2)
    await slack.say("elsewhere")
    assert not first.done()
    release.set()
    await asyncio.gather(first, second)
    assert [incoming.text for incoming, _ in core.received] == ["root", "elsewhere", "first", "second"]
