"""The word with which a model declines to answer. Nobody is ever shown it, whole or in part."""

import re
import string

NO_REPLY = "NO_REPLY"
MAY_DECLINE = (
    "(The next message does not mention you. If it asks you something, or goes on with a request to you, "
    "answer it. If it needs nothing from you, such as thanks or people talking to each other, "
    f"reply with exactly {NO_REPLY}.)"
)
MAY_KEEP_OUT = (
    "(The next message was posted in a help channel, where you answer questions without being mentioned. "
    "Answer it from the documents. If they do not hold the answer, or it asks nothing, "
    f"reply with exactly {NO_REPLY}.)"
)
MUST_ANSWER = "(That message is meant for you, and needs an answer in words.)"

_OPENING = string.whitespace + "\xa0\u200b\"'“”„‘’«»`*_~.。!()[]<>"
_FENCE_TAG = re.compile(r"\A\s*+```[a-z]++$", re.MULTILINE)
_ONE_WORD = re.compile(r"(\w*+)[\W_]*+")
_WITH_REASON = re.compile(rf"[\s`*]*+{NO_REPLY}[`* ]*+(?:[(—]|[.,:;–-] ).*+\s*+")
_SENTENCE_ENDS = ("\n", ". ", "! ", "? ")


def spoken(text: str, speaker: str = "") -> str:
    """A finished reply without the word, where that is all of it, its first line or its last sentence.

    `speaker` is the label in front of the question, which a model may copy.
    """
    whole = text.removeprefix(speaker)
    if _bare(whole) == NO_REPLY or _WITH_REASON.fullmatch(whole):
        return ""
    first, _, rest = text.lstrip().partition("\n")
    if _bare(first) == NO_REPLY:
        text = rest.strip()
    earlier, last = _split_last_sentence(text.rstrip())
    return earlier if _bare(last) == NO_REPLY else text


def spoken_so_far(text: str, speaker: str = "") -> str:
    """As `spoken`, for a reply that is still arriving: what may yet become the word is held back."""
    if speaker.startswith(text) or NO_REPLY.startswith(_bare(text.removeprefix(speaker))):
        return ""
    earlier, last = _split_last_sentence(text)
    return spoken(earlier if _bare(last) and NO_REPLY.startswith(_bare(last)) else text, speaker)


def _split_last_sentence(text: str) -> tuple[str, str]:
    start = max(text.rfind(end) for end in _SENTENCE_ENDS) + 1
    return text[:start].rstrip(), text[start:]


def _bare(text: str) -> str:
    """A lone word in capitals, without the signs around it."""
    text = _FENCE_TAG.sub("", text).replace("\\", "").lstrip(_OPENING)
    word = _ONE_WORD.fullmatch(text)
    return word[1].rstrip("_").upper() if word else text
