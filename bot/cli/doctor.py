"""`doctor`: tries everything that the bot depends on, and says how to mend what fails."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pkgutil import resolve_name

from adapters.terminal.screen import printable
from bot.cli.checks import check_model, check_redis, check_tools, check_traces
from bot.cli.environment import load_settings
from bot.cli.platforms import PLATFORMS, enabled_platforms
from bot.common.errors import SettingsError
from bot.common.redaction import redact
from bot.config import Settings
from bot.platform import Finding
from bot.telemetry import logs
from tools.assembly import open_toolkit

_MARKS = {"ok": "ok     ", "warning": "warning", "fault": "FAULT  "}


async def doctor() -> bool:
    """Returns whether nothing is at fault. Raises SettingsError if the settings cannot even be read."""
    settings, warnings = load_settings()
    logs.configure(settings.log_level or "error", as_json=False)
    faults = 0
    async for finding in _findings(settings, warnings):
        faults += finding.level == "fault"
        mend = f"\n        {finding.mend}" if finding.mend else ""
        print(
            printable(redact(f"{_MARKS[finding.level]} {finding.subject}: {finding.detail}{mend}")),
            flush=True,
        )
    print(f"\n{faults} to mend." if faults else "\nNothing is at fault.")
    return not faults


async def _findings(settings: Settings, warnings: list[str]) -> AsyncIterator[Finding]:
    for warning in warnings:
        yield Finding("warning", "Settings", warning)
    if not warnings:
        yield Finding("ok", "Settings", "all valid")
    for finding in await check_redis(settings):  # first, since importing an SDK can outlast its timeout
        yield finding
    for finding in await check_traces():
        yield finding
    for findings in await asyncio.gather(*(_check_platform(name, settings) for name in PLATFORMS)):
        for finding in findings:
            yield finding
    async with AsyncExitStack() as stack:
        tools = []
        try:
            toolkit = await open_toolkit(settings, stack)
            tools = list(toolkit.tools())
            for finding in await check_tools(settings, toolkit):
                yield finding
        except SettingsError as error:
            yield Finding("fault", "Tools", str(error))
        try:
            for finding in await check_model(settings, stack, tools):
                yield finding
        except SettingsError as error:
            yield Finding("fault", "Model", str(error))


async def _check_platform(name: str, settings: Settings) -> list[Finding]:
    if platform := enabled_platforms(settings).get(name):
        return list(await resolve_name(platform.check)(settings))
    return [Finding("ok", name.title(), f"off; `threadhand setup {name}` shows how to add it")]
