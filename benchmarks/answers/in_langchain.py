"""LangChain's `create_agent`, set up as its quickstart has it. Its tools run on Threadhand's own engines."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from typing import Any, cast

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain.tools import tool
from langchain_openai import ChatOpenAI

from benchmarks.answers.case import MODEL_CALLS, OUTPUT_TOKENS, WAIT_SECONDS, Attempt, Case, Contender, Server
from bot.messages import TracedStep
from bot.tool import Tool, ToolError
from tools.calculator.parser import calculate
from tools.calculator.tokens import tokenize
from tools.date.answers import answer
from tools.date.arguments import Arguments, Options
from tools.python.functions import ToolFunctions
from tools.python.program import prepare
from tools.python.sandbox import Sandbox

SYSTEM_PROMPT = (
    "You are a helpful assistant. Use the tools for calculations and dates. Be concise and accurate."
)


class _NoFunctions(ToolFunctions):
    def __init__(self) -> None:
        pass

    async def available(self) -> dict[str, Tool]:
        return {}


def _or_error(work: Callable[[], str]) -> str:
    try:
        return work()
    except (ToolError, ValueError) as error:
        return f"Error: {error}"


def _tools(sandbox: Sandbox) -> list[Any]:
    def calculator(expression: str) -> str:
        """Evaluate an arithmetic expression exactly, e.g. (12.5+3)*4^2."""
        return _or_error(lambda: calculate(tokenize(expression)))

    def date(today: str, date: str = "", add: str = "", until: str = "") -> str:
        """Date and time now, weekdays and date arithmetic.

        Args:
            today: The day that the question says it is, else now. If yesterday was May 3 2019: May 4 2019
            date: The date asked for, as worded: today, tomorrow, 3 weeks ago, Friday 3pm, Easter
            add: 2 months, -5 working days
            until: Count days to this date
        """
        given = {"today": today, "date": date, "add": add, "until": until}
        return _or_error(lambda: answer(Arguments.model_validate(given), Options(), "UTC", datetime.now(UTC)))

    async def python(code: str) -> str:
        """Run a short Python program, for word problems, sorting and counting. print() the answer."""
        try:
            return await sandbox.run(prepare(code), _NoFunctions(), "UTC")
        except ToolError as error:
            return f"Error: {error}"

    return [tool(calculator), tool(date, parse_docstring=True), tool(python)]


@asynccontextmanager
async def contender(server: Server) -> AsyncIterator[Contender]:
    async with AsyncExitStack() as stack:
        sandbox = Sandbox()
        stack.push_async_callback(sandbox.close)
        model = ChatOpenAI(
            base_url=server.base_url,
            api_key=cast(Any, server.api_key),
            model=server.model,
            max_completion_tokens=OUTPUT_TOKENS,
            timeout=WAIT_SECONDS,
        )
        limit = ModelCallLimitMiddleware(run_limit=MODEL_CALLS)
        agent = create_agent(model, _tools(sandbox), system_prompt=SYSTEM_PROMPT, middleware=[limit])

        async def attempt(case: Case) -> Attempt:
            state = await agent.ainvoke({"messages": [{"role": "user", "content": case.question}]})
            return _read(state["messages"])

        yield attempt


def _read(messages: Sequence[Any]) -> Attempt:
    replies = [message for message in messages if message.type == "ai" and message.usage_metadata]
    results = {message.tool_call_id: message.text for message in messages if message.type == "tool"}
    steps = []
    for call in (call for reply in replies for call in reply.tool_calls):
        output = results.get(call["id"], "Error: not run")
        ok = not output.startswith("Error")
        steps.append(
            TracedStep(
                tool=call["name"],
                input=call["args"],
                output=output,
                ok=ok,
                ms=0,
                status="done" if ok else "failed",
            )
        )
    return Attempt(
        answer=messages[-1].text,
        steps=steps,
        model_calls=len(replies),
        input_tokens=sum(reply.usage_metadata["input_tokens"] for reply in replies),
        output_tokens=sum(reply.usage_metadata["output_tokens"] for reply in replies),
        transcript=[{"role": message.type, "content": message.text} for message in messages],
    )
