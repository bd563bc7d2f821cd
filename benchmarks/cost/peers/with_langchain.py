"""LangChain's `create_agent`, streaming tokens."""

from collections.abc import AsyncIterator

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from benchmarks.cost.peers import History, Turn, as_messages
from benchmarks.cost.peers.toolbox import TOOLS
from benchmarks.cost.turn import MODEL, QUESTION
from bot.agent.prompt import system_prompt
from bot.model.profile import Profile


def build(url: str, history: History) -> Turn:
    model = ChatOpenAI(model=MODEL, base_url=url, api_key=SecretStr("unused"))
    agent = create_agent(
        model, [tool(function) for function in TOOLS], system_prompt=system_prompt(Profile().instructions)
    )
    messages = as_messages(history, QUESTION)

    async def stream() -> AsyncIterator[str]:
        async for chunk, metadata in agent.astream({"messages": messages}, stream_mode="messages"):
            if metadata["langgraph_node"] == "model":
                yield chunk.content

    return stream
