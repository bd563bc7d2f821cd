"""Tells when a small model has answered a word problem from its own head."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.agent.prompt import Prompt, said
from bot.agent.questions import (
    asks_for_date,
    asks_for_number,
    is_word_problem,
    names_a_year,
    quantities,
)
from bot.messages import Message, ToolSchema

if TYPE_CHECKING:
    from bot.agent.scope import Scope

_COMPUTING = {"calculator", "date", "python"}


def needs_a_call(scope: "Scope", prompt: Prompt, tools: Sequence[ToolSchema]) -> bool:
    """Whether an answer without one would be the model's own arithmetic."""
    question = _question(scope, prompt)
    if prompt.attachments or all(tool.name != "python" for tool in tools) or not is_word_problem(question):
        return False
    if asks_for_date(question):
        return names_a_year(question)
    return asks_for_number(question) and len(quantities(question)) > 1


def _question(scope: "Scope", prompt: Prompt) -> str:
    return prompt.question.removeprefix(said(scope.turn.incoming.author.label, ""))


def only_computes(reply: Message) -> bool:
    return all(call.name in _COMPUTING for call in reply.tool_calls)
