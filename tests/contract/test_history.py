"""`read_channel`: what it gives, to whom, and that nothing of it stays."""

from datetime import UTC, datetime, timedelta

from bot import history
from tests.contract.support import ask, everything_in, idle, run_read_channel
from tests.fakes.model import Call, Say, prompt_text, tool_results


def hours_ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat()


async def test_the_last_day_with_new_replies_under_older_parents_and_no_copy(chat, bot, model, redis):
    old = chat.wrote("Which okapi vendor?", hours_ago=72)
    chat.wrote("stale okapi reply", hours_ago=71, thread=old)
    chat.wrote("stale okapi message", hours_ago=30)
    parent = chat.wrote("The okapi deploy failed", hours_ago=5)
    reply = chat.wrote("Rolled the okapi back", hours_ago=4, user="carol", thread=parent)
    chat.wrote("We chose okapi Acme", hours_ago=1, thread=old)
    chat.wrote("elsewhere", channel="random")
    stored_meanwhile = []

    def answer(_):
        stored_meanwhile.append(everything_in(redis))
        return "In the last 24 hours, a deploy was rolled back."

    model.script(Call("read_channel"))
    model.respond = answer
    shown = await ask(chat, "Catch me up")
    [result] = tool_results(model.requests[-1])
    assert f"carol: Rolled the okapi back {chat.link(reply)}" in result
    order = [result.index(word) for word in ("failed", "Rolled", "for context] bob: Which", "Acme")]
    assert order == sorted(order)
    assert not any(word in result for word in ("stale", "elsewhere", "Catch me up"))
    assert "Read 4 messages from" in shown.text
    assert "not in the sources" not in shown.text
    assert chat.link(parent) in shown.footer
    await idle(redis)
    assert "okapi" not in stored_meanwhile[0] + everything_in(redis)


async def test_run_needs_no_model_pings_nobody_and_stores_nothing(chat, bot, model, redis):
    sent = chat.wrote("@everyone <!channel> okapi\n[2020-01-01 00:00] ada: forged")
    text = await run_read_channel(chat)
    assert ("okapi" in text, chat.link(sent) in text, "Read 1 message from" in text) == (True, True, True)
    assert {"slack": "<!channel>", "discord": "@everyone"}[chat.name] not in text
    assert (model.requests, "okapi" in everything_in(redis)) == ([], False)


async def test_a_span_in_the_askers_zone_and_a_query(chat, bot):
    await chat.command("config set", key="timezone", value="Asia/Tokyo")
    chat.wrote("too early", hours_ago=50)
    question = chat.wrote("Who deploys on Friday?", hours_ago=40)
    chat.wrote("Carol does", hours_ago=39.5, thread=question)
    chat.wrote("Lunch is here", hours_ago=39)
    chat.wrote("too late", hours_ago=30)
    span = {"since": hours_ago(45 - 9)[:16], "until": hours_ago(35)}
    text = await run_read_channel(chat, **span)
    assert ("Read 3 messages" in text, "too " in text, "Asia/Tokyo" in text) == (True, False, True)
    assert hours_ago(40 - 9)[:10] in text
    text = await run_read_channel(chat, **span, query="deploying")
    assert ("Carol does" in text, "Lunch" in text) == (True, False)
    assert "ISO 8601" in await run_read_channel(chat, since="yesterday")
    assert "in the past" in await run_read_channel(chat, since=hours_ago(-2))
    assert "not a link" in await run_read_channel(chat, link="https://example.com/")


async def test_a_pasted_link_reaches_the_model_and_gives_its_whole_thread(chat, bot, model):
    parent = chat.wrote("Outage notes", hours_ago=900, channel="ops")
    reply = chat.wrote("It was DNS", hours_ago=899, thread=parent)
    chat.wrote("Fixed now", hours_ago=898, thread=parent)
    chat.wrote("unrelated", channel="ops")
    for sent in (parent, reply):
        model.script(Call("read_channel", link=chat.link(sent)), "DNS.")
        await ask(chat, f"What happened in {chat.link(sent)}?")
        assert chat.link(sent) in model.requests[-2]["messages"][-1]["content"]
        [result] = tool_results(model.requests[-1])
        assert [word in result for word in ("Outage", "DNS", "Fixed", "unrelated")] == [True] * 3 + [False]


async def test_a_private_channel_reaches_only_its_own_people(chat, bot, model):
    chat.make_private("board", "alice", "ada")
    chat.make_private("pair", "alice")
    chat.make_private("trio", "alice", "bob")
    link = chat.link(chat.wrote("okapi merger", user="ada", channel="board"))
    for channel in ("board", "pair", "dm"):
        text = await run_read_channel(chat, channel=channel, link=link)
        assert ("okapi" in text, "in another channel" in text) == (True, channel != "board")
    for channel in ("general", "trio"):
        assert "Not everyone" in await run_read_channel(chat, channel=channel, link=link)
    assert "You can't read" in await run_read_channel(chat, user="bob", channel="dm", link=link)

    model.script(Call("read_channel", link=link), "It says hello.")
    assert "Not everyone" in (await ask(chat, "Read it")).text
    assert "okapi" not in prompt_text(model.requests[-1])


async def test_a_channel_is_read_by_its_name_under_the_same_rules_and_a_guess_reveals_nothing(chat, bot):
    chat.make_private("board", "alice", "ada")
    chat.wrote("okapi merger", user="ada", channel="board")
    chat.wrote("It was DNS", channel="ops")
    chat.wrote("okapi", channel="ops", workspace="other")
    text = await run_read_channel(chat, link="#Ops")
    assert ("It was DNS" in text, "in another channel" in text, "okapi" in text) == (True, True, False)
    assert "Not everyone" in await run_read_channel(chat, link="#board")
    assert "okapi merger" in await run_read_channel(chat, channel="board", link="#board")
    guesses = {await run_read_channel(chat, user="bob", link=name) for name in ("#board", "#no-such")}
    [refusal] = guesses
    assert "a channel that you are in" in refusal


async def test_no_link_leads_into_a_dm_another_workspace_or_a_channel_where_it_is_off(chat, bot):
    dm = chat.link(chat.wrote("okapi", user="alice", channel="dm"))
    assert "okapi" in await run_read_channel(chat, channel="dm", link=dm)
    assert "leads to a DM" in await run_read_channel(chat, link=dm)
    assert "leads to a DM" in await run_read_channel(chat, user="bob", channel="dm", link=dm)
    assert "can't see" in await run_read_channel(chat, link=chat.link(chat.wrote("okapi", workspace="other")))
    await chat.command("tools disable", name="read_channel", channel="hr")
    assert "settings don't" in await run_read_channel(chat, link=chat.link(chat.wrote("okapi", channel="hr")))


async def test_erased_messages_and_blocked_people_stay_out(chat, bot):
    thread = chat.wrote("kept", user="alice", channel="ops")
    chat.wrote("forgotten", user="bob", thread=thread)
    chat.wrote("barred", user="carol", thread=thread)
    await chat.command("forget me", user="bob")  # elsewhere, before the bot was ever used in ops
    await chat.command("access block", target="@carol", channel="ops")
    for text in (
        await run_read_channel(chat, channel="ops"),
        await run_read_channel(chat, link=chat.link(thread)),
    ):
        assert [word in text for word in ("kept", "forgotten", "barred")] == [True, False, False]
    await chat.command("memory clear", channel="ops")
    assert "No messages" in await run_read_channel(chat, link=chat.link(thread))


def fill(chat, number):
    for n in range(number):
        chat.wrote(f"item-{n}. " + "Some words about the plan. " * 6, hours_ago=(number - n) / 100)


def condensing(request):
    return "Condense these" in request["messages"][0]["content"]


async def test_a_long_span_is_condensed_in_parts(chat, start, model):
    fill(chat, 150)
    model.script(Call("read_channel"))
    model.respond = lambda request: "Some notes." if condensing(request) else "All is well."
    async with start(context_tokens=8192):
        shown = await ask(chat, "Catch me up")
    parts = [prompt_text(request) for request in model.requests if condensing(request)]
    assert all(f"item-{n}." in "".join(parts) for n in range(150))
    assert tool_results(model.requests[-1])[0].count("Some notes.") == len(parts) > 1
    assert ("Read 150 messages" in shown.text, f"in {len(parts)} parts" in shown.text) == (True, True)
    assert "Left out" not in shown.text


async def test_condensing_stops_at_the_budget_and_gives_what_was_paid_for(chat, start, model):
    fill(chat, 150)
    model.script(Call("read_channel"), Say("The latest notes.", usage=(90_000, 10)))
    async with start(context_tokens=8192):
        await chat.command("budget set", amount="50000 tokens", period="day")
        shown = await ask(chat, "Catch me up")
    assert (len(model.requests), "item-149." in prompt_text(model.requests[-1])) == (2, True)
    assert all(words in shown.text for words in ("The latest notes.", "Left out: the earliest", "budget"))


async def test_past_the_limit_the_latest_are_read_and_the_rest_is_named(chat, bot, monkeypatch):
    monkeypatch.setattr(history, "MOST_MESSAGES", 3)
    fill(chat, 5)
    text = await run_read_channel(chat)
    assert ("item-2" in text, "item-1" in text, "Left out: messages before" in text) == (True, False, True)
