"""How the agent loop speaks to a model. A kind of model that needs more help gets a subclass."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from bot.messages import Message, ToolSchema
from bot.model.protocol import ModelError, ModelReply
from bot.model.slips import Slip, slip_in


@dataclass(frozen=True)
class ReplyContext:
    """What a reply was written for."""

    speaker: str  # the label that opens the asker's messages, as in "Sam: "
    question: str
    background: Callable[[], str]  # the rest of the prompt: instructions, memory and the thread
    has_files: bool
    is_follow_up: bool
    is_sub_agent: bool
    transcript: Sequence[Message]  # what has followed the question
    tools: Sequence[str]  # those on offer
    read_only_tools: Sequence[str]  # those of them that change nothing, and call no others
    preapproved_tools: Sequence[str]  # those of them that run without asking anyone
    ask_again: Callable[[str], Awaitable[ModelReply]]  # with a reminder, and without showing the reply
    ask_afresh: Callable[[Sequence[Message], int], Awaitable[ModelReply]]  # no tools, and so many tokens

    def slip_in(self, reply: ModelReply) -> Slip | None:
        if reply.message.tool_calls or reply.hit_output_limit:
            return None
        called = {call.name for message in self.transcript for call in message.tool_calls}
        return slip_in(reply.message.content.strip(), self.question, called.union(self.tools))


class Profile:
    """For a capable model."""

    instructions = (
        "You are Threadhand, an assistant in a team's chat. Each message opens with its author's name. "
        "Lead with the answer and keep it short, in Markdown and in the asker's language. "
        "Use tools for arithmetic, dates, the team's data and facts that may have changed. "
        "Make independent calls together. "
        "If a tool fails or finds nothing, try another way or say so. Never invent a result or a link."
    )
    most_passages = 5
    # If set, a question that passages cover is put to the model with these instructions, and no tools.
    reading_instructions = ""

    def offer(self, tool: ToolSchema, question: str = "") -> ToolSchema:
        """The tool as the model is shown it."""
        return tool

    def hint(self, output: str) -> str:
        """What to append to a tool's output."""
        return ""

    async def revise(self, reply: ModelReply, context: ReplyContext) -> ModelReply:
        """Has the last word on a reply. One that is no answer is asked for once more."""
        if slip := context.slip_in(reply):
            return with_slip_named(await context.ask_again(slip.reminder), context)
        return reply


def with_slip_named(reply: ModelReply, context: ReplyContext) -> ModelReply:
    """For a reply that will not be asked for again."""
    if not (slip := context.slip_in(reply)):
        return reply
    if slip.notice is None:
        raise ModelError("garbled", "the model wrote a tool call as text that could not be run")
    return replace(reply, notice=slip.notice)
