"""Rewrites words and typographic signs as the symbols that the parser reads."""

import re
import unicodedata
from collections.abc import Callable

from bot.tool import ToolError

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SIGNS = str.maketrans(
    dict.fromkeys("×✕✖·⋅∙∗", "*")
    | dict.fromkeys("÷∕⁄", "/")
    | dict.fromkeys("−–—‐", "-")
    | dict.fromkeys("’′‘", "'")
    | dict.fromkeys("”″“", '"')
    | dict.fromkeys("`\u200b\ufe0f", "")
    | {"{": "(", "}": ")", "π": " pi ", "√": " sqrt ", "∛": " cbrt ", "≤": "<=", "≥": ">=", "μ": "u"}
)
_CURRENCIES = {
    "$": r"\$|\busd\b|\bdollars?\b|\bbucks\b",
    "€": r"€|\beur\b|\beuros?\b",
    "£": r"£|\bgbp\b",
    "¥": r"¥|\bjpy\b|\byen\b",
    "₹": r"₹|\binr\b|\brupees?\b",
}
_CURRENCY = re.compile("|".join(f"({pattern})" for pattern in _CURRENCIES.values()), re.IGNORECASE)
_SMALL_NUMBERS = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_DATE = re.compile(
    r"(?<![\d.])(?:(?:19|20)\d\d-(?:0\d|1[0-2])-[0-3]\d|[0-3]?\d/[0-3]?\d/(?:19|20)\d\d)(?![\d.])"
)
_ORDINAL = r"(?:st|nd|rd|th)"
_LISTS = "sum|product|mean|average|median|min|minimum|max|maximum|gcd|lcm"

_Replacement = str | Callable[[re.Match[str]], str]
# In order. No pattern may scan the text again from each position, since it can be long.
_REWRITES: list[tuple[str, _Replacement]] = [
    # The question around the expression
    (r"^(?:please )?(?:what is|what's|whats|how much is|calculate|compute|evaluate|convert|find):? ", ""),
    (r"^(?:the )?(?:value of |result of )?", ""),
    (r"^(?:[a-z_]\w* ?)?=(?!=) ?", ""),
    (r"^print ?(?=\()", ""),
    (r"^([\"'])(.*)\1$", r"\2"),
    (r"^how many ([a-z ]{1,30}?) (?:are |is )?(?:there )?in (?:an? (?=[a-z]))(.+)", r"1 \2 in \1"),
    (r"^how many ([a-z ]{1,30}?) (?:(?:are |is )?(?:there )?in|is|are) (.+)", r"\2 in \1"),
    # Python and LaTeX
    (r"\b(?:math|np|numpy)\.log\b", "ln"),
    (r"\b(?:math|np|numpy|statistics)\.", ""),
    (r"\\d?frac ?\(([^()]*)\) ?\(([^()]*)\)", r"((\1)/(\2))"),
    (r"\\(?:left|right)\b|\\(?=[%()]|sqrt|pi|times)", " "),
    (r"\\cdot", "*"),
    (r"\\div", "/"),
    (r"\*\*", "^"),
    # Numbers
    (rf"\b({_SMALL_NUMBERS})\b", lambda m: str(_SMALL_NUMBERS.split("|").index(m[1].casefold()))),
    (r"(?<=\d)(?-i:k)\b", " thousand"),
    (r"(?<=\d) ?bn\b", " billion"),
    (r"(?<![\d.,])\d{1,3}(?:[ ']\d{3})+(?![\d/])", lambda m: _join_groups(m[0])),
    (r"(?<=\d)_(?=\d)", ""),
    (r"(?<![\w)])(?:an? |1 )?half(?: of)?\b", "(1/2) of"),
    (r"\b(?:a|1)[ -]third of\b", "(1/3) of"),
    (r"\b(?:a|1)[ -]quarter of\b", "(1/4) of"),
    (r"\b(?:twice|double)\b", "2 of"),
    # Percentages
    (r"(?<![a-z])(?:percent(?:age)?|per cent|pct)\b", "%"),
    (r"^what % of (.+?) is (.+)", r"(\2)/(\1) in %"),
    (r"^(.+?) (?:is what|as an?|as) % of (.+)", r"(\1)/(\2) in %"),
    (r"^(?:the )?% (?:change|increase) from (.+?) to (.+)", r"((\2)-(\1))/abs(\1) in %"),
    (r"^(?:the )?% decrease from (.+?) to (.+)", r"((\1)-(\2))/abs(\1) in %"),
    (r"\b(?:as an?|into)\b|->|→", " in "),
    (r"% ?(?:tip|tax|vat|interest) (?:on|of)\b", "% of"),
    (r"\boff of\b", "off"),
    (r"\b(more|less) than\b", r"\1_than"),
    # Operators
    (rf"\b(?:raised )?to the (-?[\d.]+){_ORDINAL}? power\b", r"^ \1"),
    (rf"\b(?:raised )?to the (\d+){_ORDINAL}\b", r"^ \1"),
    (r"\b(?:raised )?to (?:the )?power(?: of)?\b|\braised to(?: the)?\b", "^"),
    (r"\bsquared\b", "^2"),
    (r"\bcubed\b", "^3"),
    (r"\b(?:plus|increased by|added to)\b", "+"),
    (r"\b(?:minus|less|negative|decreased by|reduced by)\b", "-"),
    (r"\b(?:times|multiplied by)\b", "*"),
    (r"(?<=[\d)%]) ?x ?(?=[\d(]|\.\d)(?<!\b0x)| x (?=-?[\d(.]|pi\b|sqrt\b)", " * "),
    (r"\b(?:divided by|over|out of|per)\b", "/"),
    (r"\bmodulo\b", "mod"),
    (r"(?<=\d) factorial\b", "!"),
    (r"\b(?:the )?square root\b", "sqrt"),
    (r"\b(?:the )?cube root\b", "cbrt"),
    (r"\b(?:the )?natural log(?:arithm)?\b", "ln"),
    (r"\blog base ([\d.]+) of ([\d.]+)", r"log(\2, \1)"),
    (rf"^({_LISTS}) of (.+)", lambda m: f"{m[1]}({re.sub(',? and ', ', ', m[2])})"),
    # Units
    (r"(?:°|(?<![a-z])deg(?:rees?)?) ?(?=(?:[cfk]|celsius|centigrade|fahrenheit|kelvin)\b)", " "),
    (r"°", " deg "),
    (r"(?<=\d)' ?(\d{1,2}(?:\.\d+)?)(?:\"|'')?", r" ft \1 inch "),
    (r"(?<=\d)(?:\"|'')", " inch "),
    (r"(?<=\d)'", " ft "),
    (r"(?<![a-z])(?:square |sq\.? ?)(?!rt)([a-z]+)", r" \1^2"),
    (r"(?<![a-z])(?:cubic|cu) ([a-z]+)", r" \1^3"),
    (r"(?<![a-z])(km|cm|mm|m|ft)([23])\b", r"\1^\2"),
    (r"(?<![a-z])(?:fl\.? ?oz|fluid ounces?)\b", " fluid_ounce"),
    (r"\b(?:uk|imperial) (gallon|quart|pint|cup|fluid_ounce)", r"imperial_\1"),
    (r"\bus (?=gal|quart|pint|cup|fluid|ton)", ""),
    (r"\b(nautical|light|metric|long|short|troy)[ -](?=mile|year|ton|ounce)", r"\1_"),
    (r"(?<![a-z])mph\b", " miles/hour"),
    (r"(?<![a-z])(?:kph|kmh|kmph)\b", " km/h"),
    (r"(?<![a-z])mpg\b", " miles/gallon"),
    (r"(?<![a-z])([kmg])(?-i:bps)\b", lambda m: f" {m[1].upper().replace('K', 'k')}bit/s"),
]


def to_symbols(text: str) -> str:
    text = " ".join(_plain_characters(text).split()).rstrip(" =?.;")
    if date := _DATE.search(text):
        raise ToolError(f"{date[0]} looks like a date: use the date tool. For arithmetic, add spaces.")
    text = _without_currency(text).strip()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE | re.ASCII)
    return text


def _join_groups(number: str) -> str:
    may_be_a_list = re.fullmatch(r"[1-9]\d\d(?: [1-9]\d\d)+", number)
    return number if may_be_a_list else re.sub("[ ']", "", number)


def _plain_characters(text: str) -> str:
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", "", text)
        # NFKC alone would turn 2³ into 23 and 1½ into 11/2.
        text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda m: f"^{m[0].translate(_SUPERSCRIPTS)} ", text)
        text = re.sub(r"((?<!\d)\d+ ?)?([¼-¾⅐-⅞])", lambda m: f"({m[1] or 0}+{m[2]})", text)
        text = unicodedata.normalize("NFKC", text.replace("″", '"').replace("º", "°"))
    return text.translate(_SIGNS)


def _without_currency(text: str) -> str:
    if len({match.lastindex for match in _CURRENCY.finditer(text)}) > 1:
        raise ToolError("The calculator has no exchange rates. Look up the rate, then multiply by it.")
    text = re.sub(
        r"([$€£¥₹] ?[\d.,]+)([kmbKMB]|bn)\b", lambda m: f"{m[1]} {_SHORT_SCALES[m[2].lower()]}", text
    )
    return " ".join(_CURRENCY.sub(" ", text.replace("\\$", "$")).split())
