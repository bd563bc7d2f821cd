"""The `weather` tool: conditions now and the coming days, from Open-Meteo."""

from collections.abc import Iterator
from datetime import date
from itertools import islice, zip_longest
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from bot.config import Settings
from bot.messages import Source
from bot.tool import Tool, ToolContext, ToolResult, tool
from tools.web.client import WebClient
from tools.web.fields import Arguments, Options
from tools.web.geocoding import Geocoder, Place
from tools.web.results import no_results
from tools.web.service import Data, Service

MOST_DAYS_AHEAD = 15
CREDIT = Source(title="Weather data by Open-Meteo.com", url="https://open-meteo.com/")

_UNIT_WORDS = {"c": "metric", "celsius": "metric", "f": "imperial", "fahrenheit": "imperial"}
# WMO weather codes
_CONDITIONS: dict[object, str] = {
    0: "clear",
    1: "mostly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "heavy drizzle",
    56: "light freezing drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "light freezing rain",
    67: "freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    85: "light snow showers",
    86: "heavy snow showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}


def _unit_system(value: Any) -> Any:
    word = str(value).strip("° ").lower()
    return _UNIT_WORDS.get(word, word)


Units = Annotated[Literal["metric", "imperial"], BeforeValidator(_unit_system)]


class WeatherArguments(Arguments):
    place: str = Field(
        min_length=1,
        max_length=200,
        description="Town, or 'Town, Country'",
        validation_alias=AliasChoices("place", "location", "city", "query"),
    )
    days: int = Field(6, ge=0, description=f"Days ahead, up to {MOST_DAYS_AHEAD}")


class WeatherOptions(Options):
    units: Units = Field("metric", description="metric (°C, km/h) or imperial (°F, mph)")


class _Current(Data):
    weather_code: int | None = None
    temperature_2m: float | None = None
    apparent_temperature: float | None = None
    relative_humidity_2m: float | None = None
    wind_speed_10m: float | None = None


class _Daily(Data):
    time: list[date] = Field(min_length=1)
    weather_code: tuple[int | None, ...] = ()
    temperature_2m_min: tuple[float | None, ...] = ()
    temperature_2m_max: tuple[float | None, ...] = ()
    precipitation_probability_max: tuple[float | None, ...] = ()


class _Forecast(Data):
    current: _Current
    daily: _Daily


class _OpenMeteo:
    def __init__(self, settings: Settings, client: WebClient) -> None:
        key = settings.open_meteo_api_key
        self._key = {"apikey": key.get_secret_value()} if key else {}
        geocoding_url, self._forecast_url = addresses(settings)
        advice = dict.fromkeys((400, 401, 403), "check OPEN_METEO_API_KEY") if key else {}
        self._service = Service(client, "Open-Meteo", cache_seconds=300, advice=advice)
        self.places = Geocoder(self._service, geocoding_url, self._key)

    async def forecast(self, place: Place, days_ahead: int, imperial: bool) -> _Forecast:
        parameters: dict[str, str | int] = {
            "latitude": str(place.latitude),
            "longitude": str(place.longitude),
            "current": ",".join(_Current.model_fields),
            "daily": ",".join(name for name in _Daily.model_fields if name != "time"),
            "timezone": "auto",
            "forecast_days": days_ahead + 1,
            "temperature_unit": "fahrenheit" if imperial else "celsius",
            "wind_speed_unit": "mph" if imperial else "kmh",
        }
        return await self._service.get(_Forecast, self._forecast_url, **parameters, **self._key)


def addresses(settings: Settings) -> tuple[str, str]:
    """Those of geocoding and of the forecast. A paid key works on other hosts than the free tier."""
    prefix = "customer-" if settings.open_meteo_api_key else ""
    return (
        settings.geocoding_url or f"https://{prefix}geocoding-api.open-meteo.com/v1/search",
        settings.weather_url or f"https://{prefix}api.open-meteo.com/v1/forecast",
    )


def weather_tool(settings: Settings, client: WebClient) -> Tool:
    open_meteo = _OpenMeteo(settings, client)

    @tool(options=WeatherOptions, on_by_default=False)
    async def weather(arguments: WeatherArguments, context: ToolContext) -> ToolResult:
        """Weather now and the daily forecast."""
        place, namesakes = await open_meteo.places.locate(arguments.place)
        if place is None:
            advice = "Give just the English name of a town, or 'Town, Country'."
            if namesakes:
                advice = f"Did you mean one of these? {'; '.join(map(str, namesakes[:5]))}"
            return no_results(arguments.place, "among Open-Meteo's places", advice)
        imperial = context.options.units == "imperial"
        forecast = await open_meteo.forecast(place, min(max(arguments.days, 1), MOST_DAYS_AHEAD), imperial)
        lines = [f"Weather in {place}", *_describe(forecast, imperial), f"{CREDIT.title}: {CREDIT.url}"]
        # The source is shown under the answer, even if the model leaves out which place this was.
        return ToolResult("\n".join(lines), (Source(title=f"{place}: {CREDIT.title}", url=CREDIT.url),))

    return weather


def _describe(forecast: _Forecast, imperial: bool) -> list[str]:
    degrees, speed = ("°F", "mph") if imperial else ("°C", "km/h")
    now, daily = forecast.current, forecast.daily
    lines = [
        _line(
            "Now",
            _CONDITIONS.get(now.weather_code),
            _figure("", now.temperature_2m, degrees),
            _figure("feels like ", now.apparent_temperature, degrees),
            _figure("wind ", now.wind_speed_10m, f" {speed}"),
            _figure("humidity ", now.relative_humidity_2m, "%"),
        )
    ]
    columns = daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max
    rows: Iterator[Any] = zip_longest(daily.time, *columns, daily.precipitation_probability_max)
    for ahead, (day, code, low, high, chance) in enumerate(islice(rows, len(daily.time))):
        label = {0: "Today, ", 1: "Tomorrow, "}.get(ahead, "")
        lines.append(
            _line(
                f"{label}{day:%a} {day.day} {day:%b}",
                _CONDITIONS.get(code),
                _figure("low ", low, degrees),
                _figure("high ", high, degrees),
                _figure("", chance, "% chance of precipitation"),
            )
        )
    return lines


def _figure(label: str, value: float | None, unit: str) -> str:
    return "" if value is None else f"{label}{value:z.0f}{unit}"


def _line(label: str, *parts: str | None) -> str:
    return f"{label}: {', '.join(filter(None, parts)) or 'no data'}"
