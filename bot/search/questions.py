"""Tells by its words whether a message is worth looking up, and whether it leans on the one before."""

import re

from bot.search.terms import Word, language_of, query_words

# Pleasantries, arithmetic and talk of the chat itself, in English, German and Chinese.
_NO_TOPIC = re.compile(
    r"""\b(?:hi|hello|hey|hiya|yo|howdy|greetings|thanks?|thx|ty|cheers|(?:good)?bye|welcome|sorry|ok(?:ay)?|yes|yeah|yep
    |nope|sure|good|great|nice|cool|fine|well|perfect|awesome|lol|haha|morning|afternoon|evening|night|today|doing
    |going|feeling|everyone|folks|lot|very|got|see|later|helps?|helpful|helped|jokes?|bot|threadhand
    |your\ name|(?:your|a\ \w+)\ (?:day|weekend)
    |earlier|summari[sz]e|recap|rephrase|repeat|th(?:is|e)\ (?:thread|conversation|chat)
    |plus|minus|times|divided|multiplied|squared|cubed|square\ root|sqrt|power|percent
    |sum|equals?|calculate|compute|x
    |hallo|moin|servus|guten?|morgen|tag|abend|danke?|vielen|bitte|tschüss
    |geht'?s?|ist|sind|ja|nein|mal|geteilt|ergibt|prozent)\b
    |[你您]们?好吗?|大家好|[早晚]上好|谢谢你?|多谢|再见|好的|你是谁|等于几?|[乘除]以?|[加减是](?=\s*(?:\d|多少))
    |(?<![^\W\d_\u3400-\u9fff])\d[\d.,]*(?:x\d+)*(?![^\W\d_\u3400-\u9fff])""",
    re.IGNORECASE | re.VERBOSE,
)
_FOLLOW_UP = re.compile(
    r"^\W*(?:(?:and|but|also|(?:what|how) about|what if|same for|und|aber|was ist mit)\b|那)|^.{1,12}呢\W*$",
    re.IGNORECASE,
)
_READ_CHARACTERS = 2000


def topic(message: str) -> list[Word]:
    """Empty for small talk and for arithmetic."""
    message = message[:_READ_CHARACTERS]
    return query_words(_NO_TOPIC.sub(" ", message), [language_of(message)])


def without_greeting(message: str) -> str:
    """No passage holds a greeting, which would so count as a word that the documents lack."""
    return re.sub(
        r"\b(?:hi|hello|hey|hallo|thanks|thank you|danke)\b|[你您]好|谢谢", " ", message, flags=re.I
    )


def is_follow_up(message: str) -> bool:
    return bool(_FOLLOW_UP.search(message))
