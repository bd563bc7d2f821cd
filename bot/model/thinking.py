"""Separates the answer from reasoning that a model writes into its text, as <think>...</think>."""

import re

_NAMES = ("think", "thinking", "thought")
_TAG = re.compile(rf"<(/?)({'|'.join(_NAMES)})>")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_PARTIAL_TAGS = {tag[:length] for tag in _TAGS for length in range(1, len(tag))}


class ThinkFilter:
    """`feed` returns new answer text. How the text is cut into pieces makes no difference.

    Some chat templates open the block in the prompt, so only its closing tag arrives. With
    `starts_thinking` everything is held until that tag. Without it, the tag sets `retracted`:
    what earlier calls returned was reasoning.
    """

    def __init__(self, *, starts_thinking: bool = False) -> None:
        self.retracted = False
        self.started_thinking = False  # a closing tag came with no opening one
        self._partial_tag = ""
        self._hidden: list[str] | None = [] if starts_thinking else None
        self._opened_by = ""
        self._may_be_prose = starts_thinking
        self._seen_block = False
        self._in_code = False
        self._at_line_start = True

    def expect_plain_text(self) -> None:
        """The server sends reasoning in a field of its own, so the text will not start with any."""
        if self._hidden == [] and not self._opened_by:
            self._hidden = None

    def feed(self, text: str) -> str:
        text = self._partial_tag + text
        if "<" not in text:
            return self._take(text)
        last = text.rfind("<")
        self._partial_tag = text[last:] if text[last:] in _PARTIAL_TAGS else ""
        text = text.removesuffix(self._partial_tag)
        answer: list[str] = []
        position = 0
        for tag in _TAG.finditer(text):
            answer.append(self._take(text[position : tag.start()]))
            position = tag.end()
            self._read_tag(tag, answer)
        return "".join(answer) + self._take(text[position:])

    def finish(self, *, cut_short: bool) -> str:
        rest = self._take(self._partial_tag)
        if self._hidden is not None and self._may_be_prose and not cut_short:
            return self._opened_by + "".join(self._hidden)
        return rest

    def _take(self, text: str) -> str:
        if not text:
            return ""
        if self._hidden is not None:
            self._hidden.append(text)
            return ""
        self._in_code ^= text.count("`") % 2 == 1
        if trimmed := text.rstrip(" \t"):
            self._at_line_start = trimmed[-1] == "\n"
        return text

    def _read_tag(self, tag: re.Match[str], answer: list[str]) -> None:
        closes = bool(tag[1])
        if self._hidden is not None and not self._opened_by:
            if closes:
                self.started_thinking = self._seen_block = True
                self._hidden = None
            else:
                self._opened_by, self._may_be_prose = tag[0], False
        elif self._hidden is not None:
            if closes and self._opened_by == f"<{tag[2]}>":
                self._hidden, self._seen_block = None, True
            else:
                self._hidden.append(tag[0])
        elif self._in_code:
            answer.append(self._take(tag[0]))
        elif not closes:
            # In mid-line, a tag that is never closed was only being talked about.
            self._hidden, self._opened_by, self._may_be_prose = [], tag[0], not self._at_line_start
        elif not self._seen_block:
            answer.clear()
            self.retracted = self.started_thinking = self._seen_block = self._at_line_start = True
