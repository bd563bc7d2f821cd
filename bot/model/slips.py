"""Replies that are no answer, and so are asked for again. Telling them apart costs no model call."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.model import call_formats as formats
from bot.model.markers import Markers
from bot.model.text_calls import tool_meant


@dataclass(frozen=True)
class Slip:
    reminder: str  # for the model
    notice: str | None  # for the asker, if the model slips again; None if the reply is not fit to show


_UNREAD_CALL = Slip(
    "To use a tool, send the call alone, with no other text. Otherwise answer in words.", None
)
_PROMISE = Slip(
    "Do not announce what you will do. Call a tool now, or give your whole answer.",
    "The model announced a step that it did not take, and nothing more will follow. Please ask again.",
)
_THOUGHT = Slip(
    "Reply without your reasoning.",
    "This may include the model's reasoning. The operator can turn on the server's reasoning parser.",
)

_MARKED_CALL = re.compile(
    rf"(?:{Markers(formats.BLOCKS).pattern.pattern}"
    r"|<[^<>\s]{0,20}(?i:tool|function).?(?i:call|use)[^<>\s]{0,20}>)"
    r"""\s*(?:\[?\s*\{|<(?:function|invoke|name|tool)|\[?[\w.:-]+"?\s?[{(\[<>])"""
)
_NAME = rf"""["'](?:{"|".join(formats.NAME_KEYS)})["']\s*:\s*["']([\w.:-]+)["']\s*"""
_ARGUMENTS = rf"""["'](?:{"|".join(formats.ARGUMENT_KEYS)})["']\s*:"""
_JSON_CALL = re.compile(rf"{_NAME},\s*{_ARGUMENTS}|\}}\s*,\s*{_NAME}\}}")
_WANTS_CODE = re.compile(
    r"(?i)(?<!\.)json|\b(?:payload|schema|syntax|examples?|(?:tool|function).call\w*)\b|[\"']name[\"']"
)
_ABOUT_CALLS = re.compile(r"(?i)\b(?:call\w*|payload|arguments|parameters|examples?|sample)\b|[\"']name[\"']")

_LONGEST_PROMISE = 500
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|[。！\n]|\s?—\s?")
_LOOK = (
    r"look(?! forward| out| after)|check(?! in\b| back)|search|find|fetch|get (?:that|this|it)\b|pull|"
    r"retrieve|query|calculate|compute|convert|work (?:\w+ )?out|figure|run|use the|call the|verify|research|"
    r"investigate|dig|read|grab|consult|take a (?:\w+ )?look|have a look|do (?:a|some|that|the)\b|"
    r"try (?:a|again)|see (?:what|if|whether)"
)
_PROMISES = (
    r"\b(?:let me|let['’]s|allow me to|i['’]ll|i will|i(?:['’]m| am) (?:going|about) to|i (?:need|have) to)"
    rf"(?: (?:just|now|first|quickly|go|ahead|and|need to|try to|start by|double))*[ -](?:{_LOOK})",
    rf"\b(?:moment|sec(?:ond)?|minute|hold on|hang on|wait|with me),? while i (?:just |quickly )?(?:{_LOOK})",
    r"(?:^(?:\w+, )?|\bi(?:['’]m| am) )(?:now |just )?"
    r"(?:looking|checking|searching|fetching|calculating|querying)"
    r"(?: (?:that|this|it|up|for|the|into|now)\b[^,]{0,60}(?:now|for you|…|\.\.\.)"
    r"|(?: (?:that|this|it|up|now))*)\W*$",
    r"\b(?:déjame|permíteme|voy a) (?:busca|consulta|comproba|verifica|revisa|calcula)r",  # Spanish
    r"\b(?:vou|deixa eu|deixe-me) (?:procura|pesquisa|busca|verifica|consulta|calcula)r",  # Portuguese
    r"\b(?:je vais|laissez?-moi) (?:\w+ )?(?:cherch|recherch|vérifi|regard|consult|calcul)er"
    r"|^je (?:vérifie|cherche)\b",
    r"\bich (?:schaue?|sehe|suche|prüfe|schlage) .{0,40}\b(?:nach|kurz|mal)\b"
    r"|\b(?:lass(?:en sie)? mich|ich werde) .{0,40}(?:nachs(?:chau|eh|chlag)|such|prüf|rechn)en",
    r"\b(?:fammi|lasciami|vado a) (?:cerca|controlla|verifica|calcola)r",  # Italian
    r"\b(?:сейчас|давайте) (?:я )?(?:провер|поищ|посмотр|найд|посчита)",
    r"(?:让我|我来|我帮你|我去).{0,4}(?:查|搜|算)|(?:調べ|検索し|確認し)(?:てみ)?ます",
)
_PROMISES_A_STEP = re.compile("|".join(_PROMISES), re.IGNORECASE)
_WAIT = re.compile(
    r"(?i)\W*(?:please |just |give me |this (?:may|will) take )*"
    r"(?:(?:one|a|un|einen|um) (?:moment|sec|minute|instant)\w*"
    r"|hold on|hang on|wait(?: a moment)?|stand by|bear with me)"
    r"(?:,? (?:please|bitte|por favor))?\W*"
)
# An offer, a plan for later, a quotation, or an announcement that its result follows.
_NO_PROMISE = re.compile(
    r"(?i)[?？]|[:：=]\s*\S*\w|^\W*[\"“>]|[\"”]\W*$|(?<!see )(?<!check )\bif\b"
    r"|\b(?:once|whenever|when you|next time|tomorrow|later|every|and I['’]ll|and I will|then I['’]ll)\b"
)


def slip_in(reply: str, question: str, tools: Collection[str]) -> Slip | None:
    if tools and not _WANTS_CODE.search(question) and _holds_call(reply, tools):
        return _UNREAD_CALL
    if reply.startswith("thought\n"):  # a channel's name, whose markers the server took out
        return _THOUGHT
    return _PROMISE if _ends_in_promise(reply) else None


def asks_to_see_a_call(question: str) -> bool:
    """Whether a reply that is only a call in JSON would be the answer, and is not to be run."""
    return bool(_WANTS_CODE.search(question) and _ABOUT_CALLS.search(question))


def _holds_call(reply: str, tools: Collection[str]) -> bool:
    if any(tool_meant(call[1] or call[2], tools) for call in _JSON_CALL.finditer(reply)):
        return True
    marked = _MARKED_CALL.search(reply)
    return bool(marked and reply.count("`", 0, marked.start()) % 2 == 0)


def _ends_in_promise(reply: str) -> bool:
    if len(reply) > _LONGEST_PROMISE:
        return False
    sentences = [sentence for sentence in _SENTENCE_END.split(reply) if sentence.strip()]
    if not sentences:
        return False
    last = sentences[-1].strip()
    if _WAIT.fullmatch(last):
        return "moment" in last.lower() or any(map(_PROMISES_A_STEP.search, sentences))
    return bool(_PROMISES_A_STEP.search(last) and not _NO_PROMISE.search(last))
