"""The profile for small models. Each part answers a mistake that the built-in model was seen to make."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.config import BUILTIN_MODEL, Settings
from bot.messages import ToolSchema
from bot.model.profile import Profile, ReplyContext, with_slip_named
from bot.model.protocol import ModelError, ModelReply
from bot.model.small.programs import with_program
from bot.model.small.wording import may_ask_for_file, needs_working_out, referred_tool

# A name that states under 5 billion parameters: qwen3:4b, but not Qwen3-30B-A3B.
_SMALL_NAME = re.compile(r"[-_:][0-4](?:\.\d+)?b\b", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"(?:.{0,80}[ $£€])?(-?[1-9][0-9]{6,29})(\.[0-9]{1,20})?")
_COMPUTING_TOOLS = {"calculator", "date", "python"}


def profile_for(model: str, settings: Settings) -> Profile:
    small, programs = settings.small_model, settings.word_problem_programs
    if small is None:
        small = bool(programs or model == BUILTIN_MODEL or _SMALL_NAME.search(model))
    return SmallProfile(programs=programs is not False) if small else Profile()


@dataclass(frozen=True)
class SmallProfile(Profile):
    programs: bool = True  # whether word problems are solved by one

    instructions = (
        "You are Threadhand, a team's chat assistant. Reply briefly, in Markdown. "
        "Answer greetings and small talk directly. "
        "Never work out numbers or dates yourself, and never guess facts: "
        "call a tool, then state its result. "
        "Use the question's numbers exactly as given, and put the whole calculation in one call. "
        "If a tool fails or finds nothing, say so, and invent no results or links."
    )
    most_passages = 3
    # Given tools, it calculates with a passage's figures where it should have read one off.
    reading_instructions = (
        "You are Threadhand, a team's chat assistant. Answer in a sentence or two, from the passages alone."
    )

    def offer(self, tool: ToolSchema, question: str = "") -> ToolSchema:
        properties = tool.parameters.get("properties", {})
        if tool.name == "date" and "today" in properties:
            # Unless it must give `today` first, the model ignores a date that the question calls today.
            required = [*tool.parameters.get("required", ()), "today"]
            changes = {"properties": {"today": None} | properties, "required": required}
            return replace(tool, parameters=tool.parameters | changes)
        if {"sql", "export"} <= properties.keys() and not may_ask_for_file(question):
            # It fills in every argument that it is shown, and so sends files that nobody asked for.
            kept = {name: schema for name, schema in properties.items() if name != "export"}
            return replace(tool, parameters=tool.parameters | {"properties": kept})
        return tool

    def hint(self, output: str) -> str:
        """Groups the digits of a long number, since the model garbles them when it does so itself."""
        number = _LONG_NUMBER.fullmatch(output)
        return f"\nAs an amount: {int(number[1]):,}{number[2] or ''}" if number else ""

    async def revise(self, reply: ModelReply, context: ReplyContext) -> ModelReply:
        if not reply.message.tool_calls:
            reply = await self._revise_answer(reply, context)
        return await with_program(reply, context) if self.programs and reply.message.tool_calls else reply

    async def _revise_answer(self, reply: ModelReply, context: ReplyContext) -> ModelReply:
        if insistence := _reason_to_insist(reply.message.content, context):
            reminder, wanted = insistence
            with suppress(ModelError):
                again = await context.ask_again(reminder)
                called = {call.name for call in again.message.tool_calls}
                if called and called <= wanted:
                    return again
                if context.slip_in(reply):  # anything is better than no answer
                    reply = again
            reply = with_slip_named(reply, context)
        else:
            reply = await super().revise(reply, context)
        text = without_speaker(context.speaker, reply.message.content)
        return replace(reply, message=reply.message.model_copy(update={"content": text}))


def _reason_to_insist(answer: str, context: ReplyContext) -> tuple[str, set[str]] | None:
    """A reminder and the tools it wants, if the model did a sum in its head or left a tool to the asker."""
    tried = {call.name for message in context.transcript for call in message.tool_calls}
    if "python" in context.tools and not (tried or context.has_files) and needs_working_out(context.question):
        return "Reply with a tool call.", _COMPUTING_TOOLS
    if name := referred_tool(answer, [tool for tool in context.read_only_tools if tool not in tried]):
        return f"Call the {name} tool now.", {name}
    return None


def without_speaker(speaker: str, answer: str) -> str:
    """Drops a "name: " copied from the question, unless more labels follow, as in a list of people."""
    rest = answer.removeprefix(speaker)
    return answer if ": " in rest else rest
