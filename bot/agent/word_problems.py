"""Has a small model solve a word problem with a program, in place of the call that it made.

Asked for a tool call, such a model crams the problem into one expression, and often gets it wrong.
Asked for nothing but a program, it takes one step at a time. It will not choose that route by itself.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.agent.arguments import parse_arguments
from bot.agent.prompt import Prompt, said
from bot.agent.questions import (
    asks_for_date,
    asks_for_number,
    is_word_problem,
    names_a_year,
    numbers,
    quantities,
)
from bot.agent.worked_examples import DATES, NUMBERS
from bot.messages import Message, ToolCall, ToolSchema
from bot.model.protocol import ModelError, ModelRequest, Unseen
from bot.tool import ToolContext, ToolError

if TYPE_CHECKING:
    from bot.agent.scope import Scope

_RUNNER = "python"
_EVERYDAY_NUMBERS = {0, 1, 2}  # as in "twice", or 1 + 0.2
_FUNCTION = re.compile(r"\b(?!date\()(\w+)\(")  # date() is usually Python's own
_PROGRAM = re.compile(r"```(?:python3?|py)?\n(.+?)\n?```", re.DOTALL)


def needs_a_call(scope: "Scope", prompt: Prompt, tools: Sequence[ToolSchema]) -> bool:
    """Whether an answer without one would be the model's own arithmetic."""
    question = _question(scope, prompt)
    if prompt.attachments or all(tool.name != _RUNNER for tool in tools) or not is_word_problem(question):
        return False
    if asks_for_date(question):
        return names_a_year(question)
    return asks_for_number(question) and len(quantities(question)) > 1


async def with_program(scope: "Scope", prompt: Prompt, reply: Message) -> Message:
    """The model's first reply, with a program in place of its calls if that suits and one can be had."""
    turn = scope.turn
    question = _question(scope, prompt)
    if scope.depth:  # a sub-agent's task is in its instructions, which the program would not see
        return reply
    if not is_word_problem(question) or _may_draw_on_more(reply, question, prompt):
        return reply
    if not await program_could_do(scope, reply):
        return reply
    lesson = DATES if asks_for_date(question) else NUMBERS
    messages = [*lesson.opening, Message(role="user", content=question)]
    request = ModelRequest(messages, [], min(turn.max_output_tokens, lesson.program_tokens))
    with suppress(ModelError):
        written = await (await turn.model()).complete(request, Unseen())
        if program := _PROGRAM.search(written.message.content):
            arguments = json.dumps({"code": lesson.imports + program[1]}, ensure_ascii=False)
            call = ToolCall(id=reply.tool_calls[0].id, name=_RUNNER, arguments=arguments)
            return Message(role="assistant", tool_calls=(call,))
    return reply


def _question(scope: "Scope", prompt: Prompt) -> str:
    return prompt.question.removeprefix(said(scope.turn.incoming.author.label, ""))


def _may_draw_on_more(reply: Message, question: str, prompt: Prompt) -> bool:
    """Than the question, which is all that the program is written from."""
    used = numbers(" ".join(call.arguments for call in reply.tool_calls))
    recalled = (used & numbers(prompt.context)) - numbers(question) - _EVERYDAY_NUMBERS
    is_follow_up = prompt.dialogue and len(quantities(question)) < 2
    needs_the_clock = asks_for_date(question) and not names_a_year(question)
    return bool(is_follow_up or recalled or needs_the_clock or prompt.attachments)


async def program_could_do(scope: "Scope", reply: Message) -> bool:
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
