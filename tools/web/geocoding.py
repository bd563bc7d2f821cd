"""Finds the place that a name means, with Open-Meteo's geocoder."""

import asyncio
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from bot.tool import ToolError
from tools.date.places import find_region
from tools.web.results import one_line
from tools.web.service import Data, Service

_CITY_POPULATION = 50_000
# The service matches a name only in the language that is asked for. These are tried, by the name's script.
_LANGUAGES = {
    "LATIN": ("de", "es", "fr", "it", "pt", "pl", "nl", "cs", "sv", "da", "ro", "tr"),
    "CYRILLIC": ("ru", "uk", "bg", "sr"),
    "GREEK": ("el",),
    "ARABIC": ("ar", "fa"),
    "HEBREW": ("he",),
    "DEVANAGARI": ("hi",),
    "THAI": ("th",),
    "HANGUL": ("ko",),
    "CJK": ("zh", "ja"),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
}


class Place(Data):
    name: str
    latitude: float
    longitude: float
    admin1: str = ""
    admin2: str = ""
    country: str = ""
    country_code: str = ""
    population: int = 0

    def lies_in(self, area: str) -> bool:
        if _folded(area) in map(_folded, filter(None, (self.admin1, self.admin2, self.country))):
            return True
        with suppress(ToolError):
            return find_region(area) == (self.country_code.upper(), None)
        return False

    def __str__(self) -> str:
        return one_line(", ".join(dict.fromkeys(filter(None, (self.name, self.admin1, self.country)))), 150)


class _Places(Data):
    results: tuple[Place, ...] = ()  # absent when nothing matches


@dataclass(frozen=True, repr=False)
class Geocoder:
    service: Service
    url: str
    key: Mapping[str, str]

    async def locate(self, text: str) -> tuple[Place | None, list[Place]]:
        """The place that is meant, or else places of that name elsewhere."""
        # The service takes only "Town, Exact Area". People also write "London, UK" and "Paris Texas".
        readings = [(text, []), *_readings(text)]
        namesakes: list[Place] = []
        for town, areas in readings:
            if namesakes := await self._search(town, "en"):
                if place := next(iter(_within(areas, namesakes)), None):
                    is_city = place.population >= _CITY_POPULATION and _folded(place.name) == _folded(town)
                    if is_city or areas or "," in text:
                        return place, namesakes
                    # "Warszawa" is the English name only of a corner of Ohio.
                    city = await self._by_local_name(town, areas)
                    return city if city and city.population > 10 * place.population else place, namesakes
                break
        for town, areas in readings[1:] if "," in text else readings:
            if place := await self._by_local_name(town, areas):
                return place, namesakes
        return None, namesakes

    async def _by_local_name(self, town: str, areas: list[str]) -> Place | None:
        """The largest place that has exactly this name in another language."""
        script = unicodedata.name(town[0], "").partition(" ")[0]
        found = await asyncio.gather(*(self._search(town, code) for code in _LANGUAGES.get(script, ())))
        named = [place for places in found for place in places if _folded(place.name) == _folded(town)]
        return max(_within(areas, named), key=lambda place: place.population, default=None)

    async def _search(self, town: str, language: str) -> list[Place]:
        found = await self.service.get(_Places, self.url, name=town, count=20, language=language, **self.key)
        return list(found.results)


def _within(areas: list[str], places: list[Place]) -> list[Place]:
    return [place for place in places if all(map(place.lies_in, areas))]


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def _readings(text: str) -> list[tuple[str, list[str]]]:
    town, *areas = text.split(",")
    if areas:
        return [(town.strip(), [area for area in areas if area.strip()])] if town.strip() else []
    words = text.split()
    return [(" ".join(words[:-size]), [" ".join(words[-size:])]) for size in (1, 2) if size < len(words)]
