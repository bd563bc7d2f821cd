"""Prints replies as plain text, as into a pipe."""

import re
import sys
from contextlib import suppress

# Control characters could move the cursor or set the title; the bidirectional ones could reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE_OR_ESCAPE = re.compile(r"(?s)(```.*?```|`[^`\n]*`)|\\([#*_~\[\]<>&.)+=-])")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


class PlainScreen:
    def draft(self, text: str, footer: str) -> None:
        """What is written to a pipe cannot be taken back, so drafts are not."""

    def clear_draft(self) -> None:
        pass

    def show(self, text: str, footer: str = "") -> None:
        text = _CODE_OR_ESCAPE.sub(lambda match: match[1] or match[2], text)
        with suppress(BrokenPipeError):  # a reader such as `head` has had enough, and the turn must still end
            print(printable("\n\n".join(filter(None, (text, footer)))), flush=True)

    def remark(self, text: str) -> None:
        """Something that is not part of the answer."""
        print(printable(text), file=sys.stderr, flush=True)


class SilentScreen(PlainScreen):
    """For `--json`, which prints one object at the end."""

    def show(self, text: str, footer: str = "") -> None:
        pass
