"""`data`, `agents` and `chains`, each with `add`, `list`, `show` and `remove`."""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import create_model

from bot.channel.rules import Rules
from bot.commands.context import CommandContext
from bot.commands.parse import quoted
from bot.commands.table import WORKSPACE, Arguments, Command, argument, command
from bot.commands.tools import settings_of
from bot.common.errors import Refused
from bot.common.limits import QUESTION_CHARACTERS
from bot.common.redaction import clean
from bot.common.text import decode
from bot.common.wording import any_case, hint, one_line
from bot.reply.markdown import code_block, escape_markdown
from bot.store.keys import blob as blob_key
from bot.tool import ToolError
from bot.turn.files import download, slot_for
from tools.defined.build import spec_of
from tools.defined.checks import check, check_name
from tools.defined.notation import as_toml, read_definition
from tools.defined.schema import DataSpec, Spec
from tools.files.reading import read_dataset

_MOST_DEFINITIONS = 50
_NOUNS = {"data": "data tool", "agents": "agent", "chains": "chain"}
_EXAMPLES = {
    "agents": 'solver description="Solves riddles" instructions="Work step by step." tools=["calculator"]',
    "chains": 'haiku description="Writes a haiku" steps=[{prompt="Write a haiku on {input}"}]',
}


def definition_commands(from_file: Mapping[str, Spec]) -> list[Command]:
    commands = []
    for kind, noun in _NOUNS.items():
        group = _Group(kind, from_file)
        name = argument(f"The {noun}'s name", suggest=kind)
        show = create_model("Show", __base__=Arguments, name=(str, name))
        remove = create_model("Remove", __base__=show, workspace=(bool, WORKSPACE))
        if kind == "data":
            add = command("data add")(group.add_data)
            about = "Make a tool of the attached CSV, TSV, XLSX or JSON file"
        else:
            add = command(f"{kind} add")(group.add)
            about = f"Define or replace {'an' if noun == 'agent' else 'a'} {noun}"
        commands += [
            replace(add, help=about, admin=True, takes_file=True),
            Command(f"{kind} list", f"List the {noun}s here", Arguments, group.list, admin=True),
            Command(f"{kind} show", f"Show one {noun}", show, group.show, admin=True),
            Command(f"{kind} remove", f"Remove one {noun}", remove, group.remove, admin=True),
        ]
    return commands


@dataclass(frozen=True)
class _Group:
    kind: str
    from_file: Mapping[str, Spec]

    async def add_data(
        self,
        context: CommandContext,
        name: str = argument("The new tool's name"),
        description: str = argument(
            "What the data is, so that the model knows when to use it", "", rest=True
        ),
        direct: bool = argument("Its output is the answer, with no further model call", False),
        dates: Literal["", "dmy", "mdy"] = argument("How to read 01/02/2024", "", flag=True),
        decimal: Literal["", "point", "comma"] = argument("How to read 1.234", "", flag=True),
        encoding: str = argument(
            "The file's encoding, such as cp1250, if the preview has it wrong", "", flag=True
        ),
        workspace: bool = WORKSPACE,
    ) -> str:
        name = self._free_name(context, name)
        blob, store, where = secrets.token_hex(12), context.store, context.where
        async with _attached(context) as (filename, content):
            spec = DataSpec(
                file=filename,
                description=one_line(description, 1000),
                direct=direct,
                dates=dates or None,
                decimal=decimal or None,
                encoding=encoding or None,
            )
            dataset = await read_dataset(filename, content, **spec.options)
            key, size = blob_key(where, blob), len(dataset.blob)
            async with store.files.reserve(context.services.settings, where, key, size):
                await store.settings.put_blob(where, blob, dataset.blob)
        done = await self._store(
            context, name, spec, workspace, blob, shape=dataset.shape, preview=dataset.preview
        )
        return f"{done}\n\n{dataset.preview}"

    async def add(
        self,
        context: CommandContext,
        name: str = argument("The new tool's name", ""),
        definition: str = argument("TOML or JSON; or attach it as a file", "", rest=True),
        workspace: bool = WORKSPACE,
    ) -> str:
        body = definition
        if context.call.files and not body:
            body = await _attached_text(context)
        if not body:
            raise Refused(
                f"Give a definition, such as:\n{code_block(f'{self.kind} add {_EXAMPLES[self.kind]}')}"
            )
        gap = "\n" if name.endswith("]") else " "  # a heading, in place of the name, ended its line
        name, spec = read_definition(self.kind, f"{name}{gap}{body}".strip())
        name = self._free_name(context, name)
        rules = context.rules
        if workspace:  # it must work in every channel, so this channel's own settings do not count
            rules = context.services.rules_from(context.where, replace(rules.stored, channel={}))
        check(name, {**self._specs(rules), name: spec}, rules.tools, rules.variables)
        done = await self._store(context, name, spec, workspace)
        off = [f"`{used}`" for used in dict.fromkeys(spec.uses) if used not in context.rules.policy().grants]
        return f"{done}\n⚠️ It cannot use what is off here: {', '.join(off)}." if off else done

    async def list(self, context: CommandContext) -> str:
        lines = [
            f"- `{name}` ({self._origin(context, name)}): {escape_markdown(one_line(spec.description, 100))}"
            for name, spec in self._own(context).items()
        ]
        return "\n".join(lines) or f"There are no {_NOUNS[self.kind]}s here. `{self.kind} add` makes one."

    async def show(self, context: CommandContext, name: str) -> str:
        name = self._existing(context, name)
        stored = context.rules.definitions.get(name)
        preview = stored.fields.get("preview", "") if stored else ""
        toml = code_block(as_toml(name, self._own(context)[name]), "toml")
        return f"`{name}` ({self._origin(context, name)})\n{toml}\n{preview}".rstrip()

    async def remove(self, context: CommandContext, name: str, workspace: bool) -> str:
        name = self._existing(context, name)
        if f"define:{name}" not in context.own_settings(workspace):
            mend = (
                "Only the operator can remove it"
                if name in self.from_file
                else "Try with or without `--workspace`"
            )
            raise Refused(
                f"`{name}` was not added {context.place(workspace)}. {mend}; `tools disable` switches it off."
            )
        if users := [f"`{user}`" for user, spec in self._specs(context.rules).items() if name in spec.uses]:
            raise Refused(f"`{name}` is used by {', '.join(users)}. Change or remove that first.")
        keys = [f"define:{name}", *settings_of(context, name, workspace)]
        await context.change(
            f"removed the {_NOUNS[self.kind]} {name}", dict.fromkeys(keys), workspace=workspace
        )
        return f"`{name}` is removed {context.place(workspace)}."

    def _specs(self, rules: Rules) -> dict[str, Spec]:
        return {**self.from_file, **{name: spec_of(stored) for name, stored in rules.definitions.items()}}

    def _own(self, context: CommandContext) -> dict[str, Spec]:
        return {name: spec for name, spec in self._specs(context.rules).items() if spec.kind == self.kind}

    def _existing(self, context: CommandContext, name: str) -> str:
        own = self._own(context)
        if (found := any_case(name, own)) not in own:
            raise Refused(f"There is no {_NOUNS[self.kind]} {quoted(name)} here. {hint(name, own)}")
        return found

    def _origin(self, context: CommandContext, name: str) -> str:
        return context.origin(f"define:{name}", "from the operator's file")

    def _free_name(self, context: CommandContext, name: str) -> str:
        """The name to store under: a new one, or that of the definition being replaced."""
        check_name(name)
        rules = context.rules
        name = any_case(name, rules.tools)
        earlier = rules.definitions.get(name)
        if name in rules.tools and (earlier is None or earlier.kind != self.kind):
            raise Refused(f"Another tool is named `{name}`. Choose another name.")
        if not rules.operator_allows(name, self.kind):
            raise Refused(
                f"The operator's THREADHAND_ALLOWED_TOOLS lists neither `{name}` nor `{self.kind}`."
            )
        if earlier is None and len(rules.definitions) >= _MOST_DEFINITIONS:
            raise Refused(
                f"A channel can have {_MOST_DEFINITIONS} data tools, agents and chains. Remove one first."
            )
        return name

    async def _store(
        self, context: CommandContext, name: str, spec: Spec, workspace: bool, blob: str = "", **more: str
    ) -> str:
        key, noun = f"define:{name}", _NOUNS[self.kind]
        verb = "replaced" if key in context.own_settings(workspace) else "added"
        value = {
            "kind": self.kind,
            "fields": {"spec": spec.model_dump(mode="json", exclude_defaults=True), **more},
        }
        await context.change(f"{verb} the {noun} {name}", {key: value}, workspace=workspace, blob=blob)
        return f"The {noun} `{name}` is {verb} {context.place(workspace, key)}."


@asynccontextmanager
async def _attached(context: CommandContext) -> AsyncIterator[tuple[str, bytes]]:
    """The file's name and content. A refusal within the block is put as that file's."""
    if len(context.call.files) != 1:
        raise Refused(
            "Attach exactly one file. In Slack, attach it to a message that mentions me, such as "
            "`@Threadhand /data add prices`. In the terminal, use `--file` or `/attach`."
        )
    [file] = context.call.files
    try:
        async with slot_for(file):
            yield clean(file.name), await download(context.surface, await context.as_message(), file)
    except (Refused, ToolError) as refusal:
        raise Refused(f"I couldn't use {quoted(file.name)}: {refusal}") from None


async def _attached_text(context: CommandContext) -> str:
    async with _attached(context) as (_, content):
        if len(content) > QUESTION_CHARACTERS:
            raise Refused(f"A definition can have at most {QUESTION_CHARACTERS:,} bytes.")
        return clean(decode(content).text)
