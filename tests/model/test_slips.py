import pytest

from bot.model.slips import asks_to_see_a_call, slip_in

CALL = '{"name": "search", "arguments": {"q": "tides"}}'


@pytest.mark.parametrize(
    "reply",
    [
        "Let me check the forecast for you.",
        "Good question! I’ll search for the latest figures now:",
        "Sure, I'm going to run the numbers. One moment, please.",
        "I don't have that to hand. Let me quickly look it up…",
        "Let me see if the wiki has it.",
        "Sure, one moment while I calculate that.",
        "Searching for the timetable...",
        "I'm checking that now.",
        "Give me a moment.",
        "Déjame buscarlo.",
        "Ich schaue kurz nach.",
        "Je vais vérifier cela.",
        "让我查一下。",
        f"Here goes:\n```json\n{CALL}\n```\nThat should find it.",
        'I need data. {"arguments": {"q": "tides"}, "tool": "functions.search"}',
        '[TOOL_CALLS]no_such_tool[ARGS]{"q": 1}',
        '<|begin_tool_call|>{"use": "it"}',
        "thought\nThe user wants tides. High tide is at 6.",
    ],
)
def test_no_answer(reply):
    assert slip_in(reply, "When is high tide?", ["search"])


@pytest.mark.parametrize(
    "reply",
    [
        "NO_REPLY",
        "",
        "One second.",
        "It is at 6. Let me know if you need more.",
        "Let me check. It is at 6.",
        "Let me calculate: 3 + 3 = 6.",
        "Tell me the port and I'll look it up.",
        "If you name a port, I will search for it.",
        "Shall I check? Or let me check another port?",
        "I'll look forward to it!",
        "I'll remember that.",
        "Checking accounts pay no interest.",
        "Looking good!",
        'You could say "Let me check that."',
        '{"name": "Ada", "parameters": {"age": 3}}',
        "The <tool_call> tag starts one.",
        "<tools><hammer/></tools>",
    ],
)
def test_an_answer(reply):
    assert slip_in(reply, "When is high tide?", ["search"]) is None


def test_json_that_was_asked_for_is_an_answer():
    assert slip_in(f"Like so: {CALL}", "Show me that as JSON", ["search"]) is None
    assert asks_to_see_a_call("What JSON would call your search tool?")
    assert not asks_to_see_a_call("Count the calls in log.json")
