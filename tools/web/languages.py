"""Reads the name of a Wikipedia edition, which becomes part of a host name."""

import re

_CODE = re.compile(r"simple|[a-z]{2,3}(-[a-z]{3,9}){0,2}|nds-nl")
_WITH_REGION = re.compile(r"([a-z]{2})[-_](?:[a-z]{2}|han[st])")
_NAMES = {
    "arabic": "ar",
    "chinese": "zh",
    "czech": "cs",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "greek": "el",
    "hebrew": "he",
    "hindi": "hi",
    "indonesian": "id",
    "italian": "it",
    "japanese": "ja",
    "korean": "ko",
    "norwegian": "no",
    "persian": "fa",
    "polish": "pl",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "turkish": "tr",
    "ukrainian": "uk",
    "vietnamese": "vi",
}


def language_code(text: str) -> str:
    text = text.lower()
    if locale := _WITH_REGION.fullmatch(text):
        return locale[1]
    code = _NAMES.get(text, text)
    if not _CODE.fullmatch(code):
        raise ValueError("give the code that starts that Wikipedia's address, such as en, fr, ja or simple")
    return code
