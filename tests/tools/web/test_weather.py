from datetime import date

import pytest
from pydantic import ValidationError

from bot.agent.state import Answer, Step, TurnState
from bot.config import Settings
from bot.tool import ToolError
from bot.turn.conclusion import build_outcome
from tests.fakes.web import Place
from tools.web.weather import WeatherOptions, addresses


@pytest.fixture
def weather(open_tool):
    return open_tool("weather")


def tomorrow(result):
    return next(line for line in result.text.splitlines() if line.startswith("Tomorrow"))


async def test_tomorrow_in_london_with_its_credit(weather, web):
    result = await weather("London")
    assert result.text.startswith("Weather in London, England, United Kingdom\nNow: overcast, 10°C")
    assert tomorrow(result).endswith(": rain, low 8°C, high 14°C, 85% chance of precipitation")
    assert [source.url for source in result.sources] == ["https://open-meteo.com/"]
    assert web.requests_to("weather")[0].query["timezone"] == "auto"


async def test_an_answer_on_two_places_names_each_once(weather):
    state = TurnState()
    for number, place in enumerate(["London", "Paris", "London"]):
        found = await weather(place)
        state.steps[str(number)] = Step(tool="weather", input={}, status="done", sources=found.sources)
    outcome = build_outcome(state, "ref", "answered", Answer(text="Rain in both."))
    assert [source.title.partition(",")[0] for source in outcome.sources] == ["London", "Paris"]


async def test_imperial_units(open_tool):
    result = await open_tool("weather", units="Fahrenheit")("London")
    assert "low 46°F, high 57°F" in tomorrow(result)
    assert "wind 10 mph" in result.text


def test_unknown_units_name_the_choices():
    with pytest.raises(ValidationError, match="'metric' or 'imperial'"):
        WeatherOptions(units="kelvin")


@pytest.mark.parametrize(("days", "asked"), [(0, "2"), (1, "2"), (None, "7"), (400, "16")])
async def test_the_forecast_reaches_tomorrow_and_no_further_than_the_service(weather, web, days, asked):
    await weather("London", days=days)
    assert web.requests_to("weather")[0].query["forecast_days"] == asked


@pytest.mark.parametrize(
    ("place", "found"),
    [
        ("London, UK", "London, England"),
        ("london ontario", "London, Ontario"),
        ("Paris, Texas, U.S.A.", "Paris, Texas"),
        ("Paris United States", "Paris, Texas"),
        ("New York", "New York, United States"),
    ],
)
async def test_places_as_people_write_them(weather, place, found):
    assert (await weather(place)).text.startswith(f"Weather in {found}")


async def test_a_town_in_another_area_is_offered_and_not_assumed(weather, web):
    result = await weather("Paris, Ohio")
    assert result.empty
    assert "Paris, Texas, United States" in result.text
    assert not web.requests_to("weather")


@pytest.mark.parametrize("place", ["Atlantis", ",", "x"])
async def test_an_unknown_place(weather, place):
    result = await weather(place)
    assert result.empty
    assert result.text.startswith("No results")


async def test_missing_figures_are_left_out_and_zero_is_not(weather, web):
    daily = {"time": [str(date(2030, 1, 1)), str(date(2030, 1, 2))], "temperature_2m_min": [-0.2, None]}
    web.reply("weather", {"current": {"weather_code": 0, "temperature_2m": None}, "daily": daily})
    lines = (await weather("London")).text.splitlines()
    assert lines[1:4] == ["Now: clear", "Today, Tue 1 Jan: low 0°C", "Tomorrow, Wed 2 Jan: no data"]


@pytest.mark.parametrize("service", ["geocoding", "weather"])
async def test_a_failure_says_so(weather, web, service):
    web.fail(service)
    with pytest.raises(ToolError, match="Open-Meteo lookup failed"):
        await weather("London")


async def test_a_paid_key_goes_with_both_requests(open_tool, web):
    await open_tool("weather", {"OPEN_METEO_API_KEY": "paid-key"})("London")
    assert [request.query["apikey"] for request in web.requests] == ["paid-key", "paid-key"]


def test_a_paid_key_selects_the_customer_hosts():
    assert addresses(Settings())[1] == "https://api.open-meteo.com/v1/forecast"
    assert all(url.startswith("https://customer-") for url in addresses(Settings(open_meteo_api_key="k")))


async def test_recorded_replies(weather, web, shared):
    web.reply("geocoding", (shared / "recordings/open-meteo/geocoding.json").read_bytes())
    web.reply("weather", (shared / "recordings/open-meteo/forecast.json").read_bytes())
    text = (await weather("Hollywood")).text
    assert "Hollywood, Florida, United States\nNow: overcast\nToday, Mon 13 Nov: light showers" in text


@pytest.mark.parametrize(
    ("place", "found"),
    [
        ("Praha", "Praha, Prague, Czechia"),
        ("praha, CZ", "Praha, Prague, Czechia"),
        ("Praha Czech Republic", "Praha, Prague, Czechia"),
        ("Прага", "Прага, Prague, Czechia"),
        ("プラハ", "プラハ, Prague, Czechia"),
        ("Prag", "Prague, Czechia"),
        ("Praha, Texas", "Praha, Texas"),
        ("Flatonia", "Flatonia, Texas"),
    ],
)
async def test_a_local_name_finds_the_city_and_not_its_small_namesake(weather, web, place, found):
    names = {"cs": "Praha", "de": "Prag", "ru": "Прага", "ja": "プラハ"}
    web.add(
        Place("Praha", "Texas", "United States", "US", 29.67, -97.07, "America/Chicago", population=90),
        Place("Flatonia", "Texas", "United States", "US", 29.69, -97.11, "America/Chicago", population=1300),
        Place("Prague", "Prague", "Czechia", "CZ", 50.09, 14.42, "Europe/Prague", local_names=names),
    )
    result = await weather(place)
    assert result.text.startswith(f"Weather in {found}")
    assert result.sources[0].title.startswith(found)
