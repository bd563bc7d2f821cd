"""What is read from a message, as a question and as context."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.slack import files
from adapters.slack.content import read
from bot.common.errors import Refused
from bot.common.retry import Retry
from tests.fakes.slack.state import BOT_USER


def words(text, **style):
    return {"type": "text", "text": text, "style": style}


def section(*elements, kind="section"):
    return {"type": f"rich_text_{kind}", "elements": list(elements)}


def rich(*parts):
    return {"type": "rich_text", "elements": list(parts)}


def raw(text):
    return {"type": "raw_text", "text": text}


def test_a_persons_rich_text_is_not_read_twice():
    blocks = [rich(section({"type": "user", "user_id": BOT_USER}, words(" a < b?")))]
    assert read({"text": f"<@{BOT_USER}> a &lt; b?", "blocks": blocks}, BOT_USER) == ("a < b?", ())


def test_an_alert_in_rich_text_is_read_with_its_lists_links_and_code():
    link = {"type": "link", "url": "https://ci.example/1?a=1&b=2", "text": "run 1"}
    steps = section(section(words("lint")), section(words("test", strike=True)), kind="list")
    alert = rich(
        section(words("Build failed: "), link, {"type": "emoji", "name": "x"}),
        steps | {"style": "ordered"},
        section(words("if a<b && c>d"), kind="preformatted"),
    )
    assert read({"bot_id": "B1", "text": "Build failed", "blocks": [alert]})[0] == (
        "Build failed: [run 1](https://ci.example/1?a=1&b=2):x:\n"
        "1. lint\n2. ~~test~~\n```\nif a<b && c>d\n```"
    )


def test_an_alerts_text_stays_if_its_blocks_lack_it():
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Queue <eu>"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Depth:* 912"}]},
        {"type": "actions", "elements": [{"type": "button", "value": "ack"}]},
    ]
    assert read({"bot_id": "B1", "text": "Sev 2", "blocks": blocks})[0] == "Sev 2\nQueue <eu>\n*Depth:* 912"


def test_blocks_inside_blocks_are_read():
    def said(text):
        return {"type": "section", "text": {"type": "mrkdwn", "text": text}}

    task = {"type": "task_card", "title": "Migrate", "output": rich(section(words("3 rows failed")))}
    blocks = [
        {"type": "container", "title": raw("Incident"), "child_blocks": [said("db-3 is down")]},
        {"type": "layout", "rows": [{"items": [{"block": said("left")}, {"block": said("right")}]}]},
        {"type": "plan", "title": "Steps", "tasks": [task]},
    ]
    expected = ["Incident", "db-3 is down", "left", "right", "Steps", "Migrate", "3 rows failed"]
    assert read({"bot_id": "B1", "blocks": blocks})[0].splitlines() == expected


def test_a_date_is_read_and_an_odd_element_loses_nothing_else():
    dates = [{"type": "date", "timestamp": stamp} for stamp in (1_700_000_000, 10**30)]
    alert = rich(section(words("Due "), *dates, {"type": "emoji"}))
    assert read({"bot_id": "B1", "blocks": [alert]})[0].startswith("Due 2023-11-14 22:13 UTC")


def test_a_pasted_table_keeps_its_columns():
    rows = [
        [raw("Item"), raw("In"), raw("Out")],
        [rich(section(words("nuts | bolts"))), None, {"type": "raw_number", "value": 0}],
    ]
    pasted = {"blocks": [{"type": "table", "rows": rows}], "fallback": "[no preview available]"}
    assert read({"text": "Total?", "attachments": [pasted]})[0] == (
        "Total?\n> | Item | In | Out |\n> |---|---|---|\n> | nuts \\| bolts |  | 0 |"
    )


@pytest.mark.parametrize(
    "body",
    [
        {"text": "/pause\nR&amp;D moves"},
        {"message_blocks": [{"message": {"blocks": [rich(section(words("/pause\nR&D moves")))]}}]},
    ],
)
def test_a_forward_is_quoted_and_brings_its_files(body):
    plan = {"id": "F1", "name": "plan.pdf"}
    forward = {"is_share": True, "author_name": "Noor", "from_url": "https://a.example", "files": [plan]}
    preview = {"from_url": "https://example.org", "title": "Buy now"}
    text, [file] = read({"text": "", "attachments": [forward | body, preview]})
    assert (text, file.name) == ("> Forwarded from Noor:\n> /pause\n> R&D moves", "plan.pdf")


@pytest.mark.parametrize(
    ("text", "shown", "quoted"),
    [
        ("New alert", "Disk at 97%", "> New alert\n> Disk at 97%"),
        ("The lease ends in", "The lease ends in May", "> The lease ends in May"),
        ("See <#C1|ops>", "See", "> See #ops"),
    ],
)
def test_a_forward_is_read_whole_where_its_text_is_only_a_summary(text, shown, quoted):
    original = {"message": {"blocks": [rich(section(words(shown)))]}}
    forward = {"is_share": True, "text": text, "message_blocks": [original]}
    assert read({"attachments": [forward]})[0] == f"> Forwarded:\n{quoted}"


def test_a_deleted_file_is_no_file():
    assert read({"text": "Oops", "files": [{"id": "F1", "mode": "tombstone"}]}) == ("Oops", ())


@given(st.text("<>&|@!#;ltgamp é"))
def test_rich_text_reads_as_it_is_shown(text):
    assert read({"bot_id": "B1", "blocks": [rich(section(words(text)))]})[0] == text.strip()
    assert read({"text": html.escape(text, quote=False)})[0] == text.strip()


async def test_a_mention_inside_a_forward_calls_nobody(adapter, slack, core):
    await slack.say("look", mention=False, attachments=[{"is_share": True, "text": f"<@{BOT_USER}> hi"}])
    assert core.received == []


@pytest.mark.parametrize("in_thread", [False, True])
async def test_files_that_a_mention_event_lacks_are_fetched(slack, core, surface, in_thread):
    thread = slack.write("root", mention=False)[0] if in_thread else None
    _, events = slack.write("sum it", files={"q3.csv": b"1"}, thread=thread)
    await slack.emit(next(event for event in events if event["type"] == "app_mention"))
    whole = await surface.complete(core.last)
    assert (core.last.files, whole.text, [file.name for file in whole.files]) == ((), "sum it", ["q3.csv"])


async def test_a_connect_stub_gets_its_name(slack, surface, ask):
    file = slack.state.add_file("terms.csv", b"a,b", slack.url)
    stub = {"files": [{"id": file["id"], "file_access": "check_file_info"}]}
    root, [event] = slack.write("", channel="dm")
    slack.state.messages[root.id].data.update(stub)
    _, incoming = await ask(thread=root)
    [remark] = await surface.read_thread(incoming)
    [own] = (await surface.complete(incoming.model_copy(update={"files": read(event | stub)[1]}))).files
    assert remark.files == (own,)
    assert (own.name, await surface.download(incoming, own, 100)) == ("terms.csv", b"a,b")


def test_a_short_clip_is_read_as_its_transcript():
    transcription = {"status": "complete", "preview": {"content": "Call the vet.", "has_more": False}}
    clip = {"id": "F1", "name": "audio.m4a", "transcription": transcription}
    assert read({"files": [clip]}) == ("[transcript of a clip] Call the vet.", ())


async def test_a_clips_transcript_is_waited_for_and_read_whole(slack, surface, ask, monkeypatch):
    monkeypatch.setattr(files, "_TRANSCRIBING", Retry(first=0.01, tries=2))
    _, incoming = await ask()
    clip = slack.state.add_file("audio.m4a", b"\x00sound", slack.url)
    clip["transcription"] = {"status": "processing"}
    _, [file] = read({"files": [clip]})
    for status, reason in (("processing", "still transcribing"), ("failed", "no transcript")):
        clip["transcription"] = {"status": status}
        with pytest.raises(Refused, match=reason):
            await surface.download(incoming, file, 1000)
    captions = b"WEBVTT\n\n1\n00:00.000 --> 00:02.000\nWe need\n\n2\n00:02.000 --> 00:03.000\n40\n"
    clip["vtt"] = slack.state.add_file("audio.vtt", captions, slack.url)["url_private"]
    clip["transcription"] = {"status": "complete", "preview": {"content": "We need", "has_more": True}}
    assert await surface.download(incoming, file, 1000) == b"We need\n40"
