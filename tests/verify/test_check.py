"""Which quotations and figures get a mark, and where it goes."""

import random
from datetime import date

import pytest

from bot.verify.check import MARK, Evidence, check, split_marked

TODAY = date(2027, 1, 15)
POLICY = "Staff may take 25 days of leave, and the manager’s well-founded refusal is final."


def checked(answer, *sources, **options):
    return check(answer, [Evidence(source) for source in sources], TODAY, **options)


@pytest.mark.parametrize(
    "spellings",
    [
        "1,200|1.200|1 200|1200|1.2k|1'200|1,200.00|twelve hundred|１，２００|一千二百|tausendzweihundert",
        "1.2 million|1,200,000|1,2 Mio.|$1.2M|120万|一百二十万|one million two hundred thousand",
        "12%|12 percent|twelve per cent|12 %|zwölf Prozent|百分之十二|0.12",
        "09:00|9 am|9:00 A.M.|9 Uhr|上午九点|9 o'clock",
        "17:30|5:30pm|17.30 Uhr|下午5点半",
        "2026-03-05|5 March 2026|March 5th, 2026|05.03.2026|3/5/2026|5. März 2026|2026年3月5日|Mar. 5, 2026",
        "two weeks|14 days|vierzehn Tage|十四天",
        "325|three hundred and twenty-five|dreihundertfünfundzwanzig|三百二十五",
        "6.5|6½|6,5|六点五|six and a half|6 and a half|sechseinhalb",
        "1.5 days|one and a half days|anderthalb Tage|36 hours",
        "2,500,000|two and a half million|zweieinhalb Millionen",
        "1914–1918|1914-18",
        "5 to 10 million|5 million to 10 million",
    ],
)
def test_a_format_is_no_difference(spellings):
    for answer in spellings.split("|"):
        assert checked(f"Total: {answer}", "Nothing.").unverified, answer
        for source in spellings.split("|"):
            assert not checked(f"Total: {answer}", f"We saw {source} then.").unverified, (answer, source)


@pytest.mark.parametrize(
    ("answer", "source", "held"),
    [
        ("1.2 million", "1,234,567", True),
        ("about 300", "308", True),
        ("over 300", "342", True),
        ("13%", "12.6%", True),
        ("33.3%", "0.333333", True),
        ("67%", "two-thirds", True),
        ("75%", "四分之三", True),
        ("30 cents", "€0.30", True),
        ("March 31", "Due 3/31, or 4/1", True),
        ("3/31", "31 March", True),
        ("Am 31.03. ist Schluss", "[2026-03-31 14:05]", True),
        ("31. März", "bis 31.03. abgeben", True),
        ("5. März 2026", "05.03.26", True),
        ("12:30", "Lunch at 12.30", True),
        ("around 2 PM", "14:05", True),
        ("gegen 14 Uhr", "13:50", True),
        ("PR #1234 and ENG-482", "https://a.test/pull/1234 https://a.test/browse/ENG-482", True),
        ("PR #1235", "https://a.test/pull/1234", False),
        ("at 2 PM", "14:05", False),
        ("around 2 PM", "15:05 or 02:05", False),
        ("March 30", "3/31", False),
        ("5. März 2025", "05.03.26", False),
        ("over 300", "298", False),
        ("30 days", "28 days", False),
        ("$5,000", "$5,100", False),
        ("1990", "1991", False),
        ("about 2,000", "in 2019", False),
        ("1.2 billion", "1.2 million", False),
        ("200", "1,200 or 1 200 or 2000 or 3.200", False),
        ("25", "125, 250, 0.25, 2.5, 25.7, 1.25.3", False),
        ("1.2", "1,200", False),
        ("42", "at 09:42, on page 42 of https://example.com/42", False),
        ("9 pm", "09:00", False),
        ("March 6", "5 March, 6 people", False),
    ],
)
def test_rounding_is_held_and_another_number_is_not(answer, source, held):
    assert bool(checked(answer, source).unverified) != held


@pytest.mark.parametrize(
    "answer",
    [
        "There are 2 ways:\n7. This\n8) That",
        "## 4.2 Leave\nSee pages 14–16, section 7.3, § 9, slide 8 [3] and plan-2031.pdf, 第12页.",
        "[The 2031 plan](https://example.com/77) https://example.com/88?a=99 <@U123> <#456> :100_points:",
        'Run `sleep 99` or\n```\nprint("not a quotation at all", 77)\n```',
        "Today is 15 January 2027 (2027-01-15).",
        "One of the three reasons is Q3's B2B push and the 401(k), as it's the teams' choice.",
        'I searched for "unpaid leave in Spain". It is a "soft limit".',
        '"staff MAY take  twenty-five days" and „the manager\'s well founded refusal“',
        "“[S]taff may take … leave, and [their] refusal is **final**.”",
        "> Staff may take 25 days of leave\n\n> **Note:** ask about it first",
    ],
)
def test_what_is_no_claim_or_is_held_is_left_alone(answer):
    assert checked(answer, POLICY) == (answer, ())


@pytest.mark.parametrize(
    "marked",
    [
        "You get 30 days@, not 25.",
        "有**30天**@年假",
        "| a | 40%@ |\n| b | $7.50@ |",
        "On 3 May 2031@ at 4 pm@.",
        'It says "staff may take 40 days"@.',
        'It says "5 days of leave"@.',
        "It says “refusal is final … staff may take”@.",
        "> Nobody is ever refused\n".replace("\n", "@\n"),
        'It says "read [the rules](https://example.com) and `obey` them"@.',
    ],
)
def test_a_mark_follows_its_claim_and_outlasts_being_remembered(marked):
    answer, marked = marked.replace("@", ""), marked.replace("@", MARK)
    assert checked(answer, POLICY).text == marked
    for remembered in (marked, marked.replace("⚠️", ":warning:"), "You: " + " ".join(marked.split())):
        for repeated in (answer, marked):
            assert checked(repeated, POLICY, remembered).text == marked
            assert checked(repeated, POLICY, remembered, only_repeats=True).text == marked


@pytest.mark.parametrize(
    "middle",
    ["HR (https://a.test/hr)", "HR (hr@a.test)", "[HR](../hr.md)", "HR[1]", "HR[^1]", "HR^1"],
)
def test_a_quotation_may_keep_or_leave_out_a_link_s_address_or_a_footnote_s_number(middle):
    source = f"Always ask {middle} before you book."
    assert not checked(f'"ask HR before you book", or "ask {middle} before you book"', source).unverified
    assert checked('"ask HR after you book"', source).unverified


def test_only_repeats_leaves_other_figures_alone_and_a_real_source_lifts_the_mark():
    earlier = f"It is 30 days{MARK}."
    assert checked("30 days, or 77", earlier, only_repeats=True).unverified == ("30 days",)
    assert checked(earlier, earlier, "Now thirty days.").text == "It is 30 days."


def test_what_the_model_typed_does_not_come_back_as_a_source():
    echo = Evidence("45 * 2 = 90. all leave is paid", typed="45*2 all leave is paid")
    assert check('45, 90, "all leave is paid"', [echo], TODAY).unverified == ("45", '"all leave is paid"')


def test_any_number_is_held_by_itself_and_not_by_a_longer_one():
    chance = random.Random(1)
    for _ in range(300):
        value = chance.randrange(25, 10 ** chance.randrange(2, 13))
        answer, source = (f"{value:,}".replace(",", chance.choice([",", ".", "\u202f", ""])) for _ in "ab")
        assert not checked(answer, source).unverified
        assert checked(answer, f"{value}7, 7{value}, {value + 1}").unverified, answer


def test_any_text_only_gains_marks_and_holds_itself():
    chance = random.Random(2)
    pieces = [
        *"0125 ,.:-/%\n\"'“”*`>[]()½万十点月日年İıſ٣²",
        "am",
        "May ",
        "million",
        "one",
        "und",
        "ten",
        "ß",
        "th",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randrange(30)))
        result = checked(text, "")
        assert result.text.replace(MARK, "") == text
        assert (MARK in result.text) == bool(result.unverified)
        assert MARK not in split_marked(result.text)[0]
        plain = "".join(sign for sign in text if sign not in "`[")  # which hide a part of a number
        assert not checked(plain, plain).unverified, plain
