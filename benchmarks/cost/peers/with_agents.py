"""openai-agents, streaming over Chat Completions."""

from collections.abc import AsyncIterator

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from benchmarks.cost.peers import History, Turn, as_messages
from benchmarks.cost.peers.toolbox import TOOLS
from benchmarks.cost.turn import MODEL, QUESTION
from bot.agent.prompt import system_prompt
from bot.model.profile import Profile


def build(url: str, history: History) -> Turn:
    set_tracing_disabled(True)
    agent = Agent(
        name="Assistant",
        instructions=system_prompt(Profile().instructions),
        model=OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=url, api_key="unused")),
        tools=[function_tool(function) for function in TOOLS],
    )
    messages = as_messages(history, QUESTION)

    async def stream() -> AsyncIterator[str]:
        async for event in Runner.run_streamed(agent, messages).stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                yield event.data.delta

    return stream
