import json
import math
import re
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.tool import ToolError
from tools.calculator import MAX_CHARACTERS, calculator
from tools.calculator.functions import FUNCTIONS


async def calculate(expression):
    return (await calculator.run(calculator.arguments(expression=expression), None)).text


def table(text):
    return [tuple(line.strip().split("  =>  ")) for line in text.strip().splitlines()]


RESULTS = r"""
    0.1 + 0.2  =>  0.3
    2**100  =>  1267650600228229401496703205376
    2^3^2  =>  512
    -2^2  =>  -4
    2^-2  =>  0.25
    1/3*3  =>  1
    $40 / 3  =>  13.333333333333333
    10^20/3  =>  33333333333333333333.3333
    2^100000  =>  9.9900209301438451e+30102
    (1 + 1/10^9)^(10^9)  =>  2.7182818270999043
    1.5e3 + .5  =>  1500.5
    7 // 2  =>  3
    10 % 3  =>  1
    10%3  =>  1
    10 % -3  =>  -2
    17 mod 5  =>  2
    0xff + 0b11  =>  258
    9.11 > 9.9  =>  false
    sqrt(2)^2 == 2  =>  true
    What is 25% of 300?  =>  75
    25 percent of 300 =  =>  75
    15% off $80  =>  68
    80 - 15%  =>  68
    200 + 10%  =>  220
    100 - 25% of 40  =>  90
    10% + 5%  =>  0.15
    1000 * (1 + 5%)^2  =>  1102.5
    30 / 25% of 80  =>  1.5
    20% more than 50  =>  60
    5 less than 12  =>  7
    18% tip on $50  =>  9
    30 is what percent of 120  =>  25%
    what percent of 120 is 30?  =>  25%
    3 out of 8 as a percentage  =>  37.5%
    percent change from 80 to 100  =>  25%
    3/4 of 80  =>  60
    3 / 4 of 80  =>  60
    80 less 15%  =>  68
    50% of 20% of 90  =>  9
    90 miles / 60 mph  =>  1.5 hour
    half of 59  =>  29.5
    two plus two times three  =>  8
    2 to the power of 10  =>  1024
    2 to the 10th power  =>  1024
    the square root of 144  =>  12
    5 squared minus 1  =>  24
    average of 1, 2 and 6  =>  3
    total = 5 * 3  =>  15
    1,250 × 3  =>  3750
    1,00,000 ÷ 4 − 1  =>  24999
    1 000 000 / 8  =>  125000
    $1.5M + $20k  =>  1520000
    2.5 million / 2 dozen * 24  =>  2500000
    3 x 4x2  =>  24
    10x10  =>  100
    2³ + 10⁻¹  =>  8.1
    1½ + 2 1/4  =>  3.75
    √16 + ∛27  =>  7
    １２＋３  =>  15
    \frac{1}{2} \times 10  =>  5
    2(3 + 4)(2)  =>  28
    2pi / π  =>  2
    5!  =>  120
    52 choose 5  =>  2598960
    math.sqrt(16) + math.log(math.e)  =>  5
    (-8)^(1/3)  =>  -2
    floor(sqrt(2)^2)  =>  2
    sqrt(2)^2 - 2  =>  0
    round(2.5) + round(2.675, 2)  =>  5.68
    log(8, 2)  =>  3
    log(1,000)  =>  3 (log is base 10; ln is the natural logarithm)
    sin(pi)  =>  0
    sin(30°) + cos(90 degrees)  =>  0.5
    degrees(atan(1))  =>  45
    sum([1,2,3]) / len([1,2,3])  =>  2
    sum(100,200,300)  =>  600
    sum([100,200,300])  =>  600
    max(1,250, 900)  =>  1250
    sqrt(1,600)  =>  40
    round(12,500/5)  =>  2500
    round(3.14159,2)  =>  3.14
    median(4, 1, 3, 2)  =>  2.5
    mean(10%, 20%)  =>  0.15
    stdev(2, 4, 6)  =>  2
    gcd(12, 18) + lcm(4, 6)  =>  18
    5 miles in km  =>  8.04672 km
    How many feet are in a mile?  =>  5280 feet
    72 F in C  =>  22.222222222222222 °C
    -40°C to °F  =>  -40 °F
    convert 300 K to degrees Celsius  =>  26.85 °C
    5 ft 10 in in cm  =>  177.8 cm
    5'10" to cm  =>  177.8 cm
    2.54 cm in in  =>  1 in
    12 in to cm  =>  30.48 cm
    1h30min in minutes  =>  90 minutes
    1/2 cup in ml  =>  118.29411825 ml
    3.785411784 liters in gallons  =>  1 US gallons
    1 imperial gallon in L  =>  4.54609 L
    100 km / 2 h  =>  50 km/h
    60 mph * 30 min  =>  30 miles
    60 mph in km/h  =>  96.56064 km/h
    $15 per hour * 40 hours  =>  600
    2 hours/day * 3 weeks  =>  42 hours
    100 sq ft in m²  =>  9.290304 m^2
    1 acre in m^2  =>  4046.8564224 m^2
    1 km + 500 m  =>  1.5 km
    1 gb / 100 Mbps in s  =>  80 s
    1 GiB in MB  =>  1073.741824 MB
    round(5 miles in km, 1)  =>  8 km
"""

REFUSALS = """
    9**9**9**9  =>  too large
    10**10**10  =>  too large
    1e999999999  =>  too large
    0.1^10^9  =>  too small
    factorial(999999)  =>  0 to 1,400
    comb(10^9, 10^8)  =>  too large
    2^100000 mod 7  =>  last digits
    (1 + 1/10^70)^(10^70)  =>  too close to 1
    sin(10^100)  =>  too large
    1/0  =>  Division by zero
    sqrt(-1)  =>  no real
    ln(0)  =>  positive
    tan(90 deg)  =>  undefined
    2x + 3  =>  Unknown name 'x'.*python tool
    2a + 3b  =>  Unknown name 'a'
    3 apples + 4  =>  Unknown name 'apples'
    2 + 2 = 5  =>  equations
    solve(4)  =>  Unknown function
    __import__('os')  =>  Cannot read
    6/2(1+2)  =>  ambiguous
    1,5 + 2  =>  ambiguous
    1.250,50 * 2  =>  ambiguous
    0,125 * 8  =>  ambiguous
    sum(1,250+3,400)  =>  ambiguous
    max(1,000,2,000)  =>  ambiguous
    25% 300  =>  ambiguous
    sin 2pi  =>  parentheses
    sum(100 200)  =>  operator is missing
    2^50%  =>  ambiguous
    5!!  =>  Unexpected
    2 3  =>  operator is missing
    1.2.3  =>  operator is missing
    (1 + 2  =>  closing
    1 +  =>  ends too soon
    ?  =>  empty
    sqrt(1, 2)  =>  takes 1
    2021-05-03 + 10  =>  date tool
    100 USD in EUR  =>  exchange rates
    5 kg in km  =>  Cannot convert kg to km
    5 km + 3  =>  Cannot convert
    (80 F - 60 F) in C  =>  only be converted
"""


@pytest.mark.parametrize(("expression", "result"), table(RESULTS))
async def test_results(expression, result):
    assert await calculate(expression) == result


@pytest.mark.parametrize(("expression", "reason"), table(REFUSALS))
async def test_refusals_name_the_cause(expression, reason):
    with pytest.raises(ToolError, match=reason):
        await calculate(expression)


@pytest.mark.parametrize("expression", ["28 ^ 0.23", "28 raised to the 0.23 power"])
async def test_a_fractional_power(expression):
    assert (await calculate(expression)).startswith("2.152020218222688")


async def test_an_angle_that_looks_like_degrees_is_said_to_be_radians():
    assert "radians" in await calculate("sin(30)")


async def test_length_and_depth_are_limited():
    assert await calculate("+".join(["1"] * (MAX_CHARACTERS // 2))) == str(MAX_CHARACTERS // 2)
    with pytest.raises(ToolError, match="characters"):
        await calculate("1" * (MAX_CHARACTERS + 1))
    for deep in ("(" * 999 + "1", "-" * 999 + "1", "1^" * 999 + "1", "sqrt(" * 999, "sum(" + "[" * 999):
        with pytest.raises(ToolError, match="nested"):
            await calculate(deep)


async def test_every_note_of_the_public_word_problems(shared):
    rows = (shared / "evals" / "gsm8k-300.jsonl").read_text().splitlines()
    notes = [note for row in rows for note in re.findall(r"<<(.+?)=(.+?)>>", json.loads(row)["answer"])]
    assert len(notes) > 900
    for expression, value in notes:
        assert Fraction(await calculate(expression)) == Fraction(value), expression


PIECES = [
    *FUNCTIONS,
    *"()[]+-*/^%!,.'°$x<" * 3,
    *["0", "1", "2", "0.5", "999", "1,000", "1e3999", "1e-99999", "9^9^6", "pi"] * 6,
    *["of", "off", "in", "to", "mod", "choose", "million", "km", "F", "K", "dB", "min", "deg", "per", "half"]
    * 2,
]


@settings(max_examples=400)
@given(st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join))
async def test_any_input_gives_a_result_or_a_tool_error(text):
    with suppress(ToolError):
        assert await calculate(text)


def _join(parts):
    (left, a), sign, (right, b) = parts
    return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b}[sign]


@given(
    st.recursive(
        st.integers(-(10**12), 10**12).map(lambda n: (f"{n:,}", n)),
        lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(_join),
        max_leaves=8,
    )
)
async def test_whole_numbers_agree_with_python(case):
    assert await calculate(case[0]) == str(case[1])


@given(st.sampled_from(["sin", "cos", "tan", "asin", "acos", "atan", "exp", "tanh"]), st.integers(-100, 100))
async def test_functions_agree_with_floats(name, hundredths):
    x = hundredths / 100
    assert float(await calculate(f"{name}({x})")) == pytest.approx(getattr(math, name)(x), rel=1e-13)


def test_importing_the_tools_loads_no_heavy_library():
    code = (
        "import sys, tools.calculator, tools.date, tools.python\n"
        "print(*{'pint', 'holidays', 'pydantic_monty'} & set(sys.modules), end='')"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("round 3.14159 to 2 decimal places", "3.14"),
        ("Round 2.55 to one decimal place.", "2.6"),
        ("22/7 to 3 d.p.", "3.143"),
        ("what is 10/3 rounded to 2 decimals?", "3.33"),
        ("sqrt(2), correct to 4 places", "1.4142"),
        ("round $1,234.567 to the nearest cent", "1234.57"),
        ("round $19.50 to the nearest dollar", "20"),
        ("round 1,250 to the nearest hundred", "1300"),
        ("round 47 to the nearest 5", "45"),
        ("round 7.3 to the nearest half", "7.5"),
        ("round -2.5 to a whole number", "-3"),
        ("round 41 up to the nearest ten", "50"),
        ("round down 2.99", "2"),
        ("0.004567 to 2 significant figures", "0.0046"),
        ("98765 to 3 sf", "98800"),
        ("5 miles in km to 1 dp", "8 km"),
        ("round(2.345) to 2 places", "2.35"),
        ("round 2.345 to 2", "2.35"),
        ("truncate 2.789 to 2 decimal places", "2.78"),
        ("round 12.345% to 1 dp", "12.3%"),
        ("2/3 as a percentage to 1 decimal place", "66.7%"),
        ("binary of 6", "0b110"),
        ("0b1101 in decimal", "13"),
        ("convert 0xFF to base 10", "255"),
        ("0o17 as a decimal", "15"),
        ("255 in hexadecimal", "0xff"),
        ("hex(2^8)", "0x100"),
        ("10 to binary", "0b1010"),
        ("binary 1101 to decimal", "13"),
        ("1101 base 2 to base 8", "0o15"),
        ("1E from hex to decimal", "30"),
        ("3/8 as a decimal", "0.375"),
        ("0.375 as a fraction", "3/8"),
        ("12300 in scientific notation", "1.23e+4"),
    ],
)
async def test_rounding_and_notations_in_words(expression, result):
    assert await calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [("binary 102 to decimal", "not a binary"), ("1.5 in hex", "whole"), ("pi as a fraction", "exact")],
)
async def test_a_notation_that_does_not_fit_is_refused(expression, message):
    with pytest.raises(ToolError, match=message):
        await calculate(expression)
