from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agent.fitting import fit
from bot.agent.prompt import Prompt, as_data, cut
from bot.messages import Exchange, Message, Note, Person, Remark, ToolCall
from bot.model.tokens import estimate_request

ALICE = Person(id="U1", name="alice")
texts = st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=12), st.integers(1, 300))
exchanges = st.builds(
    Exchange,
    id=st.uuids().map(str),
    message_id=st.just("m"),
    author=st.just(ALICE),
    question=texts,
    answer=texts,
    at=st.just(0.0),
)
remarks = st.builds(Remark, id=st.uuids().map(str), author=st.just(ALICE), text=texts, at=st.just(0.0))
notes = st.builds(Note, id=st.uuids().map(str), author=st.just(ALICE), text=texts, at=st.just(0.0))


@st.composite
def transcripts(draw):
    messages = []
    for step in range(draw(st.integers(0, 3))):
        calls = [ToolCall(id=f"{step}.{n}", name="t", arguments="{}") for n in range(draw(st.integers(1, 3)))]
        messages.append(Message(role="assistant", tool_calls=calls))
        messages += [Message(role="tool", tool_call_id=call.id, content=draw(texts)) for call in calls]
    return messages


prompts = st.builds(
    Prompt,
    system=st.just("Be brief."),
    question=st.just("The newest question"),
    dialogue=st.lists(exchanges | remarks, max_size=8),
    notes=st.lists(notes, max_size=3),
    recent=st.lists(exchanges, max_size=3),
    summary=texts,
)


@given(prompts, transcripts(), st.integers(0, 20_000))
def test_trimming_keeps_calls_with_their_results_and_the_newest_question(prompt, transcript, room):
    fitted = fit(prompt, transcript, room)
    opening, rest = fitted[: len(fitted) - len(transcript)], fitted[len(fitted) - len(transcript) :]
    assert [(m.tool_calls, m.tool_call_id) for m in rest] == [
        (m.tool_calls, m.tool_call_id) for m in transcript
    ]
    assert opening[-1].content.endswith("The newest question")
    assert [message.role for message in opening] == [
        "system",
        *["user", "assistant"] * (len(opening) // 2 - 1),
        "user",
    ]

    barest = [
        *prompt.opening(0),
        *(m.model_copy(update={"content": cut(m.content, 200)}) for m in transcript),
    ]
    assert estimate_request(fitted, ()) <= max(room, estimate_request(barest, ()))


@given(texts, st.integers(50, 500))
def test_a_cut_stays_within_its_limit_and_is_marked(text, limit):
    shortened = cut(text, limit)
    assert len(shortened) <= limit
    assert shortened == text or "characters left out" in shortened


@given(st.lists(st.sampled_from(["<", "/", " ", "data", "DATA", ">", "|", "im_end", "x"])).map("".join))
def test_data_cannot_close_its_own_tag_or_speak_for_the_template(text):
    inside = as_data(text).removeprefix("<data>").removesuffix("</data>").lower()
    assert "</data>" not in inside
    assert "<|im_end|>" not in inside


def test_memory_stays_bounded_in_a_huge_window():
    exchange = Exchange(
        id="1", message_id="m", author=ALICE, question="Why? " * 400, answer="Because. " * 400, at=0
    )
    prompt = Prompt(system="Be brief.", question="And?", dialogue=[exchange] * 40, recent=[exchange] * 6)
    assert estimate_request(fit(prompt, [], 1_000_000), ()) < 15_000


@pytest.mark.parametrize("long_text", ["10.0.0.1 GET /a?b=1 200\n" * 400, "长文本" * 1000])
def test_one_long_exchange_is_shortened_and_leaves_room_for_the_earlier_ones(long_text):
    def exchange(question, answer):
        return Exchange(id=question[:9], message_id="m", author=ALICE, question=question, answer=answer, at=0)

    dialogue = [exchange("My name is Zed", "Hello."), exchange(long_text, long_text)]
    small, large = (Prompt(system="", question="Shorter", dialogue=dialogue) for _ in range(2))
    _, _, asked, answered, _ = fit(small, [], 5000)
    assert "characters left out" in asked.content
    assert answered.content.startswith(long_text[:50])
    assert fit(replace(large, dialogue=[exchange(long_text, "Done.")]), [], 400_000)[0].content.endswith(
        long_text
    )


def test_a_summary_takes_its_room_from_the_exchanges():
    related = [
        Exchange(id=str(n), message_id="m", author=ALICE, question="word " * 20, answer="Noted.", at=0)
        for n in range(99)
    ]
    plain = Prompt("", "Why?", related=related)
    summarised = Prompt("", "Why?", related=related, summary="gist " * 200)
    without, with_one = (prompt.opening(100_000)[-1].content for prompt in (plain, summarised))
    assert summarised.summary in with_one
    assert len(with_one) < len(without) + 150
