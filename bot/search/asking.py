"""Finds the question in a message that was said to a whole channel, with or without a question mark.

The forms are English, German and Chinese. In other languages a question needs its mark.
"""

import re

from bot.search.questions import topic
from bot.search.terms import language_of


def _pattern(verbose: str) -> re.Pattern[str]:
    return re.compile(verbose, re.IGNORECASE | re.VERBOSE)


_CLAUSE = r"""(?:^|[,.:;–—]\s|\s-\s)\W{0,5}
    (?:(?:hi|hey|hello|hallo|moin|all|team|folks|everyone|zusammen|so|and|but|also|btw|ok|und|aber)\W{1,3}){0,3}"""
_PREPOSITION = r"""(?:(?:in|on|at|to|for|from|by|with|of|until|since|under|during|after|before|about
    |an|auf|ab|aus|bei|bis|für|mit|nach|seit|von|vor|zu|um|unter|über|durch|gegen)\s)?"""
# After a question word, these make an exclamation or a clause: "what a day", "when I get back".
_NO_SUBJECT = r"(?!\s(?:an?|i|we|you|he|she|it|they|the|ich|wir|du|ihr|er|sie|es|man|immer|gesagt|auch)\b)"
_FORM = _pattern(
    rf"""[?？؟]
    |{_CLAUSE}{_PREPOSITION}(?:
        (?:what|when|where|who|whom|whose|why|how|(?<!,\s)which)
        |wer|we[mn]|wessen|wann|warum|wieso|weshalb|wieviele?|wie|welche[mnrs]?
        |wo(?:her|hin|für|mit|durch|von|zu|r(?:an|auf|aus|in|um))?
    )\b{_NO_SUBJECT}
    |{_CLAUSE}(?:
        (?:what|when|where|who|why|how)'?s\b
        |(?:can|could|should|shall|may|must|will|would|do|did|am|are|have)\s(?:i|we|you|they)\b
        |(?:is|are|does|has|can|should|will)\s(?:there|it|this|that|the|my|our|an?|any\w*|some(?:one|body))\b
        |(?:is|are|does)\s(?!not\b)\w+\s\w
        |(?:kann|können|könnte|darf|dürfen|muss|müssen|soll|sollte|gibt|ist|sind|hat|haben|habt|wird|werden|brauchen?)
            \s(?:ich|man|wir|ihr|es|jemand|mir|der|die|das|mein\w*|unser\w*)\b|gibt'?s\b
        |(?:explain|tell\sme|erkläre?)\b
    )
    |\b(?:in|on|at|by|from|to|for|of)\s(?:what|which)\s(?:year|day|date|time|kind|type)\b
    |\b(?:what|whom?|where|when)$
    |吗|呢\W*$|请问|是否|能否|有没有|(?P<verb>[是能会要可行对用需])不(?P=verb)|多[少久长大]|如何|为何|何[时处种地]
    |(?<![没不])(?:什么|怎么|怎样|啥|谁|哪(?!怕))(?![都也])|(?<![好这那前十])几[个点天号次年岁位种]"""
)
_GERMAN_WAS = _pattern(rf"{_CLAUSE}{_PREPOSITION}was\s(?!für\sein){_NO_SUBJECT}")
_WAS_AND_VERB = _pattern(r"\bwas\s(?:\w+(?:tet|iert)|ist|sind|hat|kann|muss|heißt|gilt|braucht)\b")
# These ask for help with whatever else the message says, and no document holds their words.
_PLEA = _pattern(
    r"""\b(?:(?:(?:does|do|can|could|would|has)\s)?(?:any|some)(?:one|body)\s(?:here\s)?
        (?:knows?|help|explain|tell\sme|point\sme|have\san?\s(?:idea|clue))
    |any\s(?:ideas?|tips|pointers|advice|clues?)|(?:need|looking\sfor)\s(?:some\s)?help|please\shelp|quick\squestion
    |i(?:'m|\sam|\swas)?\swonder(?:ing)?|i(?:'d|\swould)\slike\sto\sknow|can'?t\s(?:figure\sout|find)
    |(?:weiß|weiss|kennt)\s(?:hier\s)?(?:jemand|wer)|kann\smir\s(?:jemand|wer)\s(?:sagen|helfen|erklären)
    |hat\sjemand\seine\sidee|brauche\shilfe|kurze\sfrage|ich\sfrage\smich)\b
    |有人知道|谁知道|请教一?下?|求助|想问一?下?"""
)
_SOCIAL = _pattern(
    r"""\b(?:(?:any(?:one|body)|who(?:'?s|\sis)?|you)\s(?:else\s)?(?:(?:up|down|free)\sfor|wants?|fancy|coming|around)
    |wanna|(?:lunch|coffee|drinks?|beers?),?\s(?:any(?:one|body)|today)|what'?s\sup(?!\swith)
    |guess\swhat|how\s(?:funny|cute|sad|odd)|wie\sgeht(?:'?s|\ses\s(?:dir|euch|ihnen))
    |(?:hat|habt)\s\w+\s(?:lust|bock)|wer\skommt\smit|(?:dein|euer)\swochenende)\b
    |^\W*(?:lunch|coffee|really|right|seriously|echt|wirklich)\W*$|一起去?[吃喝玩]|吃了吗|在吗|周末.{0,4}怎么样"""
)
# Whatever it is about, this asks for information: "can I expense coffee today?"
_OWN_NEED = _pattern(r"\b(?:(?:do|can|could|should|may|must)\si|how\sto|i\swanna\sknow)\b")
_NOT_PROSE = _pattern(
    r"(?s)```.*?```|https?://\S+|<[@!#][^<>]*>|(?<!\w)@\w+|(?<!\w):[a-z_+-]+:|(?m:^>[^\n]*)"
)
_FORUM_TITLE = re.compile(r"\[post: (.*)\]")
_SENTENCE_END = re.compile(r"(?:(?<=\w{4}\.)|(?<=[!?؟]))\s+|(?<=[。！？])|\n")  # not after "Dr." or "e.g."
_READ_CHARACTERS = 2000
_MOST_SENTENCES = 3
_LEAST_WORDS = 2  # of a sentence that is looked up by itself


def asks(message: str) -> bool:
    """Whether it asks for information. Small talk and invitations do not."""
    prose = _prose(message)
    if _PLEA.search(prose):
        return bool(topic(_PLEA.sub(" ", prose)))
    return any(map(topic, _questions(prose)))


def is_forum_post(message: str) -> bool:
    return bool(_FORUM_TITLE.match(message))


def wordings(message: str) -> list[str]:
    """What to look up: all of it, then a post's title and each question, which other words would dilute."""
    prose = _prose(message)
    title = prose.splitlines()[:1] if is_forum_post(message) else []
    whole, *parts = (" ".join(_PLEA.sub(" ", text).split()) for text in (prose, *title, *_questions(prose)))
    parts = [part for part in parts if len(topic(part)) >= _LEAST_WORDS]
    return list(dict.fromkeys([whole, *parts[:_MOST_SENTENCES]]))


def _prose(message: str) -> str:
    text = message[:_READ_CHARACTERS].replace("’", "'")
    if title := _FORUM_TITLE.match(text):
        text = title[1] + text[title.end() :]
    return _NOT_PROSE.sub(" ", text)


def _questions(prose: str) -> list[str]:
    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(prose))
    return [sentence for sentence in sentences if _has_form(sentence) and not _is_social(sentence)]


def _is_social(sentence: str) -> bool:
    return bool(_SOCIAL.search(sentence)) and not _OWN_NEED.search(sentence)


def _has_form(sentence: str) -> bool:
    if _GERMAN_WAS.search(sentence) and (_WAS_AND_VERB.search(sentence) or language_of(sentence) == "german"):
        return True
    return bool(_FORM.search(sentence))
