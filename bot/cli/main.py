"""The `threadhand` command. Everything heavy is imported only once the arguments are known to need it."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from adapters import PLATFORM_NAMES
from bot.common.errors import SettingsError, StoreUnavailable

DONE, FAILED, BAD_USAGE = 0, 1, 2
# `ask` is mostly imports, which make much that lives on and little garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    from asyncio import CancelledError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every answer
    try:
        status = _run(arguments)
        sys.stdout.flush()
        return status
    except SettingsError as error:
        return _complain(str(error), BAD_USAGE)
    except StoreUnavailable as error:
        return _complain(f"Redis is unavailable: {error}", FAILED)
    except (KeyboardInterrupt, CancelledError):
        return FAILED
    except BrokenPipeError:  # as under `| head`. Python would complain again as it flushes on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    finally:
        gc.freeze()  # spares the interpreter a third of a second of collecting as it exits


def _parser() -> argparse.ArgumentParser:
    titles = [name.title() for name in PLATFORM_NAMES]
    parser = argparse.ArgumentParser(
        prog="threadhand",
        description=f"An assistant for {', '.join(titles)} and the terminal that answers with tools.",
        epilog=f"With no command: `run` if a {' or '.join(titles)} token is set, otherwise `chat`. "
        "Settings come from the environment or .env.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(channel="default")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.add_parser("run", help="connect every platform whose token is set, and answer until stopped")
    chat = commands.add_parser("chat", help="talk to the bot in this terminal")
    ask = commands.add_parser("ask", help="send one message or /command, and print the reply")
    for talk in (chat, ask):
        talk.add_argument(
            "--channel",
            metavar="NAME",
            type=_channel,
            default="default",
            help="the conversation to continue; each has its own memory and settings",
        )
    ask.add_argument("--json", action="store_true", help="print one JSON object")
    ask.add_argument(
        "--file", metavar="PATH", action="append", default=[], help="attach a file; may be repeated"
    )
    ask.add_argument("text", metavar="TEXT", nargs="+", help="a question, or a command such as /help")
    setup = commands.add_parser("setup", help=f"print what {' or '.join(titles)} needs to install the bot")
    setup.add_argument("platform", choices=PLATFORM_NAMES, type=str.lower)
    commands.add_parser("doctor", help="check settings, Redis, tokens, tools and the model")
    backup = commands.add_parser("backup", help="save everything that is stored, while the bot runs")
    restore = commands.add_parser("restore", help="fill an empty store, of any kind, from a backup")
    for copy in (backup, restore):
        copy.add_argument("file", metavar="FILE")
    restore.add_argument(
        "--resume",
        action="store_true",
        help="also take up waiting messages, approvals and due schedules; "
        "only if every bot was stopped before the backup, and none has run since",
    )
    return parser


def _channel(name: str) -> str:
    name = name.strip().removeprefix("#")
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise argparse.ArgumentTypeError("give a name of 1 to 200 printable characters")
    return name


def _run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"threadhand {version('threadhand')}")
        return DONE
    if arguments.command == "ask":
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    import asyncio

    from bot.cli.environment import load_settings
    from bot.cli.platforms import PLATFORMS, enabled_platforms
    from bot.telemetry import logs

    if arguments.command == "doctor":
        from bot.cli.doctor import doctor

        return DONE if asyncio.run(doctor()) else FAILED

    settings, warnings = load_settings(half_set_up=arguments.command in ("setup", "backup", "restore"))
    command = arguments.command or ("run" if enabled_platforms(settings) else "chat")
    serving = command == "run"
    log_format = settings.log_format or ("json" if serving and not sys.stderr.isatty() else "text")
    logs.configure(settings.log_level or ("info" if serving else "warning"), as_json=log_format == "json")
    logs.warn_all(warnings)

    if command == "setup":
        from pkgutil import resolve_name

        asyncio.run(resolve_name(PLATFORMS[arguments.platform].setup)(settings))
    elif command in ("backup", "restore"):
        from pathlib import Path

        from bot.cli.backup import backup, restore

        path = Path(arguments.file).expanduser()
        saving = command == "backup"
        asyncio.run(backup(settings, path) if saving else restore(settings, path, resume=arguments.resume))
    elif serving:
        from bot.cli.serve import serve

        asyncio.run(serve(settings))
    else:
        from bot.cli import talk

        if command == "ask":
            return DONE if asyncio.run(talk.ask(settings, arguments)) else FAILED
        asyncio.run(talk.chat(settings, arguments.channel))
    return DONE


def _complain(message: str, status: int) -> int:
    from adapters.terminal.screen import printable
    from bot.common.redaction import redact

    print(printable(f"threadhand: {redact(message)}"), file=sys.stderr)
    return status
