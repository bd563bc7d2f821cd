"""pydantic-ai, streaming over Chat Completions."""

from collections.abc import AsyncIterator

from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart, UserPromptPart
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.cost.peers import History, Turn
from benchmarks.cost.peers.toolbox import TOOLS
from benchmarks.cost.turn import MODEL, QUESTION
from bot.agent.prompt import system_prompt
from bot.model.profile import Profile


def build(url: str, history: History) -> Turn:
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key="unused"))
    agent = Agent(model, instructions=system_prompt(Profile().instructions), tools=TOOLS)
    messages: list[ModelMessage] = []
    for asked, answered in history:
        messages += [ModelRequest([UserPromptPart(asked)]), ModelResponse([TextPart(answered)])]

    async def stream() -> AsyncIterator[str]:
        async with agent.run_stream(QUESTION, message_history=messages) as result:
            async for text in result.stream_text(delta=True):
                yield text

    return stream
