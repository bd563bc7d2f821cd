"""What is read from a message, as a question and as context."""

from tests.fakes.discord.world import FORUM, LONG_AGO


def shown(text):
    return {"type": 10, "content": text}


def forward(**parts):
    original = {"type": 0, "content": "", "embeds": [], "attachments": [], "timestamp": LONG_AGO}
    return {
        "message_snapshots": [{"message": original | {"edited_timestamp": None} | parts}],
        "message_reference": {"type": 1, "channel_id": "1", "message_id": "2"},
    }


async def test_an_alert_made_of_components_is_context_with_its_file(fake, ask, surface):
    [log] = fake.world.attach(fake.world.channel(fake.world.guild("main"), "general"), {"boot.log": b"panic"})
    button = {"type": 2, "style": 5, "label": "Graph", "url": "https://example.org/g"}
    parts = [
        shown("# Node down"),
        {"type": 9, "components": [shown("rack 7")], "accessory": button},
        {"type": 13, "file": {"url": log["url"], "attachment_id": log["id"]}},
    ]
    root = await fake.say("", mention=False, user="otherbot", components=[{"type": 17, "components": parts}])
    _, incoming = await ask(thread=root)
    [remark] = await surface.read_thread(incoming)
    assert remark.text == "# Node down\nrack 7\n[Graph](https://example.org/g)"
    assert [(f.name, await surface.download(incoming, f, 99)) for f in remark.files] == [
        ("boot.log", b"panic")
    ]


async def test_a_poll_is_read_with_its_votes(fake, ask, surface):
    poll = {
        "question": {"text": "Where?"},
        "answers": [{"answer_id": n, "poll_media": {"text": t}} for n, t in ((1, "Oslo"), (2, "Porto"))],
        "expiry": LONG_AGO,
        "allow_multiselect": False,
        "layout_type": 1,
        "results": {"is_finalized": True, "answer_counts": [{"id": 2, "count": 4, "me_voted": False}]},
    }
    root = await fake.say("", mention=False, user="bob", poll=poll)
    [remark] = await surface.read_thread((await ask(thread=root))[1])
    assert remark.text == "Poll: Where?\n- Oslo (votes: 0)\n- Porto (votes: 4)"


async def test_a_forward_is_quoted_with_its_embeds_and_components(ask):
    embed = {"type": "rich", "title": "Refund", "fields": [{"name": "sum", "value": "18"}]}
    _, incoming = await ask("", channel="dm", **forward(embeds=[embed], components=[shown("by card")]))
    assert incoming.text == "> Refund\n> sum: 18\n> by card"


async def test_a_forward_goes_with_the_comment_that_discord_sends_after_it(fake, ask, surface):
    await fake.say("", mention=False, **forward(content="Rent rises to 740"))
    comment, others, later = [(await ask(user=user))[1] for user in ("alice", "bob", "alice")]
    assert [remark.text for remark in await surface.read_thread(comment)] == ["> Rent rises to 740"]
    assert await surface.read_thread(others) == await surface.read_thread(later) == []


async def test_a_forum_posts_title_is_in_its_question_and_its_context(fake, ask, stranger):
    fake.world.channel(fake.world.guild("main"), "help", FORUM)
    post, first = await ask("any idea?", channel="help")
    [remark] = await stranger.read_thread((await ask(thread=post))[1])
    assert first.text == "[post: A post]\nany idea?"
    assert remark.text == "[post: A post]\n@threadhand any idea?"
    assert (await ask("/status", channel="help"))[1].text == "/status"
