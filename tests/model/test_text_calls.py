import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.text_calls import CallGuard, recover_calls
from tests.fakes.model import Say
from tests.model.support import SEARCH, calls_of

TOOLS = {"search": SEARCH}
JSON = '{"name": "search", "arguments": {"q": "7", "limit": 2}}'
ARGUMENTS = '{"q": "7", "limit": 2}'
XML = "<function=search>\n<parameter=q>\n7\n</parameter>\n<parameter=limit>\n2\n</parameter>\n</function>"
TAGGED = f"<tool_call>\n{JSON}\n</tool_call>"


def shown(text):
    guard = CallGuard()
    return "".join(map(guard.feed, text))


@pytest.mark.parametrize(
    "text",
    [
        TAGGED,
        f"<tool_call>{JSON}",
        f"<tools>\n{JSON}\n</tools>",
        f"<tool_call>\n{XML}\n</tool_call>",
        XML,
        '<function=search>{"q": "7", "limit": 2}</function>',
        JSON,
        f"[\n {JSON}]",
        JSON.replace("arguments", "parameters"),
        f"```json\n{JSON}\n```",
        f"```\n{JSON}\n```",
        "```tool_code\nprint(default_api.search(q='7', limit=2))\n```",
        "```tool_code\nsearch('7', 2)\n```",
        f"[TOOL_CALLS][{JSON}]",
        f"[TOOL_CALLS]search[ARGS]{ARGUMENTS}",
        f"[TOOL_CALLS]search{ARGUMENTS}",
        f"<|python_tag|>{JSON}<|eom_id|>",
        "<|python_tag|>search.call(q='7', limit=2)",
        "<|tool_call_start|>[search(q='7', limit=2)]<|tool_call_end|>",
        "<tool_call>search\n<arg_key>q</arg_key>\n<arg_value>7</arg_value>"
        "<arg_key>limit</arg_key><arg_value>2</arg_value>\n</tool_call>",
        '<function_calls><invoke name="search"><parameter name="q">7</parameter>'
        '<parameter name="limit">2</parameter></invoke></function_calls>',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0<|tool_call_argument_begin|>"
        f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
        f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>search\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>",
        f"<|channel|>commentary to=functions.search <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
        '<|tool_call>call:search{q:<|"|>7<|"|>,limit:2}<tool_call|>',
        f'{{"tool": "functions.search", "args": {ARGUMENTS}}}',
        f'{{"tool_calls": [{{"type": "function", "function": {JSON}}}]}}',
    ],
)
def test_a_call_is_recovered_and_never_shown(text):
    prose, calls = recover_calls(text, TOOLS)
    assert [(name, json.loads(arguments)) for name, arguments in calls] == [
        ("search", {"q": "7", "limit": 2})
    ]
    assert prose == shown(text) == ""
    assert recover_calls(text, {}) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        f"Write `{TAGGED}` for that.",
        f"```xml\n{TAGGED}\n```",
        f"A call looks like {JSON}",
        '{"name": "search"}',
        '{"name": "search", "description": "A schema", "parameters": {}}',
        "```tool_code\nprint(2 - 5)\n```",
        "```tool_code\nsearch(q=open('x'))\n```",
        "The <tool_call> tag starts one.",
        "<tools><hammer/></tools>",
    ],
)
def test_text_that_is_no_call_stays(text):
    assert recover_calls(text, TOOLS) == (text, [])


def test_broken_arguments_are_passed_on_broken():
    text = '<tool_call>{"name": "search", "arguments": {"q": 7 7}}</tool_call>'
    assert recover_calls(text, TOOLS) == ("", [("search", '{"q": 7 7}')])


def test_a_call_cut_short_is_neither_run_nor_shown():
    assert recover_calls(f"Wait. <tool_call>{XML[:36]}", TOOLS, cut_short=True) == ("Wait. ", [])


@pytest.mark.parametrize("text", ["[A link](x) first", "```python\nx = {}\n```\nDone", "a < b"])
def test_ordinary_text_is_not_held(text):
    assert shown(text) == text


FRAGMENTS = [
    JSON,
    XML,
    "<tool_call>",
    "</tool_call>",
    "<function=",
    "[TOOL_CALLS]",
    "search",
    "```",
    "tool_code",
    "search(",
    *'{}[]")\n a',
]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_any_text_gives_offered_calls_or_is_left_alone(text):
    prose, calls = recover_calls(text, TOOLS)
    assert {name for name, _ in calls} == {"search"} if calls else prose == text
    assert text.startswith(shown(text))


async def test_written_calls_become_real_ones(chat):
    text = f"<think>{TAGGED}</think>Looking.\n{TAGGED}{TAGGED}"
    reply = await chat.ask(Say(text, chunks=40, delay=0.001))
    assert calls_of(reply) == [("search", '{"q": "7", "limit": 2}')] * 2
    assert chat.sink.ever.strip() == reply.message.content == "Looking."


async def test_a_json_answer_arrives_in_the_end(chat):
    assert (await chat.ask('{"answer": 42}')).message.content == chat.sink.ever == '{"answer": 42}'
