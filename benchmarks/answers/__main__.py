"""Scores a model's answers: alone, in LangChain and in Threadhand."""

import argparse
import asyncio
import importlib
import importlib.util
import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.answers import conversation, results, scenarios, schedules
from benchmarks.answers.case import Case, Server
from benchmarks.answers.public import read_problems, read_xquad
from benchmarks.answers.report import report
from bot.common.errors import SettingsError
from bot.config import BUILTIN_MODEL, Settings
from bot.model.builtin.server import builtin_server

_CONTENDERS = {"alone": "alone", "langchain": "in_langchain", "threadhand": "in_threadhand"}


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.answers", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="folder for the results; a run resumes from what is there")
    add(
        "--base-url", help="an OpenAI-compatible endpoint, with its key in OPENAI_API_KEY (default: built-in)"
    )
    add("--model", default=BUILTIN_MODEL, help="the model's name at that endpoint")
    add("--contenders", nargs="+", choices=_CONTENDERS, default=["threadhand"])
    add("--cases", nargs="+", default=["*"], metavar="PATTERN", help="such as small-talk or 'scenarios/07*'")
    add("--gsm", type=Path, metavar="FILE", help="GSM-Hard or GSM8K, as .jsonl")
    add("--gsm-rows", type=_count, default=30)
    add("--dates", type=Path, metavar="FILE", help="BIG-bench's date understanding, as .json")
    add("--date-rows", type=_count, default=20)
    add("--xquad", type=Path, metavar="FILE", help="XQuAD, asked with and without its articles as documents")
    add("--xquad-rows", type=_count, default=30)
    add("--skip", type=_count, default=0, help="pass over so many rows of each set, to draw other problems")
    add("--parallel", type=_count, default=1, help="cases at a time")
    add("--report", action="store_true", help="score what is in the folder, and ask nothing")
    return parser


def _plan(options: argparse.Namespace) -> dict[str, list[Case]]:
    """Only the public problems go to every contender, since the rest need Threadhand's tools and memory."""
    public: list[Case] = []
    own = [*scenarios.CASES, *conversation.CASES, *schedules.CASES]
    for cases, read, path, count in (
        (public, read_problems, options.gsm, options.gsm_rows),
        (public, read_problems, options.dates, options.date_rows),
        (own, read_xquad, options.xquad, options.xquad_rows),
    ):
        try:
            cases += read(path, count, options.skip) if path else []
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise SettingsError(f"{path} cannot be read as a set of problems: {error!r}") from None
    # Cases with the same tools go together, so that the server's prompt cache hits.
    every = sorted([*own, *public], key=lambda case: tuple(case.extra_tools))
    plan = {
        name: [
            case
            for case in (every if name == "threadhand" else public)
            if any(pattern == case.suite or fnmatch(case.id, pattern) for pattern in options.cases)
        ]
        for name in options.contenders
    }
    if idle := [name for name, cases in plan.items() if not cases]:
        raise SettingsError(f"No case is left for {idle[0]}. Check --cases, --skip, --gsm and --dates.")
    return plan


@asynccontextmanager
async def _server(options: argparse.Namespace) -> AsyncIterator[Server]:
    if options.base_url:
        yield Server(options.base_url, os.environ.get("OPENAI_API_KEY") or "unused", options.model)
    else:
        settings = Settings.model_validate(
            {"builtin_model": os.environ.get("THREADHAND_BUILTIN_MODEL") or None}
        )
        async with builtin_server(settings, slots=options.parallel) as server:
            yield Server(server.base_url, server.api_key, server.model_name)


async def _run(options: argparse.Namespace, folder: Path, plan: dict[str, list[Case]]) -> None:
    if "langchain" in plan and not importlib.util.find_spec("langchain"):
        raise SettingsError("LangChain is not installed. Start with `scripts/benchmark answers`.")
    async with _server(options) as server:
        for name, cases in plan.items():
            module = importlib.import_module(f"benchmarks.answers.{_CONTENDERS[name]}")
            async with module.contender(server) as contender:
                await results.run(contender, cases, folder / name, options.parallel)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 1 if a case could not be run. Wrong answers are a finding, and no error."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.report and bool(options.base_url) == (options.model == BUILTIN_MODEL):
        parser.error("give --base-url and --model together")
    if not options.parallel:
        parser.error("--parallel must be at least 1")
    folder = options.out / options.model.replace("/", "-")
    try:
        plan = _plan(options)
        if not options.report:
            asyncio.run(_run(options, folder, plan))
    except (SettingsError, OSError) as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
    print(report(folder, plan))
    return int(any(not results.load(folder / name, case) for name, cases in plan.items() for case in cases))


if __name__ == "__main__":
    sys.exit(main())
