from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.schedules.reading import BadTime, read_timing

BERLIN = "Europe/Berlin"
# Clocks that change in the north, in the south, by half an hour, at midnight, and never.
ZONES = ["America/New_York", BERLIN, "Australia/Lord_Howe", "America/Santiago", "Asia/Kolkata"]


def moment(text, zone=BERLIN):
    written = datetime.fromisoformat(text)
    return written.replace(tzinfo=written.tzinfo or ZoneInfo(zone)).timestamp()


NOW = moment("2027-03-26T14:00")  # a Friday; the clocks go forward on Sunday


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ({"at": "2027-03-29T09:00"}, "2027-03-29T09:00+02:00"),
        ({"at": " 2027-03-29  09:00:00.000"}, "2027-03-29T09:00"),
        ({"at": "2027-03-29T09:00:00Z"}, "2027-03-29T11:00"),
        ({"at": "2027-03-29T09:00-0400"}, "2027-03-29T15:00"),
        ({"at": "2027-03-29 09:00 UTC"}, "2027-03-29T11:00"),
        ({"at": "2027-03-29T09:00[America/New_York]"}, "2027-03-29T15:00"),
        ({"at": "20270329T090000Z"}, "2027-03-29T11:00"),
        ({"at": "2027-03-29T09"}, "2027-03-29T09:00"),
        ({"at": "2027-03-29T10pm"}, "2027-03-29T22:00"),
        ({"after": "P0Y0M0DT0H20M0S"}, "2027-03-26T14:20"),
        ({"at": "PT1H5M"}, "2027-03-26T15:05"),
        ({"cron": "0 9 * * ? *"}, "2027-03-27T09:00"),
        ({"cron": "30 9 ? * MON-FRI *"}, "2027-03-29T09:30"),
        ({"at": "2027-03-29"}, "2027-03-29T09:00"),
        ({"at": "17:30", "after": "", "cron": " "}, "2027-03-26T17:30"),
        ({"at": "T08:00"}, "2027-03-27T08:00"),
        ({"at": "5 PM"}, "2027-03-26T17:00"),
        ({"at": "tomorrow at 12:15am"}, "2027-03-27T00:15"),
        ({"at": "2027-10-31T02:30"}, "2027-10-31T02:30+02:00"),
        ({"after": "PT20M"}, "2027-03-26T14:20"),
        ({"after": "PT1.5H"}, "2027-03-26T15:30"),
        ({"after": "P1DT2H30M"}, "2027-03-27T16:30"),
        ({"after": "P2H"}, "2027-03-26T16:00"),
        ({"after": "P2D"}, "2027-03-28T15:00"),
        ({"after": "P1W"}, "2027-04-02T15:00"),
        ({"after": "in 1 hour and 5 minutes"}, "2027-03-26T15:05"),
        ({"after": "1h30m"}, "2027-03-26T15:30"),
        ({"cron": "0 9 * * 2"}, "2027-03-30T09:00"),
        ({"cron": "0 9 * * Wednesday"}, "2027-03-31T09:00"),
        ({"cron": "0 9 * * sat-sun"}, "2027-03-27T09:00"),
        ({"cron": "0 0 9 ? * MON-FRI"}, "2027-03-29T09:00"),
        ({"cron": "0 16 L * *"}, "2027-03-31T16:00"),
        ({"cron": "@daily"}, "2027-03-27T00:00"),
        ({"cron": "30 2 * * SUN"}, "2027-03-28T03:00"),
        ({"cron": "TZ=Asia/Tokyo 0 9 * * *"}, "2027-03-27T01:00"),
    ],
)
def test_times_as_they_are_written(written, expected):
    assert read_timing(**written, zone=BERLIN, now=NOW).first == moment(expected)


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ({}, "exactly one"),
        ({"at": "17:00", "cron": "0 17 * * *"}, "exactly one"),
        ({"at": "2027-03-26T13:59"}, "has passed. It is now Friday 2027-03-26 14:00 CET"),
        ({"at": "2027-02-30T09:00"}, "no such time"),
        ({"at": "25:00"}, "no such time"),
        ({"at": "2027-03-28T02:30"}, "clocks go forward"),
        ({"at": "2099-01-01"}, "years ahead"),
        ({"at": "03/04/2027"}, "YYYY-MM-DD"),
        ({"at": "9"}, "YYYY-MM-DD"),
        ({"at": "tomorrow at 5"}, "YYYY-MM-DD"),
        ({"at": "09:00 Mars/Olympus"}, "no such time zone"),
        ({"after": "P30M"}, "Months and years"),
        ({"after": "-PT5M"}, "duration"),
        ({"after": "20"}, "duration"),
        ({"after": "PT0S"}, "has passed"),
        ({"cron": "* * * * *"}, "5 minutes apart"),
        ({"cron": "1,58 0,23 * * *"}, "5 minutes apart"),
        ({"cron": "0 9 30 2 *"}, "Bad day-of-month"),
        ({"cron": "0 0 9 * * 2"}, "five fields"),
        ({"cron": "0 9 ? * 2 *"}, "five fields"),
        ({"cron": "every Monday"}, "five fields"),
        ({"cron": "0 9 * * * *"}, "five fields"),
        ({"cron": "*/90 * * * *"}, "can't keep that interval"),
        ({"cron": "0 */48 * * *"}, "can't keep that interval"),
        ({"cron": "0 9 */45 * *"}, "can't keep that interval"),
        ({"cron": "0 9 * * MON/2"}, "can't keep that interval"),
    ],
)
def test_refusals_give_the_reason(written, reason):
    with pytest.raises(BadTime, match=reason):
        read_timing(**written, zone=BERLIN, now=NOW)


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("*/15 * * * *", "every 15th minute"),
        ("*/45 * * * *", "at minutes 0 and 45 of every hour"),
        ("0 */10 * * *", "at 00:00, 10:00, and 20:00 every day"),
        ("0 9 */14 * *", "at 09:00 on the first, the 15th, and the 29th day of"),
        ("0 9 12,22,31 * *", "the 12th, the 22nd, and the 31st"),
        ("0 9 */14 * MON", "if it's on Monday"),
        ("0 9 * * MON-FRI/2", "from Monday through Friday"),
    ],
)
def test_the_words_say_when_it_really_runs(cron, words):
    assert words in read_timing(cron=cron, zone=BERLIN, now=NOW).in_words


@given(
    st.sampled_from(["at", "after", "cron"]),
    st.lists(
        st.sampled_from([*"0123456789 :-*/,#?LTPHMZ+.[", "9999-12-31", "0001-01-01", "* ", "pm", "UTC"])
    ),
)
@settings(max_examples=500)
def test_anything_is_read_as_a_future_time_or_refused(name, pieces):
    try:
        timing = read_timing(**{name: "".join(pieces)}, zone=BERLIN, now=NOW)
    except BadTime:
        return
    assert timing.first > NOW
    assert BERLIN in timing.in_words or "UTC" in timing.in_words


def runs_of_2027(cron, zone, delay=0):
    """The clock moves to each run, and `delay` past it, before the next is worked out."""
    timing = read_timing(cron=cron, zone=zone, now=moment("2027-01-01", zone) - 1)
    runs = [timing.first]
    while (following := timing.next_after(runs[-1] + delay)) < moment("2028-01-01", zone):
        runs.append(following)
    return runs


def first_reading(day, hour, minute, zone):
    """When the zone's clocks first show that time, or a later one."""
    wanted = datetime(day.year, day.month, day.day, hour, minute)
    seconds = min(wanted.replace(tzinfo=ZoneInfo(zone), fold=fold).timestamp() for fold in (0, 1))
    while datetime.fromtimestamp(seconds, UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None) < wanted:
        seconds += 60
    return seconds


@pytest.mark.parametrize("zone", ZONES)
@given(
    hour=st.sampled_from([0, 1, 2, 23]) | st.integers(0, 23),
    minute=st.integers(0, 59),
    weekdays=st.sets(st.integers(1, 5)).map(lambda days: days | {6, 7}),
    delay=st.sampled_from([0, 0.4, 2400, 3599]),
)
@settings(max_examples=20)
def test_a_year_of_runs_keeps_to_the_wall_clock(zone, hour, minute, weekdays, delay):
    days = (date(2027, 1, 1) + timedelta(days=n) for n in range(365))
    expected = [first_reading(day, hour, minute, zone) for day in days if day.isoweekday() in weekdays]
    assert runs_of_2027(f"{minute} {hour} * * {','.join(map(str, weekdays))}", zone, delay) == expected


@pytest.mark.parametrize("zone", ZONES)
def test_a_year_of_half_hours_skips_and_repeats_none(zone):
    runs = runs_of_2027("*/30 * * * *", zone)
    assert runs == list(range(runs[0], runs[0] + 365 * 86_400, 1800))


@given(st.sampled_from(ZONES), st.integers(0, 365 * 86_400), st.integers(1, 5000))
def test_a_wait_is_real_time(zone, into_the_year, hours):
    now = NOW + into_the_year
    assert read_timing(after=f"PT{hours}H", zone=zone, now=now).first == now + hours * 3600


def test_within_a_repeated_hour_nothing_is_set_for_its_first_pass():
    now = moment("2027-10-31T02:10+01:00")
    assert read_timing(cron="30 2 * * *", zone=BERLIN, now=now).first == moment("2027-11-01T02:30")
    assert read_timing(at="2027-10-31T02:30", zone=BERLIN, now=now).first == now + 1200
