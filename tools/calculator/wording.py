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
_BASES = {"2": "binary", "8": "octal", "10": "decimal", "16": "hex"}
_FULL_NAMES = {"bin": "binary", "oct": "octal", "hex": "hex"}
_PREFIXES = {"binary": "0b", "octal": "0o", "hex": "0x", "decimal": ""}
_STEPS = {
    **dict.fromkeys(("", "whole", "whole number", "integer", "unit"), "1"),
    **dict.fromkeys(("hundredth", "cent", "penny"), "0.01"),
    "tenth": "0.1",
    "thousandth": "0.001",
    "(1/2) of": "0.5",  # what "half" has become
    "quarter": "0.25",
}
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
    (rf"\b({_SMALL_NUMBERS})\b", lambda m: str(_SMALL_NUMBERS.split("|").index(m[1].casefold()))),
    # Other bases and notations, before a digit such as b is taken for anything else
    (r"\bbase[ -]?(2|8|10|16)$|\bbase[ -]?(2|8|16)(?= (?:to|in) )", lambda m: _BASES[m[1] or m[2]]),
    (r"\b(?:hexadecimal|hex)\b", "hex"),
    (r"\b(decimal|binary|octal|hex|fraction|scientific) (?:notation|form|number)\b", r"\1"),
    (r"^(binary|octal|hex) (?:of|for) (.+)", r"(\2) in \1"),
    (r"^(bin|oct|hex) ?\((.+)\)$", lambda m: f"({m[2]}) in {_FULL_NAMES[m[1].lower()]}"),
    (
        r"^(binary|octal|hex|decimal) (?:0[box])?([\da-f]+)(?= (?:to|in|into|as) )",
        lambda m: _literal(m[2], m[1]),
    ),
    (
        r"^(?:0[xo])?([\da-f]+) (?:from |in )?(binary|octal|hex|decimal)(?= (?:to|in|into|as) )",
        lambda m: _literal(m[1], m[2]),
    ),
    (r"\b0[XOB](?=[\da-f])", lambda m: m[0].lower()),
    # Numbers
    (r"(?<=\d)(?-i:k)\b", " thousand"),
    (r"(?<=\d) ?bn\b", " billion"),
    (r"(?<![\d.,])\d{1,3}(?:[ ']\d{3})+(?![\d/])", lambda m: _join_groups(m[0])),
    (r"(?<=\d)_(?=\d)", ""),
    (r"(?<![\w)])(?:an? |1 )?half(?: of)?\b", "(1/2) of"),
    (r"\b(?:a|1)[ -]third of\b", "(1/3) of"),
    (r"\b(?:a|1)[ -]quarter of\b", "(1/4) of"),
    (r"\b(?:twice|double)\b", "2 of"),
    # Rounding
    (r"(?<![\d.])(\d+) ?(?:decimal (?:places?|points?|digits?)|decimals?|places?|d\.?p)$", r"\1 places"),
    (r"(?<![\d.])(\d+) ?(?:sig(?:nificant|\.)? ?(?:figures?|figs?|digits?)|s\.?f)$", r"\1 figures"),
    (r"\bto an? (?:whole number|integer)$", "to nearest 1"),
    (r"^round ?\(([^(),]+)\)(?= to )", r"round \1"),
    (r"^(round .+ to [1-9])(?: digits?)?$", r"\1 places"),
    (r"^(.+) rounded$", r"round off \1"),
    (r"^truncate (.+) to (\d{1,2}) places$", r"trunc((\1) * 1e\2) / 1e\2"),
    (
        r"^(?:round (?:(up|down|off) )?)?(.+?),? (?:(?:and )?round(?:ed)? |correct )?(?:(up|down|off) )?"
        r"(?:to|with) (?:(\d{1,3}) (places|figures)|(?:the )?nearest ?(.*))$",
        lambda m: _rounded(m[2], m[1] or m[3], m[4], m[5], m[6]),
    ),
    (r"^round (up|down|off) (.+)", lambda m: _rounded(m[2], m[1], "0", "places", "")),
    (r"^(?:round )?(.+?) (?:rounded )?(up|down)$", lambda m: _rounded(m[1], m[2], "0", "places", "")),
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


def _literal(digits: str, base: str) -> str:
    base = base.lower()
    digits = digits.lower().removeprefix("0b") if base == "binary" else digits
    try:
        int(_PREFIXES[base] + digits, 0 if _PREFIXES[base] else 10)
    except ValueError:
        raise ToolError(f"{digits[:40]} is not a {base} number.") from None
    return _PREFIXES[base] + digits


def _rounded(value: str, way: str | None, count: str | None, counted: str | None, nearest: str) -> str:
    function = {"up": "mceil", "down": "mfloor"}.get((way or "").lower(), "mround")
    if counted == "figures":
        if function != "mround":
            raise ToolError("Round up or down to decimal places, or to the nearest 10, 100 and so on.")
        return f"sigfig({value}, {count})"
    step = f"1e-{count}" if count else _STEPS.get(nearest.lower(), nearest.removeprefix("multiple of "))
    if share := re.fullmatch(r"(-?[\d.]+ ?%)|(.+) (?:in|to|as an?|as) (?:%|percent(?:age)?)", value):
        return f"{function}({share[1] or share[2]}, {step.rstrip('% ')} / 100) in %"
    return f"{function}({value}, {'1 ' * step[0].isalpha()}{step})"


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
