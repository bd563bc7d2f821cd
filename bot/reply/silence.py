"""The word with which a model declines to answer. Nobody is ever shown it, whole or in part."""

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

_PADDING = string.whitespace + "\xa0\u200b\"'“”„‘’«»`*_.。!()[]<>"


def spoken(text: str, speaker: str = "") -> str:
    """A finished reply without the word, where that is all of it or its first or last line.

    `speaker` is the label in front of the question, which a model may copy.
    """
    if _bare(text.removeprefix(speaker)) == NO_REPLY:
        return ""
    first, _, rest = text.lstrip().partition("\n")
    if _bare(first) == NO_REPLY:
        text = rest.strip()
    earlier, _, last = text.rstrip().rpartition("\n")
    return earlier.rstrip() if _bare(last) == NO_REPLY else text


def spoken_so_far(text: str, speaker: str = "") -> str:
    """As `spoken`, for a reply that is still arriving: what may yet become the word is held back."""
    if speaker.startswith(text) or NO_REPLY.startswith(_bare(text.removeprefix(speaker))):
        return ""
    earlier, _, last = text.rpartition("\n")
    return spoken(earlier if _bare(last) and NO_REPLY.startswith(_bare(last)) else text, speaker)


def _bare(text: str) -> str:
    return text.replace("\\", "").strip(_PADDING).upper()
