"""Reads a command as people type it: any letter case, extra spaces, straight or smart quotes."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from bot.commands.table import Arguments, Command, mark
from bot.common.errors import Refused
from bot.common.wording import hint, nearest, one_line
from bot.reply.markdown import inline_code

_QUOTES = {"`": "`", '"': '"', "“": "”", "„": "“", "«": "»", "'": "'", "‘": "’"}
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
# Phones and Slack turn two hyphens into a dash.
_FLAG = re.compile(r"(?:--|[—–]-?)([a-zA-Z]+)(?:=(\S+))?")
# "/tools list" is a command; "/etc/hosts is what?" is a question.
_TYPED_COMMAND = re.compile(r"/[a-zA-Z]+(\s|$)")


def is_command(text: str) -> bool:
    return bool(_TYPED_COMMAND.match(text.lstrip()))


def find_command(text: str, commands: Sequence[Command]) -> tuple[Command, str]:
    """The command that the text starts with, and the rest of the text."""
    by_name = {command.name: command for command in commands}
    first, rest = _split_word(text.strip().removeprefix("/"))
    if first.lower() == "threadhand":
        first, rest = _split_word(rest)
    first = first.lower() or "help"
    second, after_second = _split_word(rest)
    if both := by_name.get(f"{first} {second.lower()}"):
        return both, after_second
    if first in by_name:
        return by_name[first], rest

    names = [command.name for command in commands if not command.hidden]
    typed = f"{first} {second.lower()}".strip()
    if group := [name for name in names if name.startswith(f"{first} ")]:
        close = nearest(second, [name.split()[1] for name in group])
        advice = f"Did you mean `{first} {close}`?" if close else hint("", group)
    else:
        close = nearest(typed, names, cutoff=0.75) or nearest(first, names)
        advice = (
            f"Did you mean `{close}`?"
            if close
            else "`help` lists the commands. To ask a question, mention me."
        )
    raise Refused(f"There is no command {quoted(typed)}. {advice}")


def parse_arguments(command: Command, text: str) -> dict[str, str | bool]:
    fields = command.arguments.model_fields
    places = [name for name, field in fields.items() if not _is_flag(field)]
    values: dict[str, str | bool] = {}
    text = _take_trailing_flags(text.strip(), fields, values)
    for position, name in enumerate(places):
        text = _take_leading_flags(text, fields, values)
        if not text:
            break
        if mark(fields[name], "rest"):
            for later in reversed(places[position + 1 :]):
                before, last = _split_last_word(text if " " in text else text.replace("/", " "))  # $5/day
                if before:
                    text, values[later] = before, last
            values[name], text = text if mark(fields[name], "verbatim") else unquoted(text), ""
            break
        word, text = _split_word(text)
        if _FLAG.fullmatch(word):
            raise _unexpected(command, word)
        values[name] = unquoted(word)
    if text := _take_leading_flags(text, fields, values):
        raise _unexpected(command, _split_word(text)[0])
    return values


def validate(command: Command, values: Mapping[str, str | bool]) -> Arguments:
    checked = dict(values)
    for name, field in command.arguments.model_fields.items():
        value = values.get(name, "")
        if isinstance(value, str) and not value.strip():
            checked.pop(name, None)
            if field.is_required():
                allowed = f" {hint('', choices(field))}" if choices(field) else ""
                raise Refused(
                    f"{name.upper()} is missing: {field.description}. Use `{usage(command)}`.{allowed}"
                )
        elif choices(field):
            checked[name] = choice = str(value).strip().lower()
            if choice not in choices(field):
                raise Refused(f"{quoted(choice)} is no valid {name}. {hint(choice, choices(field))}")
    return command.arguments.model_validate(checked)


def usage(command: Command) -> str:
    words = [command.name]
    for name, field in command.arguments.model_fields.items():
        value = "|".join(choices(field)) if 0 < len(choices(field)) <= 3 else name.upper()
        if _is_flag(field):
            value = f"--{name}" if field.annotation is bool else f"--{name} {value}"
        words.append(value if field.is_required() else f"[{value}]")
    return " ".join(words)


def choices(field: FieldInfo) -> list[str]:
    if get_origin(field.annotation) is not Literal:
        return []
    return [choice for choice in get_args(field.annotation) if choice]


def quoted(text: str) -> str:
    """Somebody's words, safe to repeat in a reply."""
    return inline_code(one_line(text, 60))


def _is_flag(field: FieldInfo) -> bool:
    return field.annotation is bool or bool(mark(field, "flag"))


def _take_flag(
    word: str, following: str, fields: Mapping[str, FieldInfo], values: dict[str, str | bool]
) -> int:
    """Records the flag that `word` is, if it is one. Returns how many words it used."""
    flag = _FLAG.fullmatch(word)
    if not flag:
        return 0
    name = flag[1].lower()
    if name in fields and fields[name].annotation is bool and not flag[2]:
        values[name] = True
        return 1
    if name in fields and mark(fields[name], "flag") and (flag[2] or following):
        values[name] = flag[2] or following
        return 1 if flag[2] else 2
    for other, field in fields.items():  # `steps --json` for `steps json`
        if name in choices(field):
            values[other] = name
            return 1
    return 0


def _take_leading_flags(text: str, fields: Mapping[str, FieldInfo], values: dict[str, str | bool]) -> str:
    while True:
        word, rest = _split_word(text)
        following, after = _split_word(rest)
        used = _take_flag(word, following, fields, values)
        if not used:
            return text
        text = rest if used == 1 else after


def _take_trailing_flags(text: str, fields: Mapping[str, FieldInfo], values: dict[str, str | bool]) -> str:
    while True:
        before, last = _split_last_word(text)
        earlier, word = _split_last_word(before)
        found: dict[str, str | bool] = {}
        if _take_flag(last, "", fields, values):
            text = before
        elif _take_flag(word, last, fields, found) == 2:
            text = earlier
            values.update(found)
        else:
            _refuse_misspelt_flag(last, fields)
            return text


def _refuse_misspelt_flag(word: str, fields: Mapping[str, FieldInfo]) -> None:
    """Else `--worksapce` would quietly become the end of a value, and change only this channel."""
    flag = _FLAG.fullmatch(word)
    close = flag and nearest(
        flag[1], [name for name, field in fields.items() if _is_flag(field)], cutoff=0.75
    )
    if flag and close:
        advice = "It needs a value." if close == flag[1].lower() else f"Did you mean `--{close}`?"
        raise Refused(f"I can't use {quoted(word)}. {advice}")


def _split_word(text: str) -> tuple[str, str]:
    words = [*text.split(maxsplit=1), "", ""]
    return words[0], words[1]


def _split_last_word(text: str) -> tuple[str, str]:
    words = ["", "", *text.rsplit(maxsplit=1)]
    return words[-2], words[-1]


def unquoted(text: str) -> str:
    """Without a pair of quotes around the whole. Apostrophes and quotes within stay as they are."""
    closing = _QUOTES.get(text[:1])
    inner = text[1:-1]
    if closing and len(text) > 1 and text[-1] == closing and closing not in _APOSTROPHE.sub("", inner):
        return inner
    return text


def _unexpected(command: Command, word: str) -> Refused:
    return Refused(f"I didn't expect {quoted(word)} there. Use `{usage(command)}`.")
