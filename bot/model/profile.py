"""How the agent loop speaks to a model. A kind of model that needs more help gets a subclass."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.messages import Message, ToolSchema
from bot.model.protocol import ModelReply


@dataclass(frozen=True)
class ReplyContext:
    """What a reply was written for."""

    speaker: str  # the label that opens the asker's messages, as in "Sam: "
    question: str
    has_files: bool
    transcript: Sequence[Message]  # what has followed the question
    tools: Sequence[str]  # those on offer
    read_only_tools: Sequence[str]  # those of them that change nothing, and call no others
    ask_again: Callable[[str], Awaitable[ModelReply]]  # with a reminder, and without showing the reply


class Profile:
    """For a capable model."""

    instructions = (
        "You are Threadhand, an assistant in a team's chat. Each message opens with its author's name. "
        "Lead with the answer and keep it short, in Markdown and in the asker's language. "
        "Use tools for arithmetic, dates, the team's data and facts that may have changed. "
        "Make independent calls together. "
        "If a tool fails or finds nothing, try another way or say so. Never invent a result or a link."
    )

    def offer(self, tool: ToolSchema) -> ToolSchema:
        """The tool as the model is shown it."""
        return tool

    def hint(self, output: str) -> str:
        """What to append to a tool's output."""
        return ""

    async def revise(self, reply: ModelReply, context: ReplyContext) -> ModelReply:
        """Has the last word on a reply that calls no tool."""
        return reply
