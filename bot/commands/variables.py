"""`vars ...`: fixed values for {NAME} in instructions, agents and chains."""

from bot.commands.context import CommandContext
from bot.commands.parse import quoted
from bot.commands.table import WORKSPACE, argument, command
from bot.common.errors import Refused
from bot.common.templates import RESERVED_NAMES, VARIABLE_NAME
from bot.common.wording import hint, one_line
from bot.reply.markdown import inline_code

_VALUE_CHARACTERS = 4000
_MOST_VARIABLES = 200
_OPERATOR = "from the operator"


@command("vars set", admin=True)
async def set_variable(
    context: CommandContext,
    name: str = argument("Letters, digits and _", suggest="variables"),
    value: str = argument("The text that stands for {NAME}", rest=True),
    workspace: bool = WORKSPACE,
) -> str:
    """Give {NAME} a value for instructions, agents and chains"""
    name = _name(name)
    key = f"var:{name}"
    if name in RESERVED_NAMES:
        raise Refused(f"Chains fill in `{{{name}}}` themselves. Choose another name.")
    if len(value) > _VALUE_CHARACTERS:
        raise Refused(f"A value can have at most {_VALUE_CHARACTERS:,} characters.")
    if len(context.rules.variables) >= _MOST_VARIABLES and name not in context.rules.variables:
        raise Refused(f"There can be at most {_MOST_VARIABLES} variables. Remove one first.")
    await context.change(f"set {{{name}}} to {value}", {key: value}, workspace=workspace)
    return f"`{{{name}}}` is now {quoted(value)} {context.place(workspace, key)}."


@command("vars list", admin=True)
async def list_variables(context: CommandContext) -> str:
    """List the variables in force here"""
    lines = [
        f"- `{{{name}}}` is {inline_code(one_line(value, 200))} ({context.origin(f'var:{name}', _OPERATOR)})"
        for name, value in sorted(context.rules.variables.items())
    ]
    return "\n".join(lines) or "There are no variables here. `vars set NAME VALUE` makes one."


@command("vars remove", admin=True)
async def remove_variable(
    context: CommandContext,
    name: str = argument("The variable's name", suggest="variables"),
    workspace: bool = WORKSPACE,
) -> str:
    """Remove a variable"""
    name, place = _name(name), context.place(workspace)
    own = [key.removeprefix("var:") for key in context.own_settings(workspace) if key.startswith("var:")]
    if name not in own:
        raise Refused(f"No variable `{name}` is set {place}. {hint(name, own)}")
    await context.change(f"removed {{{name}}}", {f"var:{name}": None}, workspace=workspace)
    return f"`{{{name}}}` is removed {place}."


def _name(text: str) -> str:
    name = text.strip("{}").lower()
    if not VARIABLE_NAME.fullmatch(name):
        raise Refused(
            f"{quoted(text)} is no variable name. Use letters, digits and `_`, and start with a letter."
        )
    return name
