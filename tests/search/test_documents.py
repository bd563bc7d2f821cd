import os

import pytest

from bot.commands import documents_add
from bot.messages import Conversation
from bot.search import documents
from bot.turn.documents import NOT_FOUND, covering
from tests.contract.support import everything_in
from tests.fakes.model import Call, tool_names
from tests.harness import running_core
from tests.search.support import VACATION, add_handbook, last_prompt, titles, written
from tests.terminal import terminal
from tests.tools.files.documents.samples import zipped
from tests.tools.files.samples import pdf


@pytest.fixture
async def say(backends):
    async with terminal(backends) as say:
        yield say


async def test_a_covered_question_and_its_follow_up_are_answered_from_passages(say, model):
    model.script("Hello.", "Employees get 28 days a year.", "They get no paid vacation.", "It is sunny.")
    await say("Hello")
    assert "docs" not in tool_names(model.requests[-1])
    assert "`handbook.md` is added in this channel" in (await add_handbook(say)).answer

    outcome = await say(VACATION)
    assert "28 days of paid vacation" in last_prompt(model)
    assert "docs" in tool_names(model.requests[-1])
    assert (titles(outcome), NOT_FOUND in outcome.answer) == (["handbook.md › Vacation"], False)

    assert titles(await say("and for contractors?")) == ["handbook.md › Contractors"]

    outcome = await say("What is the wifi password?")
    assert "found nothing" in last_prompt(model)
    assert (outcome.sources, outcome.answer.endswith(NOT_FOUND)) == ((), True)


async def test_a_small_model_reads_passages_with_no_tools_and_has_them_otherwise(backends, model):
    model.script("Employees get 28 days a year.", "They get no paid vacation.", "140.")
    async with terminal(backends, small_model="true") as say:
        await add_handbook(say)
        assert titles(await say(VACATION)) == ["handbook.md › Vacation"]
        await say("and for contractors?")
        await say("What is 28 times 5?")
    assert [bool(tool_names(body)) for body in model.requests] == [False, False, True]


async def test_small_talk_and_what_a_tool_answers_get_no_sources_and_no_note(say, model):
    await add_handbook(say)
    model.script("Fine.", "140.", Call("calculator", expression="7*4"), "28 legs.")
    for question in ("Hi, how are you today?", "What is 28 times 5?", "How many legs have seven cows?"):
        outcome = await say(question)
        assert (outcome.sources, NOT_FOUND in outcome.answer) == ((), False)
        assert "Passages from" not in last_prompt(model)


async def test_the_source_is_the_file_that_holds_the_answer(say, model, redis, tmp_path):
    wiki = {
        "a.md": "Parking permit: a parking permit is needed for parking.",
        "b.md": "Ask Priya at reception about a parking permit, or about anything else on the ground floor.",
        "tool.exe": b"MZ\0\0",
    }
    reply = await say("/docs add Office wiki", [written(tmp_path, "wiki.zip", zipped(wiki))])
    assert ("2 files" in reply.answer, "tool.exe" in reply.answer) == (True, True)
    assert "tool.exe" in (await say("/docs show office WIKI")).answer
    model.script("Priya.", Call("docs", query="parking permit"), "Ask Priya at reception.")
    assert titles(await say("Who has the parking permit?")) == ["b.md"]
    outcome = await say("Whom do I see about leaving my automobile?")
    assert (titles(outcome), NOT_FOUND in outcome.answer) == (["b.md"], False)
    assert "needed for parking" not in everything_in(redis)  # but packed, in the document itself


async def test_a_notion_page_is_cited_without_its_id(say, model, tmp_path):
    export = zipped({f"IT {'a' * 32}/Wifi {'0f' * 16}.md": "The wifi password is otter."})
    await say("/docs add", [written(tmp_path, "export.zip", export)])
    model.script("It is otter.")
    assert titles(await say("What is the wifi password?")) == ["IT/Wifi.md"]


async def test_other_replicas_follow_a_replacement_a_failure_a_removal_and_undo(say, backends, tmp_path):
    async with terminal(backends) as other:

        async def found():
            return (await other("/run docs door code")).answer

        await say(
            "/docs add --workspace", [written(tmp_path, "door.pdf", pdf("Intro", "The door code is 1111"))]
        )
        assert "door.pdf, page 2" in await found()
        await say("/docs add --workspace", [written(tmp_path, "door.pdf", pdf("The door code is 2222"))])
        failed = await say("/docs add --workspace", [written(tmp_path, "door.pdf", b"%PDF-1.4 broken")])
        assert (failed.status, "stays as it was" in failed.answer) == ("refused", True)
        assert ("1111" in await found(), "2222" in await found()) == (False, True)

        await add_handbook(say, "/docs add --workspace")
        assert "`--workspace`" in (await say("/docs remove door.pdf")).answer
        await say("/docs remove door.pdf --workspace")
        assert "No results" in await found()
        assert "removed the document door.pdf" in (await say("/history")).answer
        await say("/undo")
        assert "2222" in await found()


async def test_terms_stored_by_another_release_are_worked_out_anew(say, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(documents, "_ANALYSER", "older")
        older.setattr(documents, "analysis_of", lambda _: "english nonsense")
        await add_handbook(say)
    assert "4410" in (await say("/run docs stolen")).answer


async def test_who_a_document_reaches(say, backends, tmp_path):
    await add_handbook(say)
    await say("/docs add --workspace", [written(tmp_path, "all.txt", "The vacation party is in June.")])
    for erase in ("/forget me", "/memory clear"):
        await say(erase)
    assert "28 days" in (await say("/run docs vacation")).answer
    async with terminal(backends, channel="other") as other:
        found = (await other("/run docs vacation")).answer
        assert ("June" in found, "28 days" in found) == (True, False)
        await other("/config set outsiders on")
        assert "June" not in (await other("/run docs vacation")).answer
        assert "`outsiders` is on" in (await other("/docs list")).answer


async def test_nothing_is_looked_up_while_the_tool_is_off(say, model):
    await add_handbook(say)
    await say("/tools disable docs")
    model.script("No idea.")
    assert (await say(VACATION)).answer == "No idea."
    assert "28 days" not in last_prompt(model)


async def test_telling_what_is_covered_needs_no_model(say, backends, model):
    await add_handbook(say)
    for share, expected in ((0.45, [True, True, False, False]), (1, [True, False, False, False])):
        async with running_core(backends, docs_coverage=share) as core:
            rules = await core.services.rules(
                Conversation(platform="terminal", workspace="local", channel="default")
            )
            questions = (VACATION, "Whom do I call about a stolen laptop?", "Who won the cup?", "Thanks!")
            assert [bool(await covering(core.services, rules, each)) for each in questions] == expected
    assert model.requests == []


async def test_limits_and_the_quota(backends, tmp_path, monkeypatch):
    async with terminal(backends, workspace_files_mb=1) as say:
        noise = " ".join(os.urandom(30).hex() for _ in range(40_000))
        assert "quota of 1 MB" in (await say("/docs add", [written(tmp_path, "big.txt", noise)])).answer
        monkeypatch.setattr(documents_add, "DOCUMENT_CHARACTERS", 100)
        assert "limit of 100 characters" in (await add_handbook(say)).answer
        assert "no documents here" in (await say("/docs list")).answer
        assert "attach files" in (await say("/docs add notes")).answer


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Staff handbook", ("Staff handbook", "")),
        ("notes.md", ("notes.md", "")),
        ("https://a.example/x?y=1", ("", "https://a.example/x?y=1")),
        ("“My wiki” <https://a.example/x|a.example>", ("My wiki", "https://a.example/x")),
        ("faq [the FAQ](https://a.example/(x))", ("faq", "https://a.example/(x)")),
        ("faq a.example/faq", ("faq", "https://a.example/faq")),
    ],
)
def test_a_name_and_a_link_as_people_type_them(typed, expected):
    assert documents_add._name_and_link(typed) == expected


async def test_an_answer_from_memory_or_a_task_gets_no_source_and_no_note(say, model):
    await add_handbook(say)
    model.script("Noted.", "It is tulip.", "Priya.", "Leaves fall.")
    await say("Our wifi password is tulip, and Priya has the most days of vacation.")
    for question in ("What is the wifi password?", "Who has days of vacation?", "Can you write a haiku?"):
        outcome = await say(question)
        assert (outcome.sources, NOT_FOUND in outcome.answer) == ((), False)


async def test_a_source_follows_the_answer_and_not_the_words_of_the_question(say, model):
    await add_handbook(say)
    model.script("The documents don't say that.", Call("docs", query="days of vacation"), "Achtundzwanzig.")
    outcome = await say(VACATION)
    assert (outcome.sources, NOT_FOUND in outcome.answer) == ((), True)
    outcome = await say("Wie lang ist mein Urlaub?")
    assert (titles(outcome), NOT_FOUND in outcome.answer) == (["handbook.md › Vacation"], False)


async def test_a_question_that_is_asked_again_keeps_its_source(say, model):
    await add_handbook(say)
    model.script("A generous amount.", "A generous amount.")
    assert [titles(await say(VACATION)) for _ in range(2)] == [["handbook.md › Vacation"]] * 2
