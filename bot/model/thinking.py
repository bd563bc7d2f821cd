"""Separates the answer from reasoning that a model writes into its text, as <think>...</think>."""

from bot.model.markers import Markers

# What opens reasoning, and what closes it.
_BLOCKS = {
    **{
        f"<{tag}>": f"</{tag}>"
        for tag in ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
    },
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
}
# These frame the answer and are dropped. Alone, <|end|> ends an answer and not reasoning.
_FRAMES = (
    *("<|start|>assistant", "<|channel|>final<|message|>", "<|return|>", "<|end|>"),
    *("<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|begin_of_solution|>", "<|end_of_solution|>"),
)
_TAGS = Markers([*_BLOCKS, *_BLOCKS.values(), *_FRAMES])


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
        self._partial_tag = _TAGS.unfinished(text)
        text = text.removesuffix(self._partial_tag)
        answer: list[str] = []
        position = 0
        for tag in _TAGS.pattern.finditer(text):
            answer.append(self._take(text[position : tag.start()]))
            position = tag.end()
            self._read_tag(tag[0], answer)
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

    def _read_tag(self, tag: str, answer: list[str]) -> None:
        if self._hidden is not None and self._opened_by:
            if tag == _BLOCKS[self._opened_by]:
                self._hidden, self._seen_block = None, True
            else:
                self._hidden.append(tag)
        elif self._in_code:
            answer.append(self._take(tag))
        elif tag in _BLOCKS:
            # In mid-line, a tag that is never closed was only being talked about.
            self._hidden, self._opened_by, self._may_be_prose = [], tag, not self._at_line_start
        elif tag not in _FRAMES and not self._seen_block:
            answer.clear()
            self.retracted, self._hidden = self._hidden is None, None
            self.started_thinking = self._seen_block = self._at_line_start = True
