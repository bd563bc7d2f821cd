"""Makes what a child process has read ready to store: without secrets, and with names for SQL."""

import json
import re
from contextlib import suppress

from bot.common.redaction import redact
from tools.files.contents import Contents, deserialize, to_json
from tools.files.names import assign_names

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def prepare(parsed: bytes) -> Contents:
    contents = deserialize(parsed)
    contents.notes = [redact(note) for note in contents.notes]
    contents.text = redact(_redact_json(contents.text) if contents.tables else contents.text)
    contents.document = _redact_json(contents.document)
    for table in contents.tables:
        table.label = redact(table.label)
        table.batches = [_redact_json(batch) for batch in table.batches]
        for column in table.columns:
            column.label, column.unit, column.warning = map(
                redact, (column.label, column.unit, column.warning)
            )
    assign_names(contents)  # only now, since a name would keep a secret in another spelling
    return contents


def _redact_json(text: str) -> str:
    if "\\" not in text and redact(text) == text:  # an escape could hide a secret
        return text
    return _JSON_STRING.sub(_redact_string, text)


def _redact_string(match: re.Match[str]) -> str:
    if "\\" in match[0]:
        with suppress(ValueError):  # a quoted value of a short CSV file need not be JSON
            if (safe := redact(text := json.loads(match[0]))) != text:
                return to_json(safe)
    return redact(match[0])
