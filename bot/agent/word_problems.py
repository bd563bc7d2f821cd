"""Has a small model solve a word problem with a program, in place of the call that it made.

Asked for a tool call, such a model crams the problem into one expression, and often gets it wrong.
Asked for nothing but a program, it takes one step at a time. It will not choose that route by itself.
"""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.agent.arguments import parse_arguments
from bot.agent.prompt import Prompt, said
from bot.messages import Message, ToolCall
from bot.model.protocol import ModelError, ModelRequest, Unseen
from bot.tool import ToolContext, ToolError

if TYPE_CHECKING:
    from bot.agent.scope import Scope

_RUNNER = "python"
_INSTRUCTIONS = (
    "Write a short Python program that solves the problem and prints the answer. "
    "Give each quantity a named variable, and explain each step in a comment before it. "
    "Use the numbers exactly as given, even if they seem odd, and let Python do all the arithmetic. "
    "For dates, first work out which day is today in the problem; only if it does not say, use date.today(). "
    "Reply with the program alone."
)
_EXAMPLES = {
    "A printer does 40 pages a minute. After 15 minutes it jams, and then runs 25% slower. "
    "How many minutes does a job of 1830000 pages take?": """\
# Before the jam, it prints at full speed.
speed = 40
pages_before_jam = speed * 15
# The remaining pages are printed 25% slower.
pages_left = 1830000 - pages_before_jam
slow_speed = speed * (1 - 0.25)
minutes_after_jam = pages_left / slow_speed
# The question asks for the whole time.
total_minutes = 15 + minutes_after_jam
print(total_minutes)""",
    "Our launch is on 9 June 2015, which is tomorrow. What was the date three weeks ago?": """\
from datetime import date, timedelta
launch = date(2015, 6, 9)
# First find today. The launch is tomorrow, so today is one day before it.
today = launch - timedelta(days=1)
# The question asks for three weeks before today.
answer = today - timedelta(weeks=3)
print(answer)""",
    "Ravi closed 12 tickets, which is 3 fewer than Mia. Lee closed twice as many as Mia. "
    "How many did the three close?": """\
ravi = 12
# Ravi closed 3 fewer than Mia, so Mia closed 3 more than Ravi.
mia = ravi + 3
# Lee closed twice as many as Mia.
lee = 2 * mia
# The question asks for all three together.
total = ravi + mia + lee
print(total)""",
    "We signed the lease on 3/25/2011, and it is now exactly 4 years old. What is today's date?": """\
from datetime import date, timedelta
signed = date(2011, 3, 25)
# First find today. The lease is 4 years old, so today is 4 years after the signing.
today = signed.replace(year=signed.year + 4)
# The question asks for today.
print(today)""",
}
OPENING = (
    Message(role="system", content=_INSTRUCTIONS),
    *(
        message
        for problem, program in _EXAMPLES.items()
        for message in (
            Message(role="user", content=problem),
            Message(role="assistant", content=f"```python\n{program}\n```"),
        )
    ),
)

_LONGEST_PROBLEM = 1_500
_PROGRAM_TOKENS = 600
_PREMISE = re.compile(r"(?s:.+)[.!?]\s+(?=\S)|(?i:if|suppose|given|when) .+, ")
_CODE = re.compile(r"`|[a-z]\(")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_QUANTITY = re.compile(
    rf"{_NUMBER.pattern}|\b(?:half|twice|two|three|four|five|six|seven|eight|nine|ten|dozen)\b", re.IGNORECASE
)
_EVERYDAY_NUMBERS = {0, 1, 2}  # as in "twice", or 1 + 0.2
_FUNCTION = re.compile(r"\b(?!date\()(\w+)\(")  # date() is usually Python's own
_PROGRAM = re.compile(r"```(?:python3?|py)?\n(.+?)\n?```", re.DOTALL)


async def with_program(scope: "Scope", prompt: Prompt, reply: Message) -> Message:
    """The model's first reply, with a program in place of its calls if that suits and one can be had."""
    turn = scope.turn
    question = prompt.question.removeprefix(said(turn.incoming.author.label, ""))
    if not is_word_problem(question) or _may_draw_on_more(reply, question, prompt):
        return reply
    if not await _program_could_do(scope, reply):
        return reply
    messages = [*OPENING, Message(role="user", content=question)]
    request = ModelRequest(messages, [], min(turn.max_output_tokens, _PROGRAM_TOKENS))
    with suppress(ModelError):
        written = await (await turn.model()).complete(request, Unseen())
        if program := _PROGRAM.search(written.message.content):
            arguments = json.dumps({"code": program[1]}, ensure_ascii=False)
            call = ToolCall(id=reply.tool_calls[0].id, name=_RUNNER, arguments=arguments)
            return Message(role="assistant", tool_calls=(call,))
    return reply


def is_word_problem(question: str) -> bool:
    """Whether it states a quantity before it asks. Somebody's own code is not to be rewritten."""
    if len(question) > _LONGEST_PROBLEM or _CODE.search(question):
        return False
    premise = _PREMISE.match(question)
    return bool(premise and _QUANTITY.search(premise[0]))


def _may_draw_on_more(reply: Message, question: str, prompt: Prompt) -> bool:
    """Than the question, which is all that the program is written from."""
    is_follow_up = prompt.dialogue and len(_QUANTITY.findall(question)) < 2
    used = _numbers(" ".join(call.arguments for call in reply.tool_calls))
    recalled = (used & _numbers(prompt.context)) - _numbers(question) - _EVERYDAY_NUMBERS
    return bool(is_follow_up or recalled or prompt.attachments)


async def _program_could_do(scope: "Scope", reply: Message) -> bool:
    asked, policy = scope.turn.incoming, await scope.turn.policy()
    grants = scope.grants(policy)
    if any(name not in grants or grants[name].ask for name in (_RUNNER, *(c.name for c in reply.tool_calls))):
        return False
    for call in reply.tool_calls:
        grant = grants[call.name]
        context = ToolContext(asked.conversation, asked.author, policy.timezone, grant.options)
        try:
            arguments = parse_arguments(call.arguments)
        except ToolError:
            return False
        calls_tools = grants.keys() & _FUNCTION.findall(" ".join(map(str, arguments.values())))
        if calls_tools or not grant.tool.is_plain_arithmetic(arguments, context):
            return False
    return True


def _numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}
