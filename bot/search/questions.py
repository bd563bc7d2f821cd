"""Tells a message's kind by its words: small talk, a follow-up, a task, or an answer that is none."""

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
_TASK = re.compile(
    r"""\b(?:can|could|would|will)\ you\ (?:please\ )?(?:help\ me\ )?
        (?:write|rewrite|draft|translate|proofread|shorten|fix|convert|format|brainstorm|draw|make|create
        |ping|nudge|notify|wake|schedule)\b
    |\b(?:kannst|könntest|würdest)\ du\b.{0,80}
        (?:schreiben|übersetzen|formulieren|kürzen|korrigieren|erstellen)
    |帮我(?:写|翻译|改|润色)""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_ANSWER = re.compile(
    r"""\bI\ (?:do|did|can|could)(?:n?['’]t|\ ?not)\ (?:know|find|see|have\ (?:any|that|enough)\ info)
    |\b(?:documents?|docs|passages?)\ (?:\w+\ )?do(?:es)?(?:n['’]t|\ not)
        \ (?:say|mention|cover|specify|state|contain)
    |\bno\ (?:information|mention)\b|\bI\ found\ no
    |\bkeine\ (?:angaben?|informationen?)\b|\bweiß\ (?:ich|es)\ (?:leider\ )?nicht
    |\b(?:steht|finde\ ich)\ (?:\w+\ ){0,3}nichts
    |我不知道|(?:没有?|未)(?:找到|提到|提及)|找不到""",
    re.IGNORECASE | re.VERBOSE,
)
_READ_CHARACTERS = 2000
_OPENING_CHARACTERS = 150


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


def is_task(message: str) -> bool:
    """Whether it asks for something to be made or done, which no document is expected to hold."""
    return bool(_TASK.search(message[:_READ_CHARACTERS]))


def is_no_answer(answer: str) -> bool:
    """Whether the model opens by saying that it does not know."""
    return bool(_NO_ANSWER.search(answer[:_OPENING_CHARACTERS]))
