import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from datetime import date as Day
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.messages import Conversation, Person
from bot.model.small.profile import SmallProfile
from bot.tool import ToolContext, ToolError
from tools.date import date
from tools.date.answers import answer
from tools.date.arguments import Arguments, Options

NOW = datetime(2024, 7, 10, 22, 30, tzinfo=UTC)  # a Wednesday


def ask(channel="UTC", options=None, **arguments):
    return answer(Arguments(**arguments), Options(**options or {}), channel, NOW)


async def test_with_no_arguments_it_is_now_in_the_channels_zone():
    conversation = Conversation(platform="terminal", workspace="w", channel="c")
    context = ToolContext(conversation, Person(id="u"), "Pacific/Kiritimati")
    before = datetime.now(ZoneInfo(context.timezone)).date()
    text = (await date.run(date.arguments(), context)).text
    assert "+14:00" in text
    assert str(before) in text or str(before + timedelta(days=1)) in text


def test_a_result_has_the_weekday_the_words_and_iso():
    assert ask("Asia/Tokyo") == "Thursday, July 11, 2024, 07:30 JST Asia/Tokyo (2024-07-11T07:30+09:00)"
    assert ask(date="3 May 2021") == "Monday, May 3, 2021 (2021-05-03)"


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        *(
            (text, "2021-05-03")
            for text in ("2021-05-03", "May 3, 2021", "the 3rd of May 2021", "03-May-2021")
        ),
        ("Mon, May 3rd 2021", "2021-05-03"),
        ("Sept. 9, 1850", "1850-09-09"),
        ("4/25/1980", "1980-04-25"),
        ("25.4.1980", "1980-04-25"),
        ("May 3", "2024-05-03"),
        ("Tomorrow", "2024-07-11"),
        ("the day before yesterday", "2024-07-08"),
        ("friday", "2024-07-12"),
        ("next Wednesday", "2024-07-17"),
        ("last Wednesday", "2024-07-03"),
        ("last Thursday", "2024-07-04"),
        ("Friday next week", "2024-07-19"),
        ("3 days ago", "2024-07-07"),
        ("in two weeks", "2024-07-24"),
        ("a week from tomorrow", "2024-07-18"),
        ("10 days before March 1, 2024", "2024-02-20"),
        ("2024-03-01 - 1 day", "2024-02-29"),
        ("today + 1 month", "2024-08-10"),
        ("last day of February 2100", "2100-02-28"),
        ("end of the month", "2024-07-31"),
        ("second Tuesday of November 2024", "2024-11-12"),
        ("Christmas", "2024-12-25"),
        ("New Year", "2025-01-01"),
        ("Easter 2025", "2025-04-20"),
        ("Thanksgiving", "2024-11-28"),
        ("2021-05-03T10:00:00Z", "2021-05-03T10:00+00:00"),
        ("2021-05-03T10:00:05-04:00", "2021-05-03T10:00:05-04:00"),
        ("tomorrow at 12am", "2024-07-11T00:00+00:00"),
        ("May 3 2021 3.30 p.m. New York", "2021-05-03T15:30-04:00"),
        ("noon", "2024-07-10T12:00+00:00"),
        ("Tokyo", "2024-07-11T07:30+09:00"),
        ("now in Paris", "2024-07-11T00:30+02:00"),
        ("1700000000", "2023-11-14T22:13:20+00:00"),
    ],
)
def test_dates_as_people_write_them(text, iso):
    assert ask(date=text).splitlines()[0].endswith(f"({iso})")


@pytest.mark.parametrize(
    ("start", "add", "iso"),
    [
        ("2024-01-31", "1 month", "2024-02-29"),
        ("2024-02-29", "1 year", "2025-02-28"),
        ("2024-03-31", "-1 year 1 month", "2023-02-28"),
        ("2024-03-01", "1 week, -2 days", "2024-03-06"),
        ("2024-03-01", "one week ago", "2024-02-23"),
        ("2024-03-01", "-1", "2024-02-29"),
        ("2024-03-01", "1.5 years", "2025-09-01"),
        ("2024-03-01", "-30 hours", "2024-02-28T18:00-05:00"),
        ("2024-03-01", "next Monday", "2024-03-04"),
        ("2024-03-01", "1 working day", "2024-03-04"),
        ("2024-03-04", "-6 business days", "2024-02-23"),
        ("2024-03-09 12:00", "1 day", "2024-03-10T12:00-04:00"),
        ("2024-03-09 12:00", "24 hours", "2024-03-10T13:00-04:00"),
        ("2024-03-09 02:30", "1 day", "2024-03-10T03:30-04:00"),
        ("2024-11-03 00:30", "2 hours", "2024-11-03T01:30-05:00"),
        ("", "1h30m", "2024-07-10T20:00-04:00"),
    ],
)
def test_adding(start, add, iso):
    assert f"({iso}), counted from" in ask("America/New_York", date=start, add=add)


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("asia/kathmandu", "+05:45"),
        ("São Paulo", "-03:00"),
        ("San Francisco", "-07:00"),
        ("Paris, France", "+02:00"),
        ("Germany", "+02:00"),
        ("UK", "+01:00"),
        ("EST", "-04:00"),
        ("Pacific Time", "-07:00"),
        ("GMT+5:30", "+05:30"),
        ("UTC-8", "-08:00"),
    ],
)
def test_zones(zone, offset):
    assert ask(zone=zone).endswith(f"{offset})")


def test_conversion():
    assert ask(date="2024-03-20 9am", zone="New York", to_zone="London").endswith("(2024-03-20T13:00+00:00)")
    assert ask(date="9pm PT", to_zone="IST").endswith("Asia/Kolkata (2024-07-11T09:30+05:30)")
    assert "Give a time" in ask(date="2024-03-20", to_zone="London")


def test_skipped_and_repeated_times_are_pointed_out():
    assert "Clocks skip 02:30 on 2024-03-31; used 03:30" in ask(date="2024-03-31 2:30", zone="Berlin")
    assert "comes twice" in ask(date="2024-10-27 2:30", zone="Berlin")


def test_days_between():
    assert ask(date="2024-01-31", until="2024-03-01").splitlines() == [
        "30 days from Wednesday, January 31, 2024 (2024-01-31) to Friday, March 1, 2024 (2024-03-01)",
        "That is 1 month 1 day, or 4 weeks 2 days.",
        "Working days: 22, or 23 counting 2024-01-31 "
        "(Monday to Friday; give a country to leave out holidays).",
    ]
    assert ask(until="2024-07-01").startswith("9 days back from")
    assert ask(until="July 1").startswith("356 days from")
    assert ask(date="2021-05-03", until="May 10").startswith("7 days from")
    assert "33 years 11 months 29 days" in ask(date="1990-07-11", until="today")
    assert ask(date="2024-03-31 00:00", until="2024-03-31 06:15", zone="Berlin").startswith(
        "5 hours 15 minutes"
    )


def test_holidays_and_working_days():
    assert "(2024-07-05), counted" in ask(date="2024-07-03", add="1 working day", options={"country": "USA"})
    assert "(2024-07-14), counted" in ask(date="2024-07-11", add="1 working day", country="Saudi Arabia")
    assert "Working days: 2, or 3" in ask(date="2024-12-23", until="2024-12-27", country="UK")
    assert "a public holiday: Epiphany" in ask(date="2025-01-06", country="DE-BY")
    assert "a working day" in ask(date="2025-01-06", country="Germany")
    assert "Next holiday: Labor Day, Monday, September 2" in ask(date="next holiday", country="US")
    assert "Easter Monday: Monday, April 21, 2025" in ask(date=2025, country="France")
    assert "Independence Day" in ask(date="public holidays", options={"country": "US"})
    assert "(2023-11-12)" in ask(date="Diwali 2023", country="India")
    assert ask(date="February 2024").startswith("29 days")


def test_an_ambiguous_date_follows_the_option_and_says_so():
    assert ask(date="3/4/2021") == "Thursday, March 4, 2021 (2021-03-04)\nRead 3/4/2021 as month/day."
    for channel, options in (
        ("Europe/London", {}),
        ("UTC", {"date_order": "dmy"}),
        ("UTC", {"country": "FR"}),
    ):
        assert ask(channel, options, date="3/4/2021").endswith("(2021-04-03)\nRead 3/4/2021 as day/month.")
    with pytest.raises(ToolError, match=r"2021-03-04 .* 2021-04-03"):
        ask(date="3/4/2021", options={"date_order": "strict"})


def test_a_wrong_weekday_is_pointed_out():
    assert "not the weekday given" in ask(date="Friday 3 May 2021")


def test_the_arguments_of_small_models():
    assert ask(date=None, add="", until="null", zone="local", country="None") == ask()
    assert "(2024-02-27), counted" in ask(start_date="2024-03-01", weeks=-1, days=4)
    assert ask(timezone="Tokyo") == ask(zone="Tokyo")
    with pytest.raises(ValidationError):
        Arguments(subtract="3 days")
    with pytest.raises(ValidationError, match="Unknown country"):
        Options(country="Atlantis")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"date": "2023-02-29"}, "February 2023 has 28 days"),
        ({"date": "May 0"}, "no such day"),
        ({"date": "13/13/2023"}, "no month 13"),
        ({"date": "1/2/03"}, "year .* in full"),
        ({"date": "25:00"}, "no such time"),
        ({"date": "sometime soon"}, "Cannot read the date"),
        ({"date": "tomorrow at lunch"}, "Cannot read the date"),
        ({"date": "holidays"}, "Give a country"),
        ({"add": "3 m"}, "Cannot read the amount"),
        ({"add": "1.5 months"}, "whole"),
        ({"add": "99999999999999999999 days"}, "outside the years"),
        ({"add": "999999 working days"}, "at most"),
        ({"zone": "Tokio"}, "Asia/Tokyo"),
        ({"zone": "Paris, Texas"}, "Unknown time zone"),
        ({"zone": "Australia"}, "several time zones"),
        ({"country": "US-XX"}, "Unknown region"),
        ({"date": "2500-12-25", "country": "US"}, "known from"),
    ],
)
def test_errors_teach(arguments, reason):
    with pytest.raises(ToolError, match=reason):
        ask(**arguments)


@given(st.dates(Day(1000, 1, 1), Day(9000, 1, 1)), st.integers(-999, 999))
def test_adding_and_counting_agree_with_python(day, count):
    later = day + timedelta(days=count)
    assert f"({later}), counted" in ask(date=f"{day:%B %d, %Y}", add=f"{count} days")
    assert ask(date=str(day), until=str(later)).startswith(f"{abs(count)} day")


WORDS = st.sampled_from(
    [
        *(
            "next",
            "last",
            "of",
            "in",
            "ago",
            "from",
            "+",
            "-",
            "day",
            "working days",
            "years",
            "hours",
            "may",
        ),
        *(
            "friday",
            "0",
            "1",
            "31",
            "0000",
            "9999",
            "9999-12-31",
            "0001-01-01",
            "2/3",
            "23:59",
            "tokyo",
            "easter",
        ),
    ]
)
PHRASES = st.just("") | st.text(max_size=20) | st.lists(WORDS, max_size=4).map(" ".join)


@given(st.dictionaries(st.sampled_from(list(Arguments.model_fields)), PHRASES, max_size=2))
def test_any_input_gives_a_result_or_a_tool_error(arguments):
    with suppress(ToolError):
        assert "day, " in ask(**arguments)


@pytest.mark.parametrize(
    ("today", "text", "iso"),
    [
        ("May 3 2019", "", "2019-05-03"),
        ("May 3 2019", "3 weeks ago", "2019-04-12"),
        ("the day after 2020-02-28", "tomorrow", "2020-03-01"),
        ("2019-05-03", "next Monday", "2019-05-06"),
        ("now", "tomorrow", "2024-07-11"),
    ],
)
def test_a_question_may_suppose_another_today(today, text, iso):
    assert iso in ask(today=today, date=text)


def test_a_copy_of_the_clock_with_the_wrong_year_is_mended():
    assert ask(today="Wednesday 10 July 2023") == ask()
    assert "2023-07-10" in ask(today="Monday 10 July 2023")
    assert "2023-07-10" in ask(today="10 July 2023")


def test_repeating_the_channels_date_as_today_moves_no_clock():
    assert ask(today="2024-07-10 22:30", zone="Tokyo") == ask(zone="Tokyo")


def test_an_offset_given_twice_counts_once():
    assert ask(date="a week ago from today", add="-7 days").startswith("Wednesday, July 3")
    assert ask(date="a week ago", add="-1 day").startswith("Tuesday, July 2")
    assert ask(date="tomorrow", add="1 day").startswith("Friday, July 12")


def test_only_a_small_model_has_to_give_today():
    assert "required" not in date.schema.parameters
    offered = SmallProfile().offer(date.schema).parameters
    assert offered == {"type": "object", "properties": offered["properties"], "required": ["today"]}


@pytest.mark.parametrize(
    ("arguments", "utc"),
    [
        ({"date": "2024-11-03 01:30 EST"}, "06:30"),
        ({"date": "2024-11-03 01:30 EDT"}, "05:30"),
        ({"date": "Nov 3 2024 1:30am", "zone": "cst"}, "07:30"),
        ({"date": "2024-11-03 01:30 (MST)", "zone": "America/Denver"}, "08:30"),
        ({"date": "2024-11-03 1:30 am Pacific Standard Time"}, "09:30"),
        ({"date": "2024-11-03 01:30", "zone": "Pacific Daylight Time"}, "08:30"),
        ({"date": "2024-10-27 02:30 CET"}, "01:30"),
        ({"date": "2024-10-27 02:30 CEST"}, "00:30"),
        ({"date": "2024-10-27 01:30 British Summer Time"}, "00:30"),
        ({"date": "2024-04-07 02:30 AEST"}, "16:30"),
        ({"date": "2024-03-10 02:30 EDT"}, "06:30"),
        ({"date": "2024-03-10 02:30 EST"}, "07:30"),
        ({"date": "2024-11-03 01:30 EST", "add": "1 hour"}, "07:30"),
    ],
)
def test_a_stated_zone_settles_a_repeated_or_skipped_hour(arguments, utc):
    assert ask(**arguments, to_zone="UTC").endswith(f"T{utc}+00:00)")


def test_a_second_zone_after_in_is_the_one_to_convert_to():
    assert ask(date="2027-01-05 3pm PT in Berlin").endswith("(2027-01-06T00:00+01:00)")
    assert ask(date="2027-01-05 3pm New York time in UTC").endswith("(2027-01-05T20:00+00:00)")
    assert ask(date="2027-01-05 3pm in Berlin").endswith("(2027-01-05T15:00+01:00)")


def test_the_repeated_hour_has_its_length():
    assert ask(date="2024-11-03 01:30 EDT", until="2024-11-03 01:30 EST").startswith("1 hour from")
    assert ask(date="2024-11-03 01:30 EST to UTC").endswith("T06:30+00:00)")


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("next week Tuesday", "2024-07-16"),
        ("last week on Monday", "2024-07-01"),
        ("next week's Friday at 3pm", "2024-07-19T15:00"),
        ("this coming Saturday", "2024-07-13"),
        ("the Friday after next", "2024-07-19"),
        ("this weekend", "2024-07-13"),
        ("tonight", "2024-07-10"),
        ("tonight at 8", "2024-07-10T20:00"),
        ("8 tonight", "2024-07-10T20:00"),
        ("tonight at 11:30", "2024-07-10T23:30"),
        ("tonight at 1", "2024-07-11T01:00"),
        ("midnight tonight", "2024-07-11T00:00"),
        ("last night at ten", "2024-07-09T22:00"),
        ("this evening at 7.30", "2024-07-10T19:30"),
        ("tomorrow morning at 6", "2024-07-11T06:00"),
        ("6 in the morning tomorrow", "2024-07-11T06:00"),
        ("3 May in the morning", "2024-05-03"),
        ("Friday afternoon at half past 2", "2024-07-12T14:30"),
        ("tomorrow at quarter to 9pm", "2024-07-11T20:45"),
        ("Monday 9 o’clock", "2024-07-15T09:00"),
        ("Friday at 5", "2024-07-12T17:00"),
        ("May 3 at 18", "2024-05-03T18:00"),
        ("tonight at 8 Paris", "2024-07-11T20:00"),
        ("in 2 days at 9am", "2024-07-12T09:00"),
        ("end of Q3 2025", "2025-09-30"),
        ("start of Q2", "2024-04-01"),
        ("by the end of the quarter", "2024-09-30"),
        ("beginning of next quarter", "2024-10-01"),
        ("last working day of 2024-Q1", "2024-03-29"),
        ("end of the first quarter of next year", "2025-03-31"),
        ("end of the 2nd quarter 2025", "2025-06-30"),
        ("end of H1 2025", "2025-06-30"),
        ("end of next week", "2024-07-21"),
        ("end of next February", "2025-02-28"),
        ("EOD Friday", "2024-07-12"),
        ("end of tomorrow", "2024-07-11"),
        ("tonight 9", "2024-07-10T21:00"),
        ("in half an hour", "2024-07-10T23:00"),
        ("this time tomorrow", "2024-07-11T22:30"),
        ("a week on Friday", "2024-07-19"),
        ("month end", "2024-07-31"),
    ],
)
def test_days_and_times_as_people_say_them(text, iso):
    assert re.search(rf"\({iso}[)+]", ask(date=text))


def test_a_guess_is_said_and_nonsense_is_refused():
    assert "Took the time as 17:00" in ask(date="Friday at 5")
    assert ask(date="Q1 2024").startswith("91 days")
    for text in ("end of Q5", "tonight at 25", "end of Q1 FY27"):
        with pytest.raises(ToolError):
            ask(date=text)
