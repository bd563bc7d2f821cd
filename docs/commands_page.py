"""Writes commands.md from the command table: `python -m docs.commands_page`."""

from pathlib import Path

from bot.commands.dispatch import CORE_COMMANDS
from bot.commands.parse import usage
from bot.commands.table import Command
from tools.defined.commands import definition_commands

PAGE = Path(__file__).with_name("commands.md")

_INTRODUCTION = """\
<!-- Made from the command table by `python -m docs.commands_page`. Edit that, not this. -->
# Commands

| Where | Type |
|---|---|
| Slack | `/threadhand tools enable wikipedia` |
| Discord | `/threadhand tools enable name:wikipedia`, with autocomplete. A `--flag` is an option |
| Any thread, or with a file attached | `@Threadhand /tools enable wikipedia` |
| Terminal | `/tools enable wikipedia` |

Letter case, extra spaces and smart quotes do not matter. A value that ends the command needs no quotes.
A change holds for the channel and its threads, or with `--workspace` for every channel.
[Running it from chat](admin.md) explains the settings.
"""


def page() -> str:
    commands = [command for command in (*CORE_COMMANDS, *definition_commands({})) if not command.hidden]
    sections = [_INTRODUCTION]
    for title, admin in (("Anyone", False), ("Admins", True)):
        rows = [_row(command) for command in commands if command.admin is admin]
        sections.append("\n".join([f"## {title}\n", "| Command | Does |", "|---|---|", *rows, ""]))
    return "\n".join(sections)


def _row(command: Command) -> str:
    form = usage(command).replace("|", "\\|")
    return f"| `{form}` | {command.help} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
