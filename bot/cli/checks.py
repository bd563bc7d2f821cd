"""The doctor's checks of Redis, the tools and the model."""

import asyncio
import os
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, NoReturn

from bot.agent.context import Grant, LoopContext, Policy
from bot.agent.scope import Scope
from bot.agent.state import TurnState
from bot.channel.toolkit import Toolkit
from bot.cli.platforms import enabled_platforms
from bot.cli.wiring import open_store
from bot.common.errors import SettingsError, StoreUnavailable
from bot.common.wording import nearest, one_line
from bot.config import BUILTIN_MODEL, Settings
from bot.messages import Conversation, Incoming, Message, Person, ToolSchema
from bot.model.catalog import Catalog
from bot.model.protocol import ModelError, ModelFault, ModelRequest, Unseen
from bot.platform import Finding, Level
from bot.telemetry.otel_settings import trace_settings
from bot.tool import NoOptions, Tool
from tools.calculator import calculator

if TYPE_CHECKING:
    from bot.model.remote import RemoteModel

_MODEL_SECONDS = 180
# Only built-in tools are called: an operator's tool may cost money or change something.
_TRIAL_CALLS: dict[str, dict[str, Any]] = {
    "calculator": {"expression": "5 miles in km"},
    "date": {},
    "python": {"code": "1 + 1"},
    "wikipedia": {"query": "Earth"},
    "podcasts": {"query": "science"},
    "web_search": {"query": "weather"},
}
_MODEL_MENDS: dict[ModelFault, str] = {
    "auth": "Check {key}.",
    "forbidden": "Check that the account behind {key} may use {model}, and from this machine.",
    "overflow": "Offer fewer tools with THREADHAND_ALLOWED_TOOLS, or give the model a larger window.",
    "unknown_model": "Set {model} to a model that this server has.",
    "no_tools": "Set {model} to a model that can call tools. llama.cpp needs --jinja, and vLLM "
    "--enable-auto-tool-choice with a --tool-call-parser.",
    "quota": "Add credit to the account behind {key}.",
    "unavailable": "Check that the server is up, and that {url} is right; it usually ends in /v1.",
}


async def check_redis(settings: Settings) -> list[Finding]:
    try:
        async with AsyncExitStack() as stack:
            database = (await open_store(settings, stack)).database
            policy = await database.eviction_policy()
    except (SettingsError, StoreUnavailable) as error:
        return [Finding("fault", "Redis", str(error))]
    mend = "Set maxmemory-policy to noeviction on that server."
    if policy is None:
        return [
            Finding("warning", "Redis", f"{database.description} does not say whether it evicts keys", mend)
        ]
    if policy != "noeviction":
        return [Finding("fault", "Redis", f"it evicts keys when full ({policy}), which loses messages", mend)]
    return [Finding("ok", "Redis", database.description)]


async def check_traces() -> list[Finding]:
    try:
        if (wanted := trace_settings(os.environ)) is None:
            return []
    except SettingsError as error:
        return [Finding("warning", "Traces", "none are sent", str(error))]
    from bot.telemetry.otel import collector_answers

    if not await asyncio.to_thread(collector_answers):
        mend = "Check OTEL_EXPORTER_OTLP_ENDPOINT (HTTP, usually port 4318) and OTEL_EXPORTER_OTLP_HEADERS."
        return [Finding("warning", "Traces", f"the collector at {wanted.host} does not take them", mend)]
    text = "with" if wanted.with_content else "without"
    return [Finding("ok", "Traces", f"sent to {wanted.host}, {text} message text")]


async def check_tools(settings: Settings, toolkit: Toolkit) -> list[Finding]:
    tools, allowed = toolkit.tools(), settings.allowed_tools
    findings = list(
        await asyncio.gather(*(_check_tool(tool, not allowed or tool.name in allowed) for tool in tools))
    )
    findings += [Finding("fault", "Tools", problem) for problem in toolkit.problems()]
    names = [*(tool.name for tool in tools), "data", "agents", "chains"]
    for name in allowed:
        if name not in names and (close := nearest(name, names, cutoff=0.8)):
            findings.append(
                Finding("warning", "Tools", f"THREADHAND_ALLOWED_TOOLS has {name}", f"Did you mean {close}?")
            )
    if not settings.contact:
        mend = "Set THREADHAND_CONTACT to your e-mail or web address."
        findings.append(Finding("warning", "Tools", "Wikipedia allows few requests without a contact", mend))
    return findings


async def _check_tool(tool: Tool, allowed: bool) -> Finding:
    subject = f"Tool {tool.name}"
    if not allowed:
        return Finding("ok", subject, "off, by THREADHAND_ALLOWED_TOOLS")
    if tool.unavailable:
        return Finding("ok", subject, f"off; to use it, {tool.unavailable}")
    if tool.name not in _TRIAL_CALLS:
        return Finding(
            "ok", subject, "loaded" if tool.on_by_default else "loaded; off until an admin enables it"
        )
    step = await Scope(_trial_turn(tool)).call(tool.name, _TRIAL_CALLS[tool.name], key="doctor")
    if step.ok:
        return Finding("ok", subject, f"answered in {step.ms:,} ms")
    mend = "Check its key and that this machine can reach it, or leave it out of THREADHAND_ALLOWED_TOOLS."
    return Finding("fault", subject, one_line(step.output, 300), mend)


def _trial_turn(tool: Tool) -> LoopContext:
    async def policy() -> Policy:
        return Policy(
            {tool.name: Grant(tool, None if tool.options is NoOptions else tool.options())}, max_rounds=1
        )

    async def absent(*_: object) -> NoReturn:
        raise LookupError("a trial call has no model, store or attachments")

    where = Conversation(platform="doctor", workspace="", channel="")
    incoming = Incoming(id="", conversation=where, author=Person(id="doctor"), text="")
    return LoopContext(incoming, TurnState(), policy, absent, 0, absent, lambda: None, absent)


async def check_model(settings: Settings, stack: AsyncExitStack, tools: list[Tool]) -> list[Finding]:
    if settings.model_name == BUILTIN_MODEL and not settings.model:
        mend = "Set OPENAI_API_KEY; or OPENAI_BASE_URL and THREADHAND_MODEL; or THREADHAND_MODEL=builtin."
        level: Level = "fault" if enabled_platforms(settings) else "warning"
        return [
            Finding(
                level, "Model", "none is chosen: `chat` and `ask` use the built-in one, and `run` stops", mend
            )
        ]
    catalog = Catalog(settings, stack)
    allowed = settings.allowed_tools
    enabled = [tool for tool in tools if not tool.unavailable and (not allowed or tool.name in allowed)]
    schemas = list({tool.name: tool.schema for tool in (calculator, *enabled)}.values())

    def offered(name: str | None) -> list[ToolSchema]:
        # The built-in model refuses no schema, and would take minutes to read them all.
        return [calculator.schema] if name == BUILTIN_MODEL else schemas

    variables = {
        "key": "OPENAI_API_KEY",
        "model": "THREADHAND_MODEL",
        "url": "OPENAI_BASE_URL",
        "window": "THREADHAND_CONTEXT_TOKENS",
    }
    findings = await _try_model(
        await catalog.get(settings.model_name), offered(settings.model_name), variables
    )
    if fallback := await catalog.fallback():
        spare = {part: f"THREADHAND_FALLBACK_{name.partition('_')[2]}" for part, name in variables.items()}
        findings += await _try_model(fallback, offered(settings.fallback_model), spare)
    return findings


async def _try_model(
    model: "RemoteModel", tools: list[ToolSchema], variables: dict[str, str]
) -> list[Finding]:
    subject = f"Model {model.name}"
    question = Message(role="user", content="Use the calculator tool to work out 1234 * 5678.")
    request = ModelRequest([question], tools, min(model.context_tokens // 4, 2000))
    try:
        async with asyncio.timeout(_MODEL_SECONDS):
            reply = await model.complete(request, Unseen())
        if not reply.message.tool_calls:
            raise ModelError("no_tools", "it answered without calling the tool that it was told to call")
    except TimeoutError:
        detail, mend = f"no answer in {_MODEL_SECONDS} s", _MODEL_MENDS["unavailable"]
    except ModelError as error:
        detail = one_line(str(error).partition(": ")[2], 300)
        mend = _MODEL_MENDS.get(error.fault, "Check {model}, {url} and THREADHAND_MODEL_API.")
    else:
        price = "unknown, so only budgets in tokens count it" if model.cost(1, 1) is None else "known"
        window = f"window of {model.context_tokens:,} tokens"
        mend = ""
        if model.window_is_guess:
            window, mend = f"{window} (a guess)", f"Set {variables['window']} to its real window."
        refused = f"{model.name} refuses its schema, so it is left out"
        return [
            Finding("ok", subject, f"called a tool; {window}; price {price}", mend),
            *(
                Finding("fault", f"Tool {name}", refused, "Simplify its arguments, or switch it off.")
                for name in model.dialect.refused_tool_names
            ),
        ]
    return [Finding("fault", subject, detail, mend.format(**variables))]
