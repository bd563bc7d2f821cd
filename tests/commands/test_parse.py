from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.commands import values
from bot.commands.dispatch import CORE_COMMANDS
from bot.commands.parse import find_command, parse_arguments, validate
from bot.common.errors import Refused
from tools.defined.commands import definition_commands

COMMANDS = (*CORE_COMMANDS, *definition_commands({}))


def parse(text):
    command, rest = find_command(text, COMMANDS)
    return command.name, validate(command, parse_arguments(command, rest)).model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("", "help", {}),
        ("/threadhand  TOOLS\u00a0Enable   wikipedia ", "tools enable", {"name": "wikipedia"}),
        ("tools enable “wikipedia” —workspace", "tools enable", {"name": "wikipedia", "workspace": True}),
        ("tools enable --Workspace `date`", "tools enable", {"name": "date", "workspace": True}),
        ("vars set who Ada's  “big”\nday", "vars set", {"name": "who", "value": "Ada's  “big”\nday"}),
        ("vars set who ‘it’s us’", "vars set", {"name": "who", "value": "it’s us"}),
        ('vars set q "a" or "b"', "vars set", {"name": "q", "value": '"a" or "b"'}),
        (
            "vars set tip use --workspace with care",
            "vars set",
            {"name": "tip", "value": "use --workspace with care"},
        ),
        ("run python 'a' + 'b'", "run", {"tool": "python", "input": "'a' + 'b'"}),
        ("budget set $5/day", "budget set", {"amount": "$5", "period": "day"}),
        ("run calculator 5 --3", "run", {"tool": "calculator", "input": "5 --3"}),
        ("budget set 200000 tokens DAY", "budget set", {"amount": "200000 tokens", "period": "day"}),
        ("budget set $5 month --person", "budget set", {"amount": "$5", "period": "month", "person": True}),
        ("steps --json --ref abc", "steps", {"format": "json", "ref": "abc"}),
        (
            "data add d Our days --dates dmy",
            "data add",
            {"name": "d", "description": "Our days", "dates": "dmy"},
        ),
    ],
)
def test_commands_as_people_type_them(text, name, arguments):
    assert parse(text) == (name, arguments)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("stauts", "Did you mean `status`?"),
        ("tool list", "Did you mean `tools list`?"),
        ("memory", "`memory show`, `memory forget`, `memory clear`"),
        ("tools enable", "NAME is missing"),
        ("tools enable a b", "didn't expect `b`"),
        ("config set timzone UTC", "Did you mean `timezone`?"),
        ("budget set $5 week", "`day`, `month`"),
        ("budget set $5", "PERIOD is missing"),
        ("vars set a b --worksapce", "Did you mean `--workspace`?"),
    ],
)
def test_a_mistake_is_named_with_its_mend(text, advice):
    with pytest.raises(Refused) as refusal:
        parse(text)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        (values.read_amount, "$0.50", (0.5, "usd")),
        (values.read_amount, "1,200 USD per", (1200, "usd")),
        (values.read_amount, "200k Tokens a", (200_000, "tokens")),
        (values.read_amount, "$0", (0, "usd")),
        (values.read_retention, "30", 30 * 86_400),
        (values.read_retention, "12h", 43_200),
        (values.read_rate, "100 questions a day", (100, 86_400)),
        (values.read_rate, "5/min", (5, 60)),
        (values.read_timezone, "new york", "America/New_York"),
        (values.read_timezone, "utc", "UTC"),
    ],
)
def test_values(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize("text", ["5", "$1,50", "200.000 tokens", "$5 tokens", "-$5", "€5", "$nan", "$"])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(Refused, match="no amount"):
        values.read_amount(text)


words = st.sampled_from(["--workspace", "--ref", "—dates=", "--json", '"', "“", "day", "\n", "$5"]) | st.text(
    max_size=8
)


@settings(max_examples=400)
@given(st.sampled_from([command.name for command in COMMANDS]) | st.text(), st.lists(words, max_size=6))
def test_any_text_is_a_command_or_a_named_refusal(name, rest):
    try:
        assert parse(" ".join([name, *rest]))[0] in {command.name for command in COMMANDS}
    except Refused as refusal:
        assert str(refusal)


@given(st.text(alphabet="0123456789$., _/kmdayserhoutn²٣", max_size=20))
def test_any_value_is_read_or_refused(text):
    for read in (values.read_amount, values.read_rate, values.read_retention, values.read_steps):
        with suppress(Refused):
            assert read(text) is not None
