"""The profile for small models. Each part answers a mistake that the built-in model was seen to make."""

import re
from contextlib import suppress
from dataclasses import replace

from bot.config import BUILTIN_MODEL, Settings
from bot.messages import ToolSchema
from bot.model.profile import Profile, ReplyContext
from bot.model.protocol import ModelError, ModelReply
from bot.model.small.wording import needs_working_out, referred_tool

# A name that states under 5 billion parameters: qwen3:4b, but not Qwen3-30B-A3B.
_SMALL_NAME = re.compile(r"[-_:][0-4](?:\.\d+)?b\b", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"(?:.{0,80}[ $£€])?(-?[1-9][0-9]{6,29})(\.[0-9]{1,20})?")
_COMPUTING_TOOLS = {"calculator", "date", "python"}


def profile_for(model: str, settings: Settings) -> Profile:
    choices = (settings.small_model, settings.word_problem_programs)
    by_name = model == BUILTIN_MODEL or _SMALL_NAME.search(model)
    return SmallProfile() if next((c for c in choices if c is not None), by_name) else Profile()


class SmallProfile(Profile):
    instructions = (
        "You are Threadhand, a team's chat assistant. Reply briefly, in Markdown. "
        "Answer greetings and small talk directly. "
        "Never work out numbers or dates yourself, and never guess facts: "
        "call a tool, then state its result. "
        "Use the question's numbers exactly as given, and put the whole calculation in one call. "
        "If a tool fails or finds nothing, say so, and invent no results or links."
    )

    def offer(self, tool: ToolSchema) -> ToolSchema:
        """Requires `today` first. Otherwise the model ignores a date that the question calls today."""
        properties = tool.parameters.get("properties", {})
        if tool.name != "date" or "today" not in properties:
            return tool
        required = [*tool.parameters.get("required", ()), "today"]
        changes = {"properties": {"today": None} | properties, "required": required}
        return replace(tool, parameters=tool.parameters | changes)

    def hint(self, output: str) -> str:
        """Groups the digits of a long number, since the model garbles them when it does so itself."""
        number = _LONG_NUMBER.fullmatch(output)
        return f"\nAs an amount: {int(number[1]):,}{number[2] or ''}" if number else ""

    async def revise(self, reply: ModelReply, context: ReplyContext) -> ModelReply:
        with suppress(ModelError):
            if calling := await _insist_on_a_call(reply.message.content, context):
                return calling
        text = without_speaker(context.speaker, reply.message.content)
        return replace(reply, message=reply.message.model_copy(update={"content": text}))


async def _insist_on_a_call(answer: str, context: ReplyContext) -> ModelReply | None:
    """Asks again if the model did a sum in its head, or told the asker to use a tool."""
    tried = {call.name for message in context.transcript for call in message.tool_calls}
    if "python" in context.tools and not (tried or context.has_files) and needs_working_out(context.question):
        reminder, wanted = "Reply with a tool call.", _COMPUTING_TOOLS
    elif name := referred_tool(answer, [tool for tool in context.read_only_tools if tool not in tried]):
        reminder, wanted = f"Call the {name} tool now.", {name}
    else:
        return None
    reply = await context.ask_again(reminder)
    called = {call.name for call in reply.message.tool_calls}
    return reply if called and called <= wanted else None


def without_speaker(speaker: str, answer: str) -> str:
    """Drops a "name: " copied from the question, unless more labels follow, as in a list of people."""
    rest = answer.removeprefix(speaker)
    return answer if ": " in rest else rest
