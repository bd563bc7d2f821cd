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
from bot.agent.worked_examples import DATES, NUMBERS
from bot.messages import Message, ToolCall
from bot.model.protocol import ModelError, ModelRequest, Unseen
from bot.tool import ToolContext, ToolError

if TYPE_CHECKING:
    from bot.agent.scope import Scope

_RUNNER = "python"
_LONGEST_PROBLEM = 1_500
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_PREMISE = re.compile(r"(?s:.+)[.!?]\s+(?=\S)|(?i:if|suppose|given|when) .+, ")
_ASKS_FOR_DATE = re.compile(r"(?i)^when\b|\bdate\b|\b(?:what|which) (?:week)?day\b")
_ASKS_FOR_NUMBER = re.compile(r"(?i)\bhow (?:many|much|old|long|far|fast)\b|\b(?:total|percent|average)")
_CODE = re.compile(r"`|[a-z]\(")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_QUANTITY = re.compile(
    rf"{_NUMBER.pattern}|\b(?:half|twice|two|three|four|five|six|seven|eight|nine|ten|dozen)\b", re.IGNORECASE
)
_EVERYDAY_NUMBERS = {0, 1, 2}  # as in "twice", or 1 + 0.2
_FUNCTION = re.compile(r"\b(?!date\()(\w+)\(")  # date() is usually Python's own
_PROGRAM = re.compile(r"```(?:python3?|py)?\n(.+?)\n?```", re.DOTALL)


def needs_a_call(scope: "Scope", prompt: Prompt) -> bool:
    """Whether an answer without one would be the model's own arithmetic."""
    question = _question(scope, prompt)
    if not is_word_problem(question) or _is_follow_up(question, prompt) or prompt.attachments:
        return False
    return asks_for_date(question) or bool(_ASKS_FOR_NUMBER.search(_request(question)))


async def with_program(scope: "Scope", prompt: Prompt, reply: Message) -> Message:
    """The model's first reply, with a program in place of its calls if that suits and one can be had."""
    turn = scope.turn
    question = _question(scope, prompt)
    if not is_word_problem(question) or _may_draw_on_more(reply, question, prompt):
        return reply
    if not await _program_could_do(scope, reply):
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


def is_word_problem(question: str) -> bool:
    """Whether it states a quantity before it asks. Somebody's own code is not to be rewritten."""
    if len(question) > _LONGEST_PROBLEM or _CODE.search(question):
        return False
    premise = _PREMISE.match(question)
    return bool(premise and _QUANTITY.search(premise[0]))


def asks_for_date(question: str) -> bool:
    request = _request(question)
    return bool(_ASKS_FOR_DATE.search(request) and not _ASKS_FOR_NUMBER.search(request))


def _question(scope: "Scope", prompt: Prompt) -> str:
    return prompt.question.removeprefix(said(scope.turn.incoming.author.label, ""))


def _request(question: str) -> str:
    """The last sentence that asks something, or else the very last."""
    sentences = _SENTENCE_END.split(question.strip())
    return next((sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1])


def _is_follow_up(question: str, prompt: Prompt) -> bool:
    return bool(prompt.dialogue) and len(_QUANTITY.findall(question)) < 2


def _may_draw_on_more(reply: Message, question: str, prompt: Prompt) -> bool:
    """Than the question, which is all that the program is written from."""
    used = _numbers(" ".join(call.arguments for call in reply.tool_calls))
    recalled = (used & _numbers(prompt.context)) - _numbers(question) - _EVERYDAY_NUMBERS
    return bool(_is_follow_up(question, prompt) or recalled or prompt.attachments)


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
