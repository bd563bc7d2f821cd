import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.thinking import ThinkFilter
from tests.fakes.model import Say
from tests.model.support import connected


def answer(pieces, *, cut_short=False, starts_thinking=False):
    thinking, text = ThinkFilter(starts_thinking=starts_thinking), ""
    for piece in pieces:
        new = thinking.feed(piece)
        text = new if thinking.retracted else text + new
        thinking.retracted = False
    return text + thinking.finish(cut_short=cut_short)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>plan</think>42", "42"),
        ("<thinking>a</think>b</thinking>42", "42"),
        ("4<think>plan</think>2", "42"),
        ("plan</think>42", "42"),
        ("[THINK]plan[/THINK]42", "42"),
        ("◁think▷plan◁/think▷42", "42"),
        ("<|channel>thought\nplan<channel|>42", "42"),
        ("plan<channel|>42", "42"),
        ("<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>final<|message|>42", "42"),
        ("42<|end|>", "42"),
        ("<think>plan</think>4</think>2", "42"),
        ("<think>never closed", ""),
        ("42\n<think>never closed</thi", "42\n"),
        ("Use `<think>` and `</think>`.", None),
        ("```xml\n<think>example</think>\n```", None),
        ("Qwen writes a <think> tag first.", None),
        ("1 < 2 and <b>3</b> <thi", None),
    ],
)
def test_cases(text, expected):
    assert answer([text]) == answer(text) == (text if expected is None else expected)


FRAGMENTS = [
    "<think>",
    "</think>",
    "<thought>",
    "</thought>",
    "[THINK]",
    "[/THINK]",
    "<|end|>",
    "[",
    "<",
    "</",
    "thi",
    "nk>",
    "`",
    "\n",
    " ",
    "a",
]


@given(st.lists(st.sampled_from(FRAGMENTS)), st.booleans(), st.booleans())
def test_how_text_is_cut_makes_no_difference(pieces, cut_short, starts_thinking):
    options = {"cut_short": cut_short, "starts_thinking": starts_thinking}
    text = "".join(pieces)
    assert answer([text], **options) == answer(pieces, **options) == answer(text, **options)


@given(st.text("<>/`thnk \n"), st.text("<>/`abc \n"), st.integers(1, 9))
def test_reasoning_never_comes_out(reasoning, text, size):
    whole = f"<think>{reasoning}</think>{text}"
    thinking = ThinkFilter()
    shown = [thinking.feed(whole[start : start + size]) for start in range(0, len(whole), size)]
    assert "".join(shown) + thinking.finish(cut_short=False) == text


@pytest.mark.parametrize("ending", ["ink", "ought"])
async def test_tags_across_chunks_never_reach_the_sink(either, ending):
    pieces = ["<th", f"{ending}>plan</th", f"{ending}>", "\n\n42"]
    reply = await either.ask(Say("".join(pieces), chunks=pieces, delay=0.001))
    assert either.sink.ever == reply.message.content == "42"


async def test_a_lone_closing_tag_is_expected_from_then_on(chat):
    untagged = Say("my plan </think> 42", delay=0.005)
    assert (await chat.ask(untagged)).message.content == chat.sink.text == "42"
    assert (await chat.ask(untagged)).message.content == chat.sink.ever == "42"
    assert (await chat.ask(Say("my long plan", finish="length"))).message.content == chat.sink.ever == ""
    assert (await chat.ask("Just 42")).message.content == chat.sink.ever == "Just 42"


async def test_some_models_are_known_to_leave_out_the_opening_tag():
    async with connected(name="deepseek-r1:8b") as rig:
        await rig.ask(Say("my plan </think> 42", delay=0.005))
        assert rig.sink.ever == "42"
        assert (await rig.ask(Say("Cut", reasoning="plan", finish="length"))).message.content == "Cut"
