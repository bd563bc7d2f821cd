"""An answer that rests on sources has its quotations and figures checked."""

from tests.contract.support import ask
from tests.fakes.model import Call

MARK = " (⚠️ not in the sources)"


async def test_an_invented_figure_is_marked_and_stays_so_when_repeated(chat, bot, model):
    model.script(
        Call("wikipedia", query="Tom M. Mitchell 4711"),
        Call("calculator", expression="4711"),
        Call("calculator", expression="400 + 77"),
        "He wrote 4,711 papers, 477 of them alone, and not 815.",
        "As I said, 4711 papers. A year has 365 days.",
    )
    sent = await chat.say("Did Tom M. Mitchell write 815 papers?")
    assert (await chat.answer(sent)).text == f"He wrote 4,711{MARK} papers, 477 of them alone, and not 815."
    again = await ask(chat, "Say that again", thread=sent)
    assert again.text == f"As I said, 4711{MARK} papers. A year has 365 days."


async def test_an_attached_document_is_a_source_while_answers_draw_on_it(chat, bot, model):
    model.script(
        Call("attachment", query="leave 45"),
        "Staff get 28 days, or 45 days.",
        "Staff get paid leave of 31 days.",
        "Everest is 8,849 m high.",
    )
    sent = await chat.say("How much?", files={"rules.txt": b"Staff get twenty-eight days of paid leave."})
    assert (await chat.answer(sent)).text == f"Staff get 28 days, or 45 days{MARK}."
    assert MARK in (await ask(chat, "Sure?", thread=sent)).text
    assert MARK not in (await ask(chat, "And Everest?", thread=sent)).text


async def test_an_answer_with_no_sources_is_left_alone(chat, bot, model):
    model.script(
        Call("calculator", expression="2 + 2"), 'It is 4. In 1949 Orwell wrote "two and two make five".'
    )
    assert MARK not in (await ask(chat, "Two and two?")).text


async def test_an_answer_from_added_documents_is_checked_with_no_tool_call(chat, bot, model):
    await chat.command("docs add", files={"handbook.md": b"# Leave\n\nStaff get 28 days of paid leave."})
    model.script('Staff get 28 days, and "leave never runs out".')
    answer = await ask(chat, "How many days of paid leave do staff get?")
    assert answer.text == f'Staff get 28 days, and "leave never runs out"{MARK}.'
