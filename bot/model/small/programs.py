"""Has a small model solve a word problem with a program, in place of the call that it made.

Asked for a tool call, such a model crams the problem into one expression, and often gets it wrong.
Asked for nothing but a program, it takes one step at a time. It will not choose that route by itself.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace

from bot.messages import Message, ToolCall
from bot.model.profile import ReplyContext
from bot.model.protocol import ModelError, ModelReply
from bot.model.small.examples import INSTRUCTIONS, PROGRAMS
from bot.model.small.wording import asks_for_date, is_word_problem, numbers, quantities

_PROGRAM_TOKENS = 600
_EVERYDAY_NUMBERS = {0, 1, 2}  # as in "twice", or 1 + 0.2
_CONVERSION = re.compile(r" (?:in|to|as) [^\d\s(]", re.IGNORECASE)
_FUNCTION = re.compile(r"(\w+)\(")
_PROGRAM = re.compile(r"```(?:python3?|py)?\n(.+?)\n?```", re.DOTALL)


async def with_program(reply: ModelReply, context: ReplyContext) -> ModelReply:
    """The reply with a program in place of its calls, if that suits and one can be had."""
    calls = reply.message.tool_calls
    if not (_needs_only_the_question(reply, context) and all(_is_arithmetic(c, context) for c in calls)):
        return reply
    messages = [Message(role="system", content=INSTRUCTIONS)]
    for problem, program in PROGRAMS.items():
        messages.append(Message(role="user", content=problem))
        messages.append(Message(role="assistant", content=f"```python\n{program}\n```"))
    messages.append(Message(role="user", content=context.question))
    with suppress(ModelError):
        written = await context.ask_afresh(messages, _PROGRAM_TOKENS)
        if code := _PROGRAM.search(written.message.content):
            arguments = json.dumps({"code": code[1]}, ensure_ascii=False)
            call = ToolCall(id=calls[0].id, name="python", arguments=arguments)
            return replace(reply, message=Message(role="assistant", tool_calls=(call,)))
    return reply


def _needs_only_the_question(reply: ModelReply, context: ReplyContext) -> bool:
    """Which is all that the program is written from."""
    question = context.question
    if context.transcript or context.has_files or context.is_sub_agent:
        return False
    if not is_word_problem(question) or asks_for_date(question):
        return False
    used = numbers(" ".join(call.arguments for call in reply.message.tool_calls))
    recalled = (used & numbers(context.background())) - numbers(question) - _EVERYDAY_NUMBERS
    return not (recalled or (context.is_follow_up and len(quantities(question)) < 2))


def _is_arithmetic(call: ToolCall, context: ReplyContext) -> bool:
    """A program knows no units, and must not get round an approval."""
    if not {call.name, "python"} <= set(context.preapproved_tools):
        return False
    if call.name == "calculator":
        return not _CONVERSION.search(call.arguments)
    return call.name == "python" and set(_FUNCTION.findall(call.arguments)).isdisjoint(context.tools)
